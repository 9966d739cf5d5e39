"""Every public name has its help: PlDoc that help/1 finds, or a docstring."""

import inspect

import pytest

import prolog_mr
from tests.conftest import run

UNDOCUMENTED = """
    use_module(library(help)), use_module(library({library})),
    absolute_file_name(library({library}), File, [file_type(prolog), access(read)]),
    file_name_extension(Base, _, File), file_name_extension(Base, pl, Source),
    module_property(Module, file(Source)), module_property(Module, exports(Public)),
    forall(( member(Predicate, Public), \\+ prolog_help:help_objects(Predicate, exact, [_|_]) ),
           writeln(Predicate))"""


@pytest.mark.parametrize(
    "library", ["prolog_mr", "prolog_mr/ilp", "prolog_mr/induce", "prolog_mr/thread"]
)
def test_help_finds_every_public_predicate(library):
    if run(["swipl", "-g", "exists_source(library(help))", "-t", "halt"]).returncode:
        pytest.skip("this SWI-Prolog was built without its help")
    done = run(["swipl", "-g", UNDOCUMENTED.format(library=library), "-t", "halt"])
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def public_objects(module):
    for name in module.__all__:
        value = getattr(module, name)
        yield name, value
        if inspect.isclass(value):
            for member_name, member in inspect.getmembers(value):
                function = getattr(member, "fget", None) or getattr(member, "func", member)
                ours = str(getattr(function, "__module__", "")).startswith("prolog_mr")
                if inspect.isroutine(function) and ours and not member_name.startswith("_"):
                    yield f"{name}.{member_name}", function


@pytest.mark.parametrize("module", [prolog_mr, prolog_mr.ilp], ids=["prolog_mr", "ilp"])
def test_every_public_python_name_has_a_docstring(module):
    assert [name for name, value in public_objects(module) if not value.__doc__] == []
