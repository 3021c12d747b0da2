"""Writes options.md from the options' declarations. Run it after changing one:

python docs/make_options.py
"""

import inspect
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from aspirant.analysis.register import Command
from aspirant.cli.app import EXPORTS, all_commands
from aspirant.cli.output import FORMAT
from aspirant.core.kinds import Flag
from aspirant.core.options import Declared

PAGE = Path(__file__).with_name("options.md")
_FEWEST_TO_SHARE = 3  # commands that have an option with the same meaning and default
_HEAD = """# Options

These are the words of `aspirant COMMAND --help` and `help(function)`. In Python and in study files, an option has `_`
for `-`. [The reference](reference.md) explains specs and results.

`python docs/make_options.py` writes this page from the code."""


def page() -> str:
    known = all_commands()
    options = {name: list(vars(each.imported())["options"].values()) for name, each in known.items()}
    for name in known.keys() - EXPORTS.keys():
        options[name].append(FORMAT)
    named = [each for own in options.values() for each in own if not each.is_positional]
    uses = Counter(map(_row, named))
    # Where one name has several shared meanings, the commonest is the shared one.
    shared: dict[str, Declared] = {}
    for each in sorted(named, key=lambda each: -uses[_row(each)]):
        if uses[_row(each)] >= _FEWEST_TO_SHARE:
            shared.setdefault(each.name, each)
    shared_rows = set(map(_row, shared.values()))

    sections = [_HEAD, "## Shared options"]
    in_order = {_row(each): each for each in named if _row(each) in shared_rows}.values()
    for title in dict.fromkeys(each.title for each in in_order):
        sections += [f"### {title or 'General'}", _table(each for each in in_order if each.title == title)]
    for name, command in known.items():
        sections += _section(name, command, options[name], shared_rows)
    return "\n\n".join(filter(None, sections)) + "\n"


def _section(name: str, command: Command, options: list[Declared], shared_rows: set[str]) -> list[str]:
    package = command.module.split(".")[0]
    home = "aspirant" if name == "run" else f"aspirant.{package}"
    description = inspect.getdoc(inspect.unwrap(command.imported())) or ""
    shared = [f"`{_name(each)}`" for each in options if _row(each) in shared_rows]
    return [
        f"## {name}",
        description if name in EXPORTS else f"`{home}.{command.function}`. {description}",
        _table(each for each in options if _row(each) not in shared_rows),
        f"Shared: {', '.join(shared)}." if shared else "",
    ]


def _table(options: Iterable[Declared]) -> str:
    rows = list(map(_row, options))
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""


def _row(option: Declared) -> str:
    words = [_name(option)]
    if not option.is_positional and not isinstance(option.kind, Flag):
        words.append(option.kind.placeholder)
    more = "..." if option.kind.is_several else ""
    meaning = option.help.replace("|", r"\|")
    return f"| `{' '.join(words)}{more}` | {meaning} |"


def _name(option: Declared) -> str:
    if option.is_positional:
        return option.name.upper()
    return f"--{option.name.replace('_', '-')}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
