"""Digests of phylowf's own source, which tell when results and compiled code are out of date.

A digest covers the definitions that some code can reach, however indirectly:

- the functions, classes and constants that it names, in any module;
- those methods of these classes whose names it uses, or that Python or a library may call;
- whatever acts when their modules are imported, such as numba's overloads;
- the data files whose names it quotes.
"""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path

from phylowf.compilation.outline import ANY_ATTRIBUTE, Definition, outline

PACKAGE = Path(__file__).parents[1]

# These modules show progress, move files and keep caches. They have no part in any result.
_NEUTRAL = {
    "phylowf.compilation.kernel_cache",
    "phylowf.compilation.source",
    "phylowf.progress",
    "phylowf.workflow.job",
}
_PASSIVE_BASES = {"ABC", "Generic", "NamedTuple", "Protocol"}  # they call no method of a subclass
_CALLED_BY_LIBRARIES = {"close", "filter", "flush", "items", "keys", "read", "seek", "write"}


def module_hash(*paths: Path) -> str:
    """A digest of all that these modules define, and of all that it can reach.

    It does not depend on where phylowf is installed. Each file is read once in a process.
    """
    return _reach(*paths).digest


def sources(*paths: Path) -> set[Path]:
    """The files that have a part in `module_hash`."""
    return _reach(*paths).files


def definition_hash(path: Path, name: str) -> tuple[str, set[Path]]:
    """The digest of what one name of a module can reach, and the files that have a part in it."""
    reach = _Reach(_module(path).named(name))
    return reach.digest, reach.files


@cache
def package_hash() -> str:
    """A digest of the whole package: code, templates and published values."""
    modules = (_module(path) for path in _package_files() if path.suffix == ".py")
    code = (node.label for module in modules for node in module.nodes)
    return _digest([*code, *(_data(path).label for path in _data_files())])


@cache
def module_file(name: str) -> Path | None:
    """The source of the phylowf module or package with this dotted name, if there is one."""
    top, *parts = name.split(".")
    path = PACKAGE.joinpath(*parts)
    candidates = (path / "__init__.py", path.with_suffix(".py")) if top == "phylowf" else ()
    return next((file for file in candidates if file in _package_files()), None)


class _Node:
    """A definition or a data file.

    Attributes:
        needs: What is reached with it.
        attributes: The names of the methods that it could call.
        methods: Those of a class, which are reached only if they could be called.
    """

    def __init__(self, path: Path, label: str, attributes: Iterable[str]) -> None:
        self.path, self.label, self.attributes = path, label, frozenset(attributes)
        self.methods: list[_Code] = []

    @cached_property
    def needs(self) -> list["_Node"]:
        return []


class _Data(_Node):
    """A template can call methods, and include other files."""

    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        self._template = content.decode() if path.suffix == ".html" else ""
        label = f"{path.relative_to(PACKAGE)} {hashlib.sha256(content).hexdigest()}"
        super().__init__(path, label, re.findall(r"\w+", self._template))

    @cached_property
    def needs(self) -> list[_Node]:
        names = set(re.findall(r"""["'/]([\w.-]+)["']""", self._template))
        return [_data(path) for path in _data_files() if path.name in names]


class _Code(_Node):
    def __init__(self, module: "_Module", definition: Definition) -> None:
        super().__init__(module.path, f"{module.name} {definition.digest}", definition.attributes)
        self.module, self.definition = module, definition

    @cached_property
    def needs(self) -> list[_Node]:
        module, own = self.module, self.definition
        found: list[_Node] = [*module.effects, *self._quoted_files()]
        if own.kind != "import":  # which is followed as far as its name is used
            found += (node for name in own.imports for node in _resolved(module.absolute(name)))
        found += (node for name in own.uses for node in module.named(name))
        is_open = self.has_foreign_base()
        return found + [m for m in self.methods if is_open or m.definition.method.startswith("__")]

    def has_foreign_base(self) -> bool:
        for base in self.definition.bases:
            own = [node for node in self.module.named(base) if node.definition.kind != "import"]
            is_passive = base.rpartition(".")[2] in _PASSIVE_BASES
            if any(n.has_foreign_base() for n in own if n is not self) or not (own or is_passive):
                return True
        return False

    def _quoted_files(self) -> Iterator[_Node]:
        """A name with a computed part is looked for only under the module's own folder."""
        for name in self.definition.files:
            near = (p for p in _data_files() if "*" not in name or self.path.parent in p.parents)
            yield from (_data(path) for path in near if fnmatchcase(path.name, name))


class _Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        inside = path.relative_to(PACKAGE.parent) if PACKAGE in path.parents else Path(path.name)
        self._parts = inside.with_suffix("").parts
        self.name = ".".join(self._parts).removesuffix(".__init__")
        self.nodes = [_Code(self, definition) for definition in outline(path)]
        self._by_name: dict[str, list[_Code]] = defaultdict(list)
        for node in self.nodes:
            for name in node.definition.binds:
                if node.definition.kind == "method":
                    self._by_name[name][-1].methods.append(node)
                else:
                    self._by_name[name].append(node)

    def absolute(self, name: str) -> str:
        rest = name.lstrip(".")
        dots = len(name) - len(rest)
        return ".".join(filter(None, [*self._parts[:-dots], rest]))

    def named(self, dotted: str) -> list[_Code]:
        """What a dotted name stands for here, with the imports that lead to it."""
        name, dot, rest = dotted.partition(".")
        found = list(self._by_name.get(name, ()))
        for node in self._by_name.get(name, ()):
            if node.definition.kind == "import":
                found += _resolved(self.absolute(node.definition.imports[0]) + dot + rest)
        return found

    @cached_property
    def imported(self) -> list["_Module"]:
        """The modules of phylowf that importing this one runs first."""
        imports = (node.definition for node in self.nodes if node.definition.kind == "import")
        names = {self.absolute(name) for definition in imports for name in definition.imports}
        names.add(self.name.rpartition(".")[0])
        return [_module(path) for name in names - _NEUTRAL if (path := module_file(name))]

    @cached_property
    def effects(self) -> list[_Code]:
        """All that acts when this module is imported."""
        modules, waiting = {self}, [self]
        while waiting:
            waiting += (new := set(waiting.pop().imported) - modules)
            modules |= new
        return [node for module in modules for node in module.own_effects]

    @cached_property
    def own_effects(self) -> list[_Code]:
        return [node for node in self.nodes if node.definition.kind == "effect"]


class _Reach:
    def __init__(self, roots: Iterable[_Node]) -> None:
        found: set[_Node] = set(roots)
        new, attributes = set(found), set(_CALLED_BY_LIBRARIES)
        uncalled: list[_Code] = []
        while new:
            attributes.update(*(node.attributes for node in new))
            uncalled += (method for node in new for method in node.methods)
            new = set().union(*(node.needs for node in new)) - found
            if not new:
                called = (m for m in uncalled if m.definition.method in attributes)
                new = set[_Node](uncalled if ANY_ATTRIBUTE in attributes else called) - found
            found |= new
        self.nodes, self.files = found, {node.path for node in found}
        self.digest = _digest(node.label for node in found)


@cache
def _reach(*paths: Path) -> _Reach:
    return _Reach(node for path in paths for node in _module(path).nodes)


@cache
def _resolved(dotted: str) -> list[_Code]:
    """What a dotted name stands for, if it is phylowf's. A module stands for all that it holds."""
    name, rest = dotted, ""
    while name and not module_file(name):
        name, _, last = name.rpartition(".")
        rest = f"{last}.{rest}".rstrip(".")
    if name in _NEUTRAL or not (path := module_file(name)):
        return []
    if "*" in rest:
        paths = (p for p in _package_files() if p.suffix == ".py" and p.parent == path.parent)
        return [node for other in paths for node in _module(other).nodes]
    return _module(path).named(rest) if rest else _module(path).nodes


_module, _data = cache(_Module), cache(_Data)


@cache
def _data_files() -> list[Path]:
    return [path for path in _package_files() if path.suffix != ".py"]


@cache
def _package_files() -> set[Path]:
    found: set[Path] = set()
    for folder, folders, names in os.walk(PACKAGE):
        folders[:] = [f for f in folders if f[0] != "." and f not in ("__pycache__", "pipeline")]
        found.update(Path(folder, name) for name in names if name[0] != ".")
    return found


def _digest(labels: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(labels)).encode()).hexdigest()[:16]
