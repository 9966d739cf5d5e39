"""The source text of a function, which outlives the Python that compiled it."""

import ast
import copy
import inspect
import itertools
import linecache
import types
import warnings
from collections.abc import Iterator
from functools import lru_cache

from prolog_mr.pickling.bytecode import As313, Code, Code313, same_source

type Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@lru_cache(maxsize=4096)
def source_of(code: types.CodeType) -> str | None:
    """The text that `code` was compiled from, unless that has changed since."""
    try:
        return _matching(code, "".join(inspect.findsource(code)[0]))
    except OSError:
        return None


def source_in(file: str, code: Code313) -> str | None:
    """The same, for code that only knows the file of its module."""
    linecache.checkcache(file)
    return _matching(code, "".join(linecache.getlines(file)))


def compiled(source: str, qualified_name: str, free: tuple[str, ...]) -> types.CodeType:
    """The code of the function that source_of gave."""
    return _compiled(next(_definitions(ast.parse(source))), qualified_name, free)


def _matching(code: Code, text: str) -> str | None:
    nodes = _named_definitions(text).get(code.co_name, [])
    for node in sorted(nodes, key=lambda node: abs(node.lineno - code.co_firstlineno)):
        compared = As313().visit(copy.deepcopy(node)) if isinstance(code, Code313) else node
        try:
            if same_source(code, _compiled(compared, code.co_qualname, code.co_freevars)):
                return ast.unparse(_bare(node))
        except SyntaxError:  # A namesake, with other variables around it.
            continue
    return None


@lru_cache(maxsize=32)
def _named_definitions(text: str) -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError:
        return found
    for node in _definitions(tree):
        found.setdefault(getattr(node, "name", "<lambda>"), []).append(node)
    return found


def _definitions(tree: ast.AST) -> Iterator[Definition]:
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield node


def _bare(node: Definition) -> Definition:
    """Without what is evaluated outside the function, which travels as values."""
    node = copy.deepcopy(node)
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    for part in ast.walk(node.args):
        if isinstance(part, ast.arg):
            part.annotation = None
    if not isinstance(node, ast.Lambda):
        node.decorator_list, node.returns, node.type_params = [], None, []
    return node


def _compiled(node: Definition, qualified_name: str, free: tuple[str, ...]) -> types.CodeType:
    """Inside a function that has its free variables, and a class that mangles its names."""
    path = qualified_name.split(".")
    classes = [a for a, b in itertools.pairwise(path) if "<locals>" not in (a, b)]
    owner = classes[-1] if classes and classes[-1].isidentifier() else "_"
    tree = ast.parse(f"class {owner}:\n def _({', '.join(free)}): pass")
    bare = _bare(node)
    if not isinstance(bare, ast.Lambda):  # The first of these gives the code its line.
        decorators: list[ast.expr] = getattr(node, "decorator_list", [])
        bare.decorator_list = [ast.copy_location(ast.Name("_"), each) for each in decorators]
    statement = ast.copy_location(ast.Expr(bare), bare) if isinstance(bare, ast.Lambda) else bare
    next(_definitions(tree)).body = [statement]
    with warnings.catch_warnings(action="ignore"):
        code = compile(ast.fix_missing_locations(tree), "<dynamic-code>", "exec", dont_inherit=True)
    for _ in range(3):
        code = next(each for each in code.co_consts if isinstance(each, types.CodeType))
    return code.replace(co_qualname=qualified_name)
