"""The versions of Python, Aspirant and the libraries on which numerical results depend."""

import functools
import sys
from collections.abc import Mapping
from typing import NamedTuple

from .. import __version__

# networkx generates seeded graphs, and torch evaluates axelrod's attention strategies.
LIBRARIES = ("axelrod", "llvmlite", "networkx", "numba", "numpy", "pandas", "scipy", "torch")
VERSION_KEYS = ("aspirant", "python", *LIBRARIES)


class VersionMismatch(NamedTuple):
    name: str
    actual: str
    expected: str


def get_versions() -> dict[str, str]:
    """The versions in this process, by name. Libraries that are not installed are omitted."""
    versions = {"aspirant": __version__, "python": sys.version.split()[0]}
    return versions | {name: version for name in LIBRARIES if (version := _get_library_version(name))}


def get_minor_version(version: str) -> str:
    return ".".join(version.split(".")[:2])


def normalize_versions(versions: Mapping[str, str]) -> dict[str, str]:
    """Drop Python's patch number, which changes neither bytecode nor results."""
    return {name: get_minor_version(value) if name == "python" else value for name, value in versions.items()}


def find_version_mismatches(actual: Mapping[str, str], expected: Mapping[str, str]) -> list[VersionMismatch]:
    """Compare the names that are in both mappings."""
    actual = normalize_versions(actual)
    return [
        VersionMismatch(name, actual[name], version)
        for name, version in normalize_versions(expected).items()
        if actual.get(name, version) != version
    ]


def _get_library_version(name: str) -> str:
    # After an upgrade, a running process keeps the module that it imported, and the metadata is newer.
    imported_version = getattr(sys.modules.get(name), "__dict__", {}).get("__version__")
    # A local version label, as in 2.16.0+cpu, names a build of the same release.
    return str(imported_version or _read_installed_version(name)).partition("+")[0]


@functools.cache
def _read_installed_version(name: str) -> str:
    from importlib import metadata

    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return ""
