"""A study's folder: its `study.toml`, the copies of its inputs, and the rule that nothing is overwritten."""

import contextlib
import hashlib
import itertools
import logging
import re
import shlex
import time
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import tomli_w

from . import files
from .inputs import InputError, quoted
from .versions import VersionMismatch, find_version_mismatches, get_versions, normalize_versions

FORMAT = 2
STUDY = "study.toml"
MANIFEST = "result.json"  # written last: a folder with one is finished
CHECKPOINTS = "checkpoints"
LOCK = ".aspirant.lock"
_CHECKPOINT_FILES = f"{CHECKPOINTS}/{'[0-9a-f]' * 16}-*.npz"  # each starts with its study's fingerprint


@dataclass(frozen=True)
class Study:
    """All that determines a result."""

    command: str
    settings: dict[str, Any]
    inputs: dict[str, bytes]
    versions: dict[str, str] = field(default_factory=get_versions)

    @property
    def copies(self) -> dict[str, str]:
        """Where each input is kept, relative to the folder."""
        return {
            name: f"inputs/{index}-{re.sub(r'[^A-Za-z0-9_.-]', '_', PurePath(name).name)}"
            for index, name in enumerate(self.inputs, 1)
        }

    @property
    def fingerprint(self) -> str:
        """Changes with any edit or upgrade that could change the numbers."""
        versions = sorted(normalize_versions(self.versions).items())
        parts = versions, self.command, sorted(self.settings.items()), sorted(self.inputs.items())
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class NewFolder:
    """A folder under `parent` that is named when the study starts."""

    parent: Path = Path("results")

    def create(self, command: str) -> Path:
        self.parent.mkdir(parents=True, exist_ok=True)
        stem = f"{command}-{time.strftime('%Y%m%d-%H%M%S')}"
        for suffix in itertools.chain([""], (f"-{number}" for number in itertools.count(2))):
            try:
                (folder := self.parent / f"{stem}{suffix}").mkdir()
                break
            except FileExistsError:
                continue
        return folder


@dataclass(frozen=True)
class OwnFolder:
    """The folder of an interrupted study that is run from its own `study.toml`, which may have been edited."""

    path: Path


class Claim(NamedTuple):
    folder: Path
    is_new: bool  # this claim began the folder's study


@contextlib.contextmanager
def claim(out: Any, study: Study) -> Iterator[Claim]:
    """Make `out` the folder of this study, and keep other runs out. It must be new, empty, or the study's own."""
    with contextlib.ExitStack() as locks:
        try:
            claimed = _claim(out, study, locks)
        except InputError:
            raise
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            cause = (
                "it is a file" if isinstance(error, FileExistsError) else getattr(error, "strerror", error)
            )
            raise InputError(
                f"Cannot write to {_place(out)}: {cause}. Choose another folder with --out."
            ) from None
        yield claimed


def is_finished(folder: Path) -> bool:
    return (folder / MANIFEST).exists()


def is_interrupted(folder: Path) -> bool:
    return (folder / CHECKPOINTS).is_dir() and not is_finished(folder)


def run_line(folder: Path) -> str:
    return f"aspirant run {shlex.quote(str(folder / STUDY))}"


def clear_checkpoints(folder: Path) -> None:
    for pattern in (_CHECKPOINT_FILES, f"{CHECKPOINTS}/{files.PARTIALS}", files.PARTIALS):
        for path in folder.glob(pattern):
            path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        (folder / CHECKPOINTS).rmdir()


def abandon(folder: Path, study: Study) -> None:
    """Undo the start of a study, unless it has work worth keeping."""
    with contextlib.suppress(OSError):
        (folder / CHECKPOINTS).rmdir()
        for name in (STUDY, *study.copies.values()):
            (folder / name).unlink(missing_ok=True)
        if (folder / "inputs").exists():
            (folder / "inputs").rmdir()


def read_study_file(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        # Quoting the line shows what the eye cannot, such as a no-break space.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else None
        where = "" if line is None else f" in {quoted(line)}"
        raise InputError(
            f"{path} is not valid TOML: {error}{where}. Write key = value, "
            "with plain spaces, text in straight quotes, decimal points, and # before a title or remark."
        ) from None


def _place(out: Any) -> Any:
    """The folder that `out` names, or in which it asks for a new one."""
    if isinstance(out, NewFolder):
        return out.parent
    return out.path if isinstance(out, OwnFolder) else out


def _claim(out: Any, study: Study, locks: contextlib.ExitStack) -> Claim:
    folder = out.create(study.command) if isinstance(out, NewFolder) else Path(_place(out)).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    if not is_finished(folder):  # nothing writes to a finished one
        locks.enter_context(_locked(folder))
    if not ((folder / STUDY).exists() and (is_finished(folder) or is_interrupted(folder))):
        _start(folder, study)
        return Claim(folder, is_new=True)
    differing = _differences(folder, study)
    if differing and not isinstance(out, OwnFolder):
        resume = f", or continue it with: {run_line(folder)}" if is_interrupted(folder) else "."
        raise InputError(
            f"{folder} holds another study (it differs in {', '.join(differing)}). "
            f"Choose a new folder with --out{resume}"
        )
    mismatches = _find_resume_mismatches(folder, study)
    if differing or mismatches or _has_other_checkpoints(folder, study):
        locks.close()
        return _claim_beside(folder, study, locks, mismatches)
    return Claim(folder, is_new=False)


def _find_resume_mismatches(directory: Path, study: Study) -> list[VersionMismatch]:
    """The versions in which the interrupted study in `directory` differs from `study`."""
    saved_versions = (
        read_study_file(directory / STUDY).get("versions", {}) if is_interrupted(directory) else {}
    )
    return find_version_mismatches(saved_versions, study.versions)


def _claim_beside(
    folder: Path, study: Study, locks: contextlib.ExitStack, mismatches: list[VersionMismatch]
) -> Claim:
    """The new folder is named for the study, so that the same command finds it again and continues there."""
    old = folder.resolve()
    claimed = locks.enter_context(claim(old.with_name(f"{old.name}-{study.fingerprint[:8]}"), study))
    cause = ", ".join(f"{name} {previous} (now {current})" for name, previous, current in mismatches)
    logging.getLogger(__name__).warning(
        f"{folder} was begun with {cause or 'other settings, inputs or versions'}, and stays as it is. "
        f"The study {'starts over' if claimed.is_new else 'runs'} in {claimed.folder}."
    )
    return claimed


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The lock is the operating system's, so it ends with the process. A file that a kill leaves locks nothing."""
    import filelock

    lock = filelock.FileLock(folder / LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"Another run is using {folder}. Wait for it to end, or choose another folder with --out."
        ) from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            (folder / LOCK).unlink()  # before the release, after which it may be another run's
        lock.release()
        with contextlib.suppress(OSError):
            if not folder.samefile("."):
                folder.rmdir()  # it is empty only if the study was abandoned


def _has_other_checkpoints(folder: Path, study: Study) -> bool:
    names = [path.name for path in folder.glob(_CHECKPOINT_FILES)]
    return is_interrupted(folder) and not all(name.startswith(study.fingerprint) for name in names)


def _start(folder: Path, study: Study) -> None:
    document = {"format": FORMAT, "command": study.command, **study.settings, "versions": study.versions}
    if study.inputs:
        document["files"] = study.copies
    if any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError(f"{folder} already holds other files. Choose a new or empty folder with --out.")
    (folder / CHECKPOINTS).mkdir()
    try:
        for name, copy in study.copies.items():
            (folder / copy).parent.mkdir(exist_ok=True)
            files.write(folder / copy, study.inputs[name])
        files.write(folder / STUDY, tomli_w.dumps(document).encode())
    except BaseException:
        abandon(folder, study)
        raise


def _differences(folder: Path, study: Study) -> list[str]:
    """The settings and inputs in which the study differs from the folder's."""
    saved = read_study_file(folder / STUDY)
    copies = saved.pop("files", {})
    wanted = {"command": study.command, **study.settings}
    keys = (saved.keys() | wanted.keys()) - {"format", "versions"}
    differing = sorted(key for key in keys if saved.get(key) != wanted.get(key))
    differing += [
        name
        for name, content in study.inputs.items()
        if name not in copies or (folder / copies[name]).read_bytes() != content
    ]
    return differing
