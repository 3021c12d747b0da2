"""The disk cache of compiled code: one checksummed file for each source, signature, CPU and set of versions.

numba's own cache misses a change outside the function's file, has an index that concurrent writers corrupt, and
executes object code without checking it. Here an entry is named `FUNCTION-ENVIRONMENT-SOURCE-VARIANT.nbc`, where
all but the first are digests. It is written atomically, and a file that fails its checksum is a cache miss.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, compiler, config, serialize

from . import files
from .objects import fingerprint, is_ours

MAX_VARIANTS = 1024  # of one function in one environment; the least recently used are removed
MAX_IDLE_SECONDS = 90 * 86_400  # which removes the entries of versions and CPUs that are no longer in use
_CHECKSUM_SIZE = hashlib.sha256().digest_size


@functools.cache
def cache_folder() -> Path:
    """Where compiled code is kept, for what is to be kept with it. It may not be writable."""
    try:
        return Path(caching.FunctionCache(cache_folder.__wrapped__).cache_path)
    except RuntimeError:  # neither the install nor the user's cache directory is writable
        return Path(__file__).with_name("__pycache__")


class CodeCache(caching.NullCache):
    """The cache of one numba dispatcher.

    Both `source` and `variant` are fingerprinted, with all our code that they reach. An entry replaces those of the
    same `name` and environment that have another `source`. Entries that differ in `variant` or signature coexist.
    """

    def __init__(self, name: str, source: Any, variant: Any) -> None:
        self._name = name.replace("<", "").replace(">", "")  # as in <locals>, which Windows rejects
        self._source = source
        self._variant = variant

    @property
    def cache_path(self) -> str:
        return str(cache_folder())

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._get_path(signature, context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum != _compute_checksum(path, payload):
            return None
        try:
            saved_signature, state = pickle.loads(payload)
        except ImportError, AttributeError:  # it names a user's module or class that this process lacks
            return None
        if saved_signature != signature:  # two types can have the same name
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return compiler.CompileResult._rebuild(context, *state)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that are valid only in this process
            return
        path = self._get_path(signature, compiled.codegen)
        payload = serialize.dumps((signature, compiled._reduce()))
        with contextlib.suppress(OSError):  # a full or read-only disk only costs compiling again
            path.parent.mkdir(parents=True, exist_ok=True)
            _remove_stale_entries(path)
            files.write_parts(path, [_compute_checksum(path, payload), payload])

    @functools.cached_property
    def _source_digest(self) -> str:
        return fingerprint(self._source, is_ours)

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = repr(config.OPT), config.BOUNDSCHECK
        environment = fingerprint((versions, settings, codegen.magic_tuple()), is_ours)
        variant = fingerprint((self._variant, str(signature)), is_ours)
        return cache_folder() / f"{self._name}-{environment}-{self._source_digest}-{variant}.nbc"


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    """It covers the file name, so that one entry's intact content is rejected under another's name."""
    return hashlib.sha256(path.name.encode() + payload).digest()


def _remove_stale_entries(new_entry: Path) -> None:
    """Other processes may be removing the same files. One that loses an entry compiles it again."""
    function_prefix = new_entry.name.rsplit("-", 2)[0]
    source_prefix = new_entry.name.rsplit("-", 1)[0]
    expiry = time.time() - MAX_IDLE_SECONDS
    variants = []
    for path in new_entry.parent.glob("*.nb[ic]*"):  # also the temporary files of killed writers
        with contextlib.suppress(OSError):
            last_use = path.stat().st_mtime
            if path.name.startswith(source_prefix):
                variants.append((last_use, path))
            elif path.name.startswith(function_prefix) or last_use < expiry:
                path.unlink()
    for _, path in sorted(variants, reverse=True)[MAX_VARIANTS - 1 :]:
        path.unlink(missing_ok=True)
