"""Repeat a saved study, continue an interrupted one, or run one that you wrote."""

import json
import logging
import os
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from ..core import files, folders
from ..core.commands import Running, declared
from ..core.inputs import InputError, choice, folded, quoted
from ..core.kinds import Free
from ..core.options import REQUIRED, Option
from ..core.results import Result
from ..core.storage import read_csv
from ..core.versions import VERSION_KEYS, get_versions
from .migrations import migrated
from .register import command_named


class _StudyFile(NamedTuple):
    path: Path
    command: str
    settings: dict[str, Any]
    sources: files.Sources
    versions: dict[str, str]  # only a saved study has them


@declared(saves=True)
def run(
    study: Annotated[
        Any, Option(Free(str | os.PathLike, "STUDY"), "A study.toml, or the folder that holds one.")
    ],
    *,
    running: Running,
) -> Result:
    """Run a study file.

    An interrupted study continues in its own folder, or starts over beside it after an edit or an upgrade.
    """
    path, command, settings, sources, versions = _read(study)
    function = command_named(command)
    options = vars(function)["options"]
    keywords = {choice(key, f"key in {path}:", options): value for key, value in settings.items()}
    for name, option in options.items():
        if option.default is REQUIRED and name not in keywords:
            raise InputError(f"{path} lacks the key {name}, which {command} needs.")
    where = {name: getattr(running, name) for name in running.given}
    if not running.out or isinstance(running.out, folders.NewFolder):
        if versions and path.name == folders.STUDY and folders.is_interrupted(path.parent):
            where["out"] = folders.OwnFolder(path.parent)
        elif "out" in keywords:
            where["out"] = path.parent / os.path.expanduser(str(keywords["out"]))
    now = get_versions()
    if then := [f"{name} {version}" for name, version in versions.items() if now.get(name) != version]:
        logging.getLogger(__name__).warning(
            f"{path} was run with {', '.join(then)}. Numbers may differ here."
        )
    with files.reading_from(sources):
        return function(**keywords | where)


def load(folder: str | os.PathLike[str]) -> Result:
    """A saved result, with its tables and figures. Nothing is computed, and none of its files is run.

    Calling `.players()` on the result does run the study's code: its .py files and pickles.

    Args:
        folder: Where it was saved, by this release or an earlier one.
    """
    study = _read(folder)
    home = study.path.parent
    if not folders.is_finished(home):
        raise InputError(f"{home} holds no finished result. Compute it with: aspirant run {study.path}")
    with files.reading_from(study.sources):
        inputs = {name: files.read_input(name) for name in study.sources.copies}
    try:
        manifest = json.loads((home / folders.MANIFEST).read_bytes())
        tables = {name: read_csv(home / f"{name}.csv", types) for name, types in manifest["tables"].items()}
        command_named(tomllib.loads(manifest["study"])["command"])  # which imports the class of its result
        result = Result.restored(*migrated(manifest, tables))
        return replace(result, inputs=inputs, folder=home, versions=study.versions)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(
            f"The files in {home} are not as they were saved ({error}). "
            f"Compute them again with: {folders.run_line(home)}"
        ) from None


def _read(study: str | os.PathLike[str]) -> _StudyFile:
    path = Path(os.path.expanduser(study))
    path = path / folders.STUDY if path.is_dir() else path
    settings: dict[str, Any] = {}
    for key, value in folders.read_study_file(path).items():
        if any(folded(key) == folded(other) for other in settings):
            raise InputError(f"{path} sets {key} twice. Keep one.")
        settings[key.strip().lower()] = value
    if not (saved_as := str(settings.pop("format", folders.FORMAT))).isdecimal():
        raise InputError(
            f"In {path}, format is the version of the file, not {quoted(saved_as)}. "
            "Leave it out, and choose the output with --format."
        )
    if int(saved_as) > folders.FORMAT:
        raise InputError(f"{path} was written by a later release of Aspirant. Upgrade to open it.")
    if "command" not in settings:
        raise InputError(f'{path} names no command. Start it with a line such as: command = "invasion"')
    copies, versions = (_record(path, name, settings.pop(name, {})) for name in ("files", "versions"))
    sources = files.Sources(path.parent, copies, python_version=versions.get("python"))
    return _StudyFile(path, str(settings.pop("command")), settings, sources, versions)


def _record(path: Path, name: str, entries: Any) -> dict[str, str]:
    """A table that saving writes. In TOML, a line added at the end of the file falls into the last of them."""
    if not isinstance(entries, dict):
        raise InputError(f"In {path}, {name} is a record that saving writes, not an option. Leave it out.")
    for key, value in entries.items():
        belongs = str(value).startswith("inputs/") if name == "files" else key in VERSION_KEYS
        if not (belongs and isinstance(value, str)):
            raise InputError(
                f"In {path}, {key} does not belong under [{name}]. Put options above [versions]."
            )
    return entries
