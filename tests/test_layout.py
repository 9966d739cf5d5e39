"""The folders keep their order, as docs/architecture.md gives it."""

import ast
import graphlib
import os
import re
from collections import Counter

import pytest

from tests.conftest import ROOT

PACKAGE = ROOT / "prolog_mr"
LIBRARY = PACKAGE / "pl" / "prolog_mr"
PUBLIC = "public"  # library(prolog_mr) itself

ENGINE = "base program files team cluster job"
MAY_IMPORT = {
    "base": "",
    "program": "base",
    "team": "base program",
    "python": "base team",
    "files": "base python",
    "cluster": "base program team python",
    "job": ENGINE,
    "search": "base program team job",
    "shuffle": "base program files team job",
    "pipeline": "base program files team python job shuffle",
    "ilp/coverage": f"base program team {PUBLIC}",
    "ilp/problem": "base ilp/coverage",
    "ilp/learn": f"base program job {PUBLIC} ilp/coverage ilp/problem",
    "ilp/study": f"base job {PUBLIC} ilp/coverage ilp/problem ilp/learn",
    "induce": "base ilp/coverage ilp/problem ilp/learn ilp/study",
    "aleph": "base ilp/coverage ilp/problem",
}
IMPORT = re.compile(r"^:- (?:use_module|autoload|reexport)\(\s*'?([\w./]+)'?[,)]", re.M)
SOURCES = sorted(LIBRARY.rglob("*.pl"))


def layer(path):
    name = os.path.relpath(path, LIBRARY)
    if name == "../prolog_mr.pl":
        return PUBLIC
    return next((folder for folder in MAY_IMPORT if name.startswith(f"{folder}/")), name)


def test_every_folder_has_a_place():
    unplaced = {*map(layer, SOURCES)} - {*MAY_IMPORT}
    assert {name.split("/")[0] for name in unplaced if "/" in name} == {"entry"}


@pytest.mark.parametrize("folder", sorted({*map(layer, SOURCES)} & {*MAY_IMPORT}))
def test_prolog_imports_follow_the_order(folder):
    imports = {
        (path.name, layer(os.path.normpath(path.parent / f"{target}.pl")))
        for path in SOURCES
        if layer(path) == folder
        for target in IMPORT.findall(path.read_text(encoding="utf-8"))
    }
    assert imports
    allowed = {folder, *MAY_IMPORT[folder].split()}
    assert {(name, target) for name, target in imports if target not in allowed} == set()


def test_no_folder_has_over_twenty_source_files():
    counts = Counter(path.parent for path in [*SOURCES, *PACKAGE.rglob("*.py")])
    assert {folder: count for folder, count in counts.items() if count > 20} == {}


def test_only_one_file_calls_the_internals_of_prolog(swipl):
    names = swipl("""main :- forall('$c_current_predicate'(_, system:Head),
                                    ( functor(Head, Name, _), writeln(Name) )).""")
    internals = {name for name in names.split() if name.startswith("$")}
    assert "$skip_list" in internals
    users = {
        path.name
        for path in SOURCES
        if internals & {*re.findall(r"'(\$\w+)'", path.read_text(encoding="utf-8"))}
    }
    assert users == {"swi.pl"}


def python_imports(path, modules):
    package = [*path.relative_to(ROOT).parts[:-1]]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else []
            source = ".".join([*above, *filter(None, [node.module])])
            for alias in node.names:
                inner = f"{source}.{alias.name}"
                yield inner if inner in modules else source


def test_python_imports_have_no_circle():
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        name: {*python_imports(path, modules)} & modules.keys() - {name}
        for name, path in modules.items()
    }
    assert len([*graphlib.TopologicalSorter(graph).static_order()]) == len(modules)
