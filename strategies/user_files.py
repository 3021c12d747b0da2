"""Strategies defined in a user's Python file.

The file and the neighbours that it imports become one package, named by their contents. So two folders can each
have a `params.py`, and a study keeps the version of it that it began with.
"""

import ast
import copy
import hashlib
import importlib
import importlib.util
import linecache
import sys
import types
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import cloudpickle

from ..core import files
from ..core.inputs import InputError, choice
from .agents import family_of_agents, is_agent
from .blame import blaming
from .families import Family, Strategy

_NEVER_OWN = {*sys.stdlib_module_names, "aspirant", "axelrod"}


def from_file(path: str, name: str, parameters: Mapping[str, str]) -> Strategy:
    with blaming(f"Cannot run {path}"):
        package, main = _package_of(path)
        package.install()
        module = importlib.import_module(f"{package.name}.{main}")
    defined = {key: value for key, value in vars(module).items() if isinstance(value, type | Family)}
    if not name:
        own = [key for key, value in defined.items() if value.__module__ == module.__name__]
        raise InputError(f"Name the strategy after the file, as in {path}:{own[0] if own else 'MyPlayer'}.")
    name = name if name in vars(module) else choice(name, f"name in {path}", defined)
    family = _family(vars(module)[name], f"{path}:{name}")
    family.package = package
    return family(**parameters)


def _family(found: Any, name: str) -> Family:
    if isinstance(found, type) and is_agent(found):
        found = family_of_agents(found)
    if isinstance(found, Family):
        family = copy.copy(found)
        family.name = name
        family.has_spec = True
        return family
    from .foreign import PlayerFamily, is_player_class

    if not is_player_class(found):
        raise InputError(
            f"{name} is not a subclass of Agent or of axelrod.Player, nor a function marked @strategy."
        )
    return PlayerFamily(found, name)


class _Source(NamedTuple):
    path: str
    content: bytes


@dataclass(frozen=True)
class Package:
    """Finds and loads its own modules. `sources` are by dotted name, and a plain folder has none."""

    name: str
    sources: dict[str, _Source]

    def install(self) -> Package:
        if self.name not in sys.modules:
            sys.meta_path.insert(0, self)
            cloudpickle.register_pickle_by_value(importlib.import_module(self.name))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker needs the package only for imports inside functions."""
        return _installed, (self.name, self.sources)

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        root, _dot, inner = name.partition(".")
        if root == self.name and (not inner or self.holds(inner)):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def holds(self, module: str) -> bool:
        return any(f"{each}.".startswith(f"{module}.") for each in self.sources)

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        source = self.sources.get(module.__name__.partition(".")[2])
        if source is None:
            return
        module.__file__ = source.path
        if not source.path.endswith("__init__.py"):
            module.__package__ = module.__name__.rpartition(".")[0]
            module.__spec__ = None
        text = importlib.util.decode_source(source.content)
        linecache.cache[source.path] = len(text), None, text.splitlines(keepends=True), source.path
        tree = ast.fix_missing_locations(_OwnImports(self).visit(ast.parse(text, source.path)))
        exec(compile(tree, source.path, "exec"), vars(module))


def _installed(name: str, sources: dict[str, _Source]) -> Package:
    return Package(name, sources).install()


class _OwnImports(ast.NodeTransformer):
    """Points the imports of the user's own modules at the package."""

    def __init__(self, package: Package) -> None:
        self.package = package

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        if not node.level and self.package.holds(str(node.module)):
            node.module = f"{self.package.name}.{node.module}"
        return node

    def visit_Import(self, node: ast.Import) -> Any:
        statements = [
            ast.copy_location(each, node) for alias in node.names for each in self._statements(alias)
        ]
        for statement in statements:
            statement.is_lazy = node.is_lazy
        return statements

    def visit_Assign(self, node: ast.Assign) -> Any:
        """`__lazy_modules__` lists the imports that are lazy, and so needs their new names."""
        match node:
            case ast.Assign(
                [ast.Name("__lazy_modules__")], ast.List(items) | ast.Tuple(items) | ast.Set(items)
            ):
                names = [str(each.value) for each in items if isinstance(each, ast.Constant)]
                for name in filter(self.package.holds, names):
                    items += [
                        ast.Constant(f"{self.package.name}.{each}") for each in (name, name.partition(".")[0])
                    ]
        return node

    def _statements(self, alias: ast.alias) -> list[ast.Import]:
        if not self.package.holds(alias.name):
            return [ast.Import([alias])]
        top = alias.name.partition(".")[0]
        loading = ast.Import([ast.alias(f"{self.package.name}.{alias.name}", alias.asname or top)])
        if alias.asname or alias.name == top:
            return [loading]
        return [loading, ast.Import([ast.alias(f"{self.package.name}.{top}", top)])]  # `import a.b` binds a


def _package_of(path: str) -> tuple[Package, str]:
    """The package of a file and all that it imports from around it, and the file's name within it."""
    folder = PurePath(path).parent
    root = folder
    main = PurePath(path).stem.replace(".", "_")
    while root.name and files.exists(root / "__init__.py"):
        root, main = root.parent, f"{root.name}.{main}"
    roots = list(dict.fromkeys([folder, root, PurePath()]))
    roots += [Path(each).absolute() for each in roots]  # for a saved study that lacks a copy
    sources = {main: _Source(str(files.locate(path)), files.read_input(path))}
    waiting = [main]
    while waiting:
        for module in _imports(waiting.pop(), sources):
            top = module.partition(".")[0]
            if module not in sources and top not in _NEVER_OWN and (found := _find(module, roots)):
                sources[module] = _Source(str(files.locate(found)), files.read_input(found))
                waiting.append(module)
    contents = sorted((name, source.content) for name, source in sources.items())
    digest = hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
    return Package(f"aspirant_user_{digest}", sources), main


def _imports(module: str, sources: dict[str, _Source]) -> Iterator[str]:
    """The dotted name of each module that this one may import, and of each package above them."""
    source = sources[module]
    home = module.split(".") if source.path.endswith("__init__.py") else module.split(".")[:-1]
    names = [".".join(home)]
    try:
        tree = ast.parse(source.content, source.path)
    except SyntaxError:  # raised again if the module is executed, which a lazy import may never do
        tree = ast.Module([], [])
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = home[: len(home) + 1 - node.level] if node.level else []
            names += [".".join(filter(None, [*above, node.module, alias.name])) for alias in node.names]
    for name in filter(None, names):
        parts = name.split(".")
        yield from (".".join(parts[:count]) for count in range(1, len(parts) + 1))


def _find(module: str, roots: list[PurePath]) -> str | None:
    for root in roots:
        stem = root.joinpath(*module.split("."))
        for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if files.exists(path):
                return path.as_posix()
    return None
