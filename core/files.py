"""Writing files whole, and keeping copies of the files that a study reads."""

import contextlib
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from .inputs import InputError

PARTIALS = ".*.????????.partial"  # what a kill can leave of `replacing`


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is whole and on disk."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: bytes) -> None:
    write_parts(path, [content])


def write_parts(path: Path, parts: Iterable[bytes]) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines(parts)


def holds(path: Path, parts: Iterable[bytes]) -> bool:
    """Whether there is such a file, with just this content."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        return all(file.read(len(part)) == part for part in parts) and not file.read(1)


@dataclass
class Sources:
    """Where a study's input files are, and what was in those read so far, by the name the user gave."""

    folder: Path = Path()
    copies: Mapping[str, str] = field(default_factory=dict)
    read: dict[str, bytes] = field(default_factory=dict)
    python_version: str | None = None  # that saved the study, if the files belong to a saved one


_sources: ContextVar[Sources | None] = ContextVar("sources", default=None)


@contextlib.contextmanager
def reading_from(sources: Sources | None = None) -> Iterator[Sources]:
    """Read input files through `sources`; by default, through those already in force or new ones."""
    sources = sources or _sources.get() or Sources()
    token = _sources.set(sources)
    try:
        yield sources
    finally:
        _sources.reset(token)


def locate(name: str | os.PathLike[str]) -> Path:
    with reading_from() as sources:
        return sources.folder / os.path.expanduser(sources.copies.get(str(name), name))


def exists(name: PurePath) -> bool:
    with reading_from() as sources:
        return name.as_posix() in sources.read or os.path.isfile(locate(name.as_posix()))


def read_input(name: str | os.PathLike[str]) -> bytes:
    """The content of a user's file. A copy is saved with the result, so that the study can be repeated."""
    with reading_from() as sources:
        if str(name) not in sources.read:
            try:
                sources.read[str(name)] = locate(name).read_bytes()
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
                raise InputError(f"Cannot read {locate(name)}: {cause}. Check the path.") from None
        return sources.read[str(name)]


def attach(name: str, content: bytes) -> str:
    """Save an input that was never a file, such as a graph, with the result. Returns its name there."""
    with reading_from() as sources:
        unique = name
        number = 1
        while sources.read.setdefault(unique, content) != content:
            number += 1
            unique = f"{number}-{name}"
        return unique
