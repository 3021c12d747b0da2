"""Opening an input file as its extension says."""

import bz2
import contextlib
import gzip
import io
import lzma
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import PurePath

from .files import read_input
from .inputs import InputError

_UNPACKERS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}


def extension(path: str) -> str:
    """In lower case, and without that of its compression: `.gml` for `Dolphins.GML.gz`."""
    name = PurePath(path.lower())
    return PurePath(name.stem).suffix if name.suffix in _UNPACKERS else name.suffix


@contextlib.contextmanager
def opened(path: str, kind: str) -> Iterator[io.BytesIO]:
    """The unpacked content, for a library to read. Whatever it raises is a fault of the file."""
    unpack = _UNPACKERS.get(PurePath(path.lower()).suffix, bytes)
    content = read_input(path)
    try:
        yield io.BytesIO(unpack(content))
    except Exception as error:
        raise InputError(f"Cannot read {path} as {kind}: {error}") from None


def read_text(path: str) -> str:
    with opened(path, 'UTF-8 text (in Excel, "CSV UTF-8")') as file:
        text = io.TextIOWrapper(file, "utf-8-sig").read()
    if "\0" in text:  # at which pandas would cut a cell short
        raise InputError(f"{path} is not UTF-8 text. Unpack it if it is an archive, or save it as CSV.")
    return unicodedata.normalize("NFC", text)
