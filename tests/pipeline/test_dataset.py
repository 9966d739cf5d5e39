import itertools
import subprocess
import sys

import numpy
import pytest

import prolog_mr
from prolog_mr import PrologError, Steps, Term, dataset, saved

PAIRS = [("b", 2), ("a", 1), ("b", 3)]
OTHER = [("b", "x"), ("c", "y")]


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda d: d.map(lambda pair: pair[1] * 2), [4, 2, 6]),
        (lambda d: d.filter("[_-V]>>(V > 1)"), [("b", 2), ("b", 3)]),
        (lambda d: d.flat_map(lambda pair: [pair[0]] * (pair[1] - 1)), ["b", "b", "b"]),
        (lambda d: d.values().flat_map("between(2)"), [2, 2, 3]),
        (lambda d: d.map_values("succ").filter_keys(lambda key: key == "a"), [("a", 2)]),
        (lambda d: d.group_by_key(), [("a", [1]), ("b", [2, 3])]),
        (lambda d: d.reduce_by_key(sum, partial=True), [("a", 1), ("b", 5)]),
        (lambda d: d.join(OTHER), [("b", (2, "x")), ("b", (3, "x"))]),
        (lambda d: d.cogroup(dataset(OTHER)).values(), [([1], []), ([2, 3], ["x"]), ([], ["y"])]),
        (lambda d: d.keys().union(iter("cb")), ["b", "a", "b", "c", "b"]),
        (lambda d: d.keys().intersection(["c", "b"]), ["b"]),
        (lambda d: d.keys().distinct(), ["a", "b"]),
        (lambda d: d.sort().limit(2), [("a", 1), ("b", 2)]),
        (lambda d: d.sort_by(lambda pair: -pair[1]).values(), [3, 2, 1]),
        (lambda d: d.top(2, by=lambda pair: pair[0]), [("b", 2), ("b", 3)]),
        (lambda d: d.values().top(1).cache().sample(1.0, seed=4), [3]),
        (lambda d: d.values().iterate(3, Steps().map("succ")), [5, 4, 6]),
        (
            lambda d: d.values().map("[X,Y]>>(X>1,Y=f(X))", on_failure="skip").limit(1),
            [Term("f", [2])],
        ),
    ],
)
def test_steps(build, expected):
    steps = build(dataset(PAIRS))
    assert steps.collect() == expected
    assert list(steps) == expected
    assert steps.count(optimise=False) == len(expected)


def test_endings(tmp_path):
    numbers = dataset(range(10, 0, -3))
    assert numbers.reduce("sum_list") == 22
    assert numbers.reduce(len) == 4
    assert numbers.take(2) == [10, 7]
    assert dataset(PAIRS).reduce_by_key("max_list").to_dict() == {"a": 1, "b": 3}
    files = numbers.save(tmp_path / "out")
    assert dataset(prolog_mr.terms(files)).collect() == [10, 7, 4, 1]


def test_a_list_is_taken_as_it_is_and_freed_with_its_dataset():
    items = [1, 2]
    numbers = dataset(items)
    items.append(3)
    assert numbers.collect() == [1, 2]
    for n in range(50):
        assert dataset([n]).collect() == [n]
    assert numbers.union(numbers).collect() == [1, 2, 1, 2]
    kept = "[_,N]>>aggregate_all(count, prolog_mr_list_data:kept(_,_,_), N)"
    assert dataset([0]).map(kept).collect()[0] < 25


def test_numpy_data():
    rows = numpy.arange(4).reshape(2, 2)
    assert dataset(rows).map("sum_list").collect() == [1, 5]
    assert dataset(rows).map(lambda row: row.sum()).collect() == [1, 5]


@pytest.mark.parametrize("data", ["text", {"a": 1}, 3])
def test_what_is_not_data(data):
    with pytest.raises(TypeError, match="data is a list"):
        dataset([1]).union(data).collect()


def test_nothing_runs_before_an_ending():
    broken = dataset([0]).map(lambda x: 1 / x).map("no_such_goal")
    with pytest.raises(PrologError, match=r"step 2, map\(no_such_goal\)"):
        broken.collect()


def test_a_python_exception_arrives_as_itself():
    with pytest.raises(ZeroDivisionError):
        dataset([1, 0]).map(lambda x: 1 / x).sort().collect()


def test_an_annotation_may_be_prose():
    def double(number: "any number"):  # noqa: F722
        return 2 * number

    assert dataset([1]).map(double).collect() == [2]


def test_declared_and_annotated_types():
    def name(number: int) -> str:
        return str(number)

    def total(values: list[float]) -> float:
        return sum(values)

    assert dataset(range(3)).map(name).map("atom_length", takes="atom").reduce(total) == 3
    with pytest.raises(PrologError, match=r"step 2, map\(python\(name\)\): it takes integer"):
        dataset(range(3)).map(name).map(name).collect()
    with pytest.raises(PrologError, match=r"takes list\(number\), but would be given list\(atom"):
        dataset(["a"]).type("atom").reduce(total)


def test_an_unknown_option_is_refused():
    with pytest.raises(TypeError, match="optimize"):
        dataset([1]).collect(optimize=False)


def test_both_languages_give_one_plan(swipl):
    doubled = dataset(range(1, 6)).map("plus(1)")
    doubled.union(doubled).sort().filter("<(3)").collect()
    swipl("""main :- D = pipeline(range(1, 5), [map(plus(1))]),
                     pipeline(D, [union(D), sort, filter(<(3))], _).""")
    prolog, python = prolog_mr.history()
    assert (prolog.plan, prolog.result) == (python.plan, python.result)


def test_a_dataset_that_doubles_in_every_round_stays_small():
    numbers = dataset([1, 2])
    for _ in range(40):
        numbers = numbers.union(numbers).distinct()
    assert numbers.collect() == [1, 2]


def test_a_stream_is_lazy_and_is_recorded_as_stopped():
    items = dataset(range(10**15)).map("succ").stream()
    assert list(itertools.islice(items, 3)) == [1, 2, 3]
    items.close()
    assert prolog_mr.history()[0].status == "stopped"


def test_a_malformed_record_names_its_line(tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"a": 1}\n{oops\n')
    with pytest.raises(PrologError, match=r"bad.jsonl:2"):
        list(dataset(prolog_mr.jsonl(tmp_path / "bad.jsonl")))


def test_take_from_a_file_stops_before_a_bad_item(tmp_path):
    (tmp_path / "n.txt").write_text("1\n2\nx\n" + "4\n" * 50_000)
    numbers = dataset(prolog_mr.lines(tmp_path / "n.txt")).map("[S,N]>>number_string(N,S)")
    items = iter(numbers)
    assert [next(items), next(items)] == [1, 2]
    assert numbers.filter("<(1)").take(1) == [2]
    with pytest.raises(PrologError, match='failed on "x"'):
        next(items)


SCALE = """
:- use_module(library(prolog_mr)).
:- use_module(library(dcg/basics)).
factor({factor}).
:- table fib/2.
fib(N, F) :- ( N < 2 -> F = N ; A is N-1, B is N-2, fib(A, G), fib(B, H), F is G+H ).
scale(X, Y), X > 0 => user:factor(F), phrase(integer(One), `1`), fib(X, Z), Y is Z * F * One.
main :- pipeline_save(scale, [map(scale)], Version), print(Version).
"""


def test_versions_are_saved_with_their_code(swipl):
    assert [swipl(SCALE.format(factor=n)) for n in (10, 10, 100)] == ["1", "1", "2"]
    assert dataset([6, 7]).then(saved("scale")).collect() == [800, 1300]
    both = swipl("""
        factor(mine).
        main :- init_interface([processes(2), workers(1)]),
                Latest = pipeline([6], [saved(scale)]),
                pipeline(range(5, 6), [saved(scale, 1), union(Latest)], Items),
                findall(F, factor(F), Own), findall(N-V, pipeline_saved(N, V), All),
                print(Items-Own-All).
    """)
    assert both == "[50,80,800]-[mine]-[scale-1,scale-2]"


def test_python_functions_are_saved_whole(tmp_path, swipl):
    (tmp_path / "mine.py").write_text("OFFSET = 7\ndef shift(x):\n    return x + OFFSET\n")
    script = "import mine, prolog_mr; prolog_mr.dataset(range(3)).map(mine.shift).save_as('s')"
    subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, check=True)
    (tmp_path / "mine.py").unlink()
    assert swipl("main :- pipeline(saved(s), [reduce(sum_list)], Sum), print(Sum).") == "24"


def test_misused_saved_pipelines():
    Steps().sort().save_as("steps")
    dataset(range(3)).save_as("source")
    with pytest.raises(PrologError, match="use it as a step"):
        dataset(saved("steps")).collect()
    with pytest.raises(PrologError, match="cannot be a step"):
        dataset([1]).then(saved("source")).collect()
    with pytest.raises(PrologError, match="absent"):
        dataset(saved("absent")).collect()
    with pytest.raises(PrologError, match="holds no input data"):
        dataset(["secret"]).save_as("list")
