"""What a piece of code mentions, and what a class looks like."""

import annotationlib
import dis
import hashlib
import types
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple


class Mentions(NamedTuple):
    """`words` are all names and strings. `imports` are modules, with dots if they are relative."""

    globals: tuple[str, ...]
    words: frozenset[str]
    imports: tuple[str, ...]


@lru_cache(maxsize=4096)
def mentions(code: types.CodeType) -> Mentions:
    """Those of the functions and classes inside it included."""
    found, imports = set(), set()
    words = {*code.co_names, *(each for each in code.co_consts if isinstance(each, str))}
    level = 0
    for each in dis.get_instructions(code):
        if each.opname.endswith(("_GLOBAL", "_GLOBALS", "LOAD_NAME")):
            found.add(each.argval)
        elif each.opname == "IMPORT_NAME":
            imports.add("." * level + each.argval)
        elif each.opname == "LOAD_SMALL_INT":
            level = each.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            inner = mentions(constant)
            found.update(inner.globals)
            words.update(inner.words)
            imports.update(inner.imports)
    return Mentions(tuple(sorted(found)), frozenset(words), tuple(sorted(imports)))


def methods(kind: type) -> Iterator[types.FunctionType]:
    """The functions that the class statement defined."""
    for _, attribute in sorted(vars(kind).items()):
        if isinstance(attribute, property):
            attribute = attribute.fget
        elif isinstance(attribute, classmethod | staticmethod):
            attribute = attribute.__func__
        if isinstance(attribute, types.FunctionType) and attribute.__module__ == kind.__module__:
            yield attribute


def class_shape(kind: type) -> str:
    """A digest of its fields, members and methods, which is the same in every process."""
    parts = (
        [_code_shape(method.__code__) for method in methods(kind)],
        annotationlib.get_annotations(kind, format=annotationlib.Format.STRING),
        vars(kind).get("_fields") if issubclass(kind, tuple) else None,
        [
            (name, _text(member.value))
            for name, member in vars(kind).get("_member_map_", {}).items()
        ],
    )
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _code_shape(code: types.CodeType) -> Any:
    return code.co_name, code.co_code, code.co_names, list(map(_text, code.co_consts))


def _text(constant: Any) -> Any:
    if isinstance(constant, types.CodeType):
        return _code_shape(constant)
    if isinstance(constant, frozenset):
        return sorted(map(repr, constant))
    return "" if " at 0x" in (text := repr(constant)) else text
