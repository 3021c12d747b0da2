"""Rejecting pickles that contain another Python's bytecode, which can crash the interpreter."""

import contextlib
import dis
import pickletools
import platform
import re

from ..core.files import reading_from
from ..core.inputs import InputError
from ..core.versions import get_minor_version

_CODE_MARKER = "CodeType"  # cloudpickle's name for the constructor of code objects
_VERSION_TRAILER = re.compile(rb"\.\npython=(\d+\.\d+)\Z")


def append_python_version(content: bytes) -> bytes:
    """Add a trailer after the pickle's STOP opcode, where unpicklers do not read."""
    return content + f"\npython={get_minor_version(platform.python_version())}".encode()


def validate_bytecode_version(content: bytes, file_name: str) -> None:
    """Raise InputError if the pickle `content` contains foreign bytecode. Nothing is unpickled."""
    if _CODE_MARKER.encode() not in content:
        return
    current_version = get_minor_version(platform.python_version())
    trailer = _VERSION_TRAILER.search(content)
    with reading_from() as sources:
        saved_version = trailer[1].decode() if trailer else get_minor_version(sources.python_version or "")
    if saved_version and saved_version != current_version:
        origin = f"Python {saved_version}"
    # Without a trailer the study's record can be absent, or be that of a later copy.
    elif not trailer and not _has_native_prologue(_find_first_bytecode(content)):
        origin = "another Python version"
    else:
        return
    raise InputError(
        f"{file_name} contains bytecode from {origin}, which Python {current_version} cannot run. "
        "Run the study in the environment that saved it, or pass the strategy again from its source code. "
        "aspirant.load still reads the saved tables and figures."
    )


def _find_first_bytecode(content: bytes) -> bytes:
    """The `co_code` of the first code object: the first bytes argument after its constructor."""
    is_in_constructor = False
    with contextlib.suppress(ValueError):  # the unpickler reports a corrupt file
        for _, argument, _ in pickletools.genops(content):
            if not isinstance(argument, bytes):
                is_in_constructor |= argument == _CODE_MARKER
            elif is_in_constructor:
                return argument
            elif _CODE_MARKER.encode() in argument:  # numba nests the pickles of its functions
                return _find_first_bytecode(argument)
    return b""


def _has_native_prologue(bytecode: bytes) -> bool:
    """Compare RESUME's opcode and cache size with this interpreter's. They tell 3.15 from every earlier Python."""
    return not bytecode or _count_resume_cache_entries(bytecode) == _count_resume_cache_entries(
        _has_native_prologue.__code__.co_code
    )


def _count_resume_cache_entries(bytecode: bytes) -> int | None:
    """The number of CACHE opcodes (zero bytes) after the first RESUME, or None if there is no RESUME."""
    _, resume, remainder = bytecode[::2].partition(bytes([dis.opmap["RESUME"]]))
    return len(remainder) - len(remainder.lstrip(b"\0")) if resume else None
