"""Telling whether two pieces of bytecode, perhaps of different Pythons, have the same source.

Each is reduced to a set of facts: which name, constant or operator stands at which place in
the source. Nothing here runs any bytecode.
"""

import ast
import dis
import types
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

type Instruction = tuple[str, Any, tuple[Any, ...]]

# The instructions that give facts, with their numbers in Python 3.13.
_OPCODES_313 = """
    4 BINARY_SLICE 5 BINARY_SUBSCR 9 DELETE_SUBSCR 38 STORE_SLICE 39 STORE_SUBSCR 41 UNARY_INVERT
    42 UNARY_NEGATIVE 43 UNARY_NOT 45 BINARY_OP 46 BUILD_TUPLE 47 BUILD_LIST 49 BUILD_SET
    52 BUILD_TUPLE 53 CALL 54 CALL_FUNCTION_EX 57 CALL_KW 58 COMPARE_OP 59 CONTAINS_OP
    60 CONVERT_VALUE 63 DELETE_ATTR 64 DELETE_DEREF 65 DELETE_FAST 66 DELETE_GLOBAL 72 FOR_ITER
    74 IMPORT_FROM 75 IMPORT_NAME 76 IS_OP 82 LOAD_ATTR 83 LOAD_CONST 84 LOAD_DEREF 85 LOAD_FAST
    87 LOAD_FAST 88 LOAD_FAST_LOAD_FAST 91 LOAD_GLOBAL 92 LOAD_NAME 93 LOAD_SUPER_ATTR
    97 POP_JUMP_IF_FALSE 98 POP_JUMP_IF_NONE 99 POP_JUMP_IF_NOT_NONE 100 POP_JUMP_IF_TRUE
    101 RAISE_VARARGS 103 LOAD_CONST 108 STORE_ATTR 109 STORE_DEREF 110 STORE_FAST
    111 STORE_FAST_LOAD_FAST 112 STORE_FAST_STORE_FAST 113 STORE_GLOBAL 114 STORE_NAME
    118 YIELD_VALUE
""".split()  # noqa: SIM905
_NAMES_313 = dict(zip(map(int, _OPCODES_313[::2]), _OPCODES_313[1::2], strict=True))
_EXTENDED_ARG_313 = 71
_SHIFTS_313 = {"LOAD_ATTR": 1, "LOAD_GLOBAL": 1, "LOAD_SUPER_ATTR": 2}
_NUMBERED = "BINARY_OP", "CONTAINS_OP", "CONVERT_VALUE", "IS_OP"
_SUBSCRIPT = 26  # BINARY_OP's argument for `a[b]`


@dataclass
class Code313:
    """A code object of Python 3.13: the arguments that cloudpickle gave its constructor."""

    co_argcount: int
    co_posonlyargcount: int
    co_kwonlyargcount: int
    co_nlocals: int
    co_stacksize: int
    co_flags: int
    co_code: bytes
    co_consts: tuple[Any, ...]
    co_names: tuple[str, ...]
    co_varnames: tuple[str, ...]
    co_filename: str
    co_name: str
    co_qualname: str
    co_firstlineno: int
    co_linetable: bytes
    co_exceptiontable: bytes
    co_freevars: tuple[str, ...]
    co_cellvars: tuple[str, ...]


type Code = types.CodeType | Code313


def same_source(old: Code, new: types.CodeType) -> bool:
    """Whether both were compiled from the same text, which may have moved up or down its file."""
    try:
        return facts(old) == facts(new)
    except IndexError:  # Bytecode of yet another Python.
        return False


def facts(code: Code) -> frozenset[Any]:
    """What the code takes and does, in a form that does not depend on the version of Python."""
    parameters = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    kinds = code.co_flags & 0x2AC  # *args, **kwargs, generator, coroutine
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    found: set[Any] = {(parameters, kinds, names, code.co_freevars)}
    variables: list[Any] = []  # Neighbours may share an instruction, and with it a place.
    spans: set[Any] = set()
    for name, argument, (line, last, column, end) in _instructions(code):
        place = (line or 0) - code.co_firstlineno, column, end
        uses = _variable_uses(name, argument)
        if variables and (not uses or place[0] != variables[0][0]):
            found.add(tuple(variables))
            variables = []
        if uses:
            variables += uses if variables else [place, *uses]
        elif line:
            found.update((place, fact) for fact in _facts(name, argument))
        if line == last and column and place[0] > 0:
            spans.add(place)
    return frozenset(found | _keywords(spans, {fact[0] for fact in found}))


def _keywords(spans: set[Any], used: set[Any]) -> set[Any]:
    """`pass`, `break`, `return` and `continue` leave no fact but their length."""
    ends = {place[0]: place[2] for place in sorted(spans & used, key=lambda place: place[2])}
    return {span for span in spans if span[1] > ends.get(span[0], 0) and span[2] - span[1] <= 8}


def _variable_uses(name: str, argument: Any) -> list[Any]:
    if "_FAST" not in name or "CLEAR" in name or argument == ".0":
        return []
    verbs = [word for word in name.split("_") if word in ("LOAD", "STORE", "DELETE")]
    return list(zip(verbs, argument if len(verbs) == 2 else [argument], strict=True))


def _facts(name: str, argument: Any) -> Iterable[Any]:
    match name:
        case "LOAD_CONST" | "LOAD_SMALL_INT" | "LOAD_COMMON_CONSTANT":
            if isinstance(argument, types.CodeType | Code313):
                return [facts(argument)]
            if isinstance(argument, frozenset):
                return map(repr, argument)
            return [] if argument is None or callable(argument) else [repr(argument)]
        case "BINARY_SUBSCR":
            return [("BINARY_OP", _SUBSCRIPT)]
    if name not in _NAMES_313.values() or argument == ".0":
        return []
    return [(name, argument) if isinstance(argument, str) or name in _NUMBERED else name]


def _instructions(code: Code) -> Iterator[Instruction]:
    if isinstance(code, Code313):
        yield from _instructions_313(code)
        return
    for each in dis.get_instructions(code):
        if each.opname not in ("EXTENDED_ARG", "NOT_TAKEN"):
            argument = each.arg if each.opname in _NUMBERED else each.argval
            yield each.opname, argument, tuple(each.positions or ())


def _instructions_313(code: Code313) -> Iterator[Instruction]:
    nothing = bytes([dis.opmap["NOP"], 0]) * (len(code.co_code) // 2)
    places = same_source.__code__.replace(
        co_code=nothing, co_linetable=code.co_linetable, co_firstlineno=code.co_firstlineno
    ).co_positions()
    variables = [*dict.fromkeys(code.co_varnames + code.co_cellvars), *code.co_freevars]
    high = 0
    for opcode, low, place in zip(code.co_code[::2], code.co_code[1::2], places, strict=False):
        number, high = high + low, (high + low) << 8 if opcode == _EXTENDED_ARG_313 else 0
        if opcode not in (0, _EXTENDED_ARG_313):
            name = _NAMES_313.get(opcode, "")
            yield name, _argument_313(code, variables, name, number), place


def _argument_313(code: Code313, variables: list[str], name: str, number: int) -> Any:
    if name.count("_FAST") == 2:
        return variables[number >> 4], variables[number & 15]
    if name.endswith(("_FAST", "_DEREF")):
        return variables[number]
    if name.endswith("_CONST"):
        return code.co_consts[number]
    if name.endswith(("_ATTR", "_GLOBAL", "_NAME", "_FROM")):
        return code.co_names[number >> _SHIFTS_313.get(name, 0)]
    return dis.cmp_op[number >> 5] if name == "COMPARE_OP" else number


class As313(ast.NodeTransformer):
    """Rewrites source, for comparison only, so that it compiles as it did in Python 3.13."""

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        keys = [key.value for key in node.keys if isinstance(key, ast.Constant)]
        if not 1 < len(keys) == len(node.keys) < 16:
            return node
        parts = [*node.values, _unfolded(ast.copy_location(ast.Constant(tuple(keys)), node))]  # type: ignore[arg-type]
        return ast.copy_location(ast.Tuple(parts, ast.Load()), node)

    def visit_Slice(self, node: ast.Slice) -> ast.AST:
        self.generic_visit(node)
        node.lower = _unfolded(node.lower or ast.copy_location(ast.Constant(None), node))
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        return _unfolded(node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        opposites = {ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is}
        match node:
            case ast.UnaryOp(ast.Not(), ast.Compare(left, [test], right)) if (
                type(test) in opposites
            ):
                opposite = ast.Compare(left, [opposites[type(test)]()], right)
                return ast.copy_location(opposite, node.operand)
        return node


def _unfolded(node: ast.expr) -> ast.expr:
    """The same value, in a form that the compiler makes no special case of."""
    return ast.copy_location(
        ast.IfExp(ast.copy_location(ast.Constant(True), node), node, node), node
    )
