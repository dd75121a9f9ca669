"""A module's definitions, each with a digest of its syntax tree and with the names that it uses.

Comments, docstrings, layout and the version of Python have no part in a digest.
"""

import ast
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from phylowf.compilation import cache

ANY_ATTRIBUTE = "*"  # among `attributes`, where the name of one is computed

# Any other decorator may enter a definition in some table, through which it is used unnamed.
_PLAIN_DECORATORS = {
    "cache", "cached_property", "classmethod", "contextmanager", "dataclass", "inlined",
    "inner_kernel", "intrinsic", "kernel", "lru_cache", "pasted", "property", "staticmethod",
}  # fmt: skip
_FILE_NAME = re.compile(r"[\w*/.-]*[\w*]\.[a-z]\w*")
_OWN_SOURCE = Path(__file__).read_bytes()


class Definition(NamedTuple):
    """A statement at the top of a module, one name of an import, or a method.

    Attributes:
        binds: The module's names that it gives a value. A method has its class's.
        kind: An `effect` acts when the module is imported, whether or not it is named.
        uses: Dotted names, as the module spells them.
        imports: Dotted names, from the top of a package or with leading dots. A closing `.*`
            stands for every module of a package.
        attributes: The names of the methods that it could call.
        files: The names of files that it quotes, with `*` for a part that is computed.
        bases: Those of a class, as `uses`.
    """

    binds: Sequence[str]
    kind: str  # `plain`, `import`, `method` or `effect`
    method: str
    digest: str
    uses: Sequence[str] = ()
    imports: Sequence[str] = ()
    attributes: Sequence[str] = ()
    files: Sequence[str] = ()
    bases: Sequence[str] = ()


def outline(path: Path) -> list[Definition]:
    """Parsing the whole package takes seconds, so each outline is cached by its source."""
    source = path.read_bytes()
    name = f"outlines/{hashlib.sha256(_OWN_SOURCE + source).hexdigest()[:32]}"
    if saved := cache.load(name):
        return [Definition(*fields) for fields in json.loads(saved)]
    found, counts = [], Counter[Any]()
    for statement in filter(_is_code, ast.parse(source, path).body):
        for definition in _definitions(statement):
            # Order matters among effects, and among the definitions of one name.
            counts[place := (*definition.binds, definition.method)] += 1
            found.append(definition._replace(digest=f"{definition.digest} {counts[place]}"))
    cache.save(name, json.dumps(found).encode())
    return found


def _definitions(statement: ast.stmt) -> Iterator[Definition]:
    match statement:
        case ast.Import() | ast.ImportFrom():
            for name, target, module in _imported(statement):
                yield Definition([name], "import", "", f"{name} {target}", [], [target, module])
        case ast.ClassDef(name=name):
            methods = [s for s in statement.body if isinstance(s, ast.FunctionDef) and _is_plain(s)]
            rest = copy(statement)
            rest.body = [s for s in statement.body if s not in methods]
            kind = "plain" if _is_plain(statement) else "effect"
            bases = [ast.unparse(base).partition("[")[0] for base in statement.bases]
            whole = _described(rest, [name], kind)
            # The class's own body names its methods without a dot.
            yield whole._replace(bases=bases, attributes=[*whole.attributes, *whole.uses])
            yield from (_described(method, [name], "method", method.name) for method in methods)
        case ast.FunctionDef(name=name):
            yield _described(statement, [name], "plain" if _is_plain(statement) else "effect")
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() if _sets_only_names(statement):
            yield _described(statement, _bound(statement), "plain")
        case _:
            yield _described(statement, _bound(statement), "effect")


def _is_code(node: Any) -> bool:
    return not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _is_plain(node: ast.FunctionDef | ast.ClassDef) -> bool:
    names = (ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list)
    return all(name.rpartition(".")[2] in _PLAIN_DECORATORS for name in names)


def _sets_only_names(statement: ast.stmt) -> bool:
    parts = (n for n in ast.walk(statement) if isinstance(n, ast.Attribute | ast.Subscript))
    return not any(isinstance(part.ctx, ast.Store) for part in parts)


def _bound(statement: ast.stmt) -> list[str]:
    names = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
            case ast.Import() | ast.ImportFrom():
                names.update(name for name, _, _ in _imported(node))
    return sorted(names)


def _imported(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str, str]]:
    """Each name that is bound, what it stands for, and the module that is run for it."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            module = "." * statement.level + (statement.module or "")
            target = f"{module}{'.' if statement.module else ''}{alias.name}"
            yield alias.asname or alias.name, target, module
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top, alias.name


def _described(node: ast.stmt, binds: list[str], kind: str, method: str = "") -> Definition:
    reader = _Reader()
    digest = hashlib.sha256(ascii([binds, reader.read(node)]).encode()).hexdigest()[:24]
    found = reader.uses, reader.imports, reader.attributes, reader.files
    return Definition(binds, kind, method, digest, *map(sorted, found))


class _Reader:
    """Turns a syntax tree into nested lists, and notes what it refers to."""

    def __init__(self) -> None:
        self.uses: set[str] = set()
        self.imports: set[str] = set()
        self.attributes: set[str] = set()
        self.files: set[str] = set()

    def read(self, node: Any, is_before_dot: bool = False) -> Any:
        if isinstance(node, list):
            return [self.read(item) for item in node if _is_code(item)]
        if not isinstance(node, ast.AST):
            return node
        if not is_before_dot and (name := _dotted(node)):
            self.uses.add(name)
        self._note(node)
        has_dot = isinstance(node, ast.Attribute)
        fields = ((key, self.read(value, has_dot)) for key, value in ast.iter_fields(node))
        # A new version of Python adds fields, which are empty in code that does not use them.
        return [type(node).__name__, *(field for field in fields if field[1] not in (None, []))]

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Attribute(attr=name):
                self.attributes.add(name)
            case ast.MatchClass(kwd_attrs=names):
                self.attributes.update(names)
            case ast.Constant(value=str(text)):
                self._note_text(text)
            case ast.JoinedStr():
                self._note_text(_pattern(node))
            case ast.Import() | ast.ImportFrom():
                is_module = isinstance(node, ast.Import)
                self.imports.update(m if is_module else name for _, name, m in _imported(node))
            case ast.Call(ast.Name("import_module") | ast.Attribute(_, "import_module"), [name]):
                self.imports.add(_pattern(name))
            case ast.Call(ast.Name("getattr"), [_, ast.JoinedStr() | ast.BinOp(), *_]):
                self.attributes.add(ANY_ATTRIBUTE)

    def _note_text(self, text: str) -> None:
        """Text can name an attribute, for `getattr` or in a format; a type; or a file."""
        self.attributes.update(re.findall(r"[^\W\d]\w*", text))
        if text.isidentifier() and text[0].isupper():
            self.uses.add(text)
        if _FILE_NAME.fullmatch(text):
            self.files.add(text.rpartition("/")[2])


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return (owner := _dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _pattern(text: ast.expr) -> str:
    parts = text.values if isinstance(text, ast.JoinedStr) else [text]
    return "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
