"""Pipelines with a checkpoint. Each step notes its calls in a file, which a fingerprint ignores."""

import os
import stat
import sys
from pathlib import Path

import pytest

from prolog_mr import Steps, dataset, history
from tests.conftest import run, swipl_command

PLANS = Path(__file__).with_name("random_plans.pl")
PROGRAM = """
:- use_module(library(prolog_mr)).
note(Step) :- setup_call_cleanup(open('calls', append, Out), write(Out, Step), close(Out)).
rate(2).
first(Line, Key-Value) :- note(a), number_string(X, Line), rate(R), Key is X mod 3, Value is R*X.
second(Key-Sum, Sum-Key) :- note(b).
third(Sum-Key, Key-Text) :- note(c), fault, format(string(Text), "~w 字", [Sum]).
fault :- exists_file(crash), !, current_prolog_flag(pid, Pid), process_kill(Pid, kill).
fault :- map_reduce_rank(Rank), Rank > 0, catch(delete_file(loss), _, fail), !,
         current_prolog_flag(pid, Pid), process_kill(Pid, kill).
fault.
main :- main([]).
main(Options) :-
    Steps = [map(first), reduce_by_key(sum_list), map(second), sort, map(third)],
    pipeline(lines('input.txt'), Steps, Items, [checkpoint(kept), history(false)|Options]),
    print(Items).
far :- init_interface([processes(3), workers(1)]), create_communicator(far, [1-1, 2-1]),
       main([communicator(far)]).
"""
ANSWER = '[1-"10 字",2-"14 字",0-"18 字"]'


class Job:
    def __init__(self, folder):
        self.folder = folder
        self.kept = folder / "kept"
        (folder / "input.txt").write_text("1\n2\n3\n4\n5\n6\n")
        (folder / "job.pl").write_text(":- encoding(utf8)." + PROGRAM, encoding="utf-8")

    def run(self, goal="main"):
        calls = self.folder / "calls"
        calls.write_text("")
        done = run(swipl_command("job.pl", goal), cwd=self.folder)
        self.calls = calls.read_text()
        return done

    def crash(self):
        (self.folder / "crash").touch()
        assert self.run().returncode == -9
        (self.folder / "crash").unlink()

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        (self.folder / name).write_text(text.replace(old, new), encoding="utf-8")


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


def test_after_a_crash_only_the_last_stage_runs_on_other_workers(job):
    job.crash()
    assert [stat.S_IMODE(file.stat().st_mode) for file in job.kept.iterdir()] == [0o600] * 2
    assert (job.run("init_interface([workers(5)]), main").stdout, job.calls) == (ANSWER, "ccc")
    assert not list(job.kept.iterdir())


def test_after_a_loss_only_the_last_stage_runs(job):
    (job.folder / "loss").touch()
    assert job.run("far").stdout == ANSWER
    assert not (job.folder / "loss").exists()
    assert job.calls.rstrip("c") == "aaaaaabbb"


@pytest.mark.parametrize(
    ("name", "old", "new", "answer", "calls"),
    [
        ("job.pl", "rate(2)", "rate(1)", '[1-"5 字",2-"7 字",0-"9 字"]', "aaaaaabbbccc"),
        ("input.txt", "6", "9", ANSWER.replace("18", "24"), "aaaaaabbbccc"),
        ("job.pl", "~w 字", "~w", ANSWER.replace(" 字", ""), "ccc"),
    ],
    ids=["earlier code", "input", "later code"],
)
def test_a_change_outdates_the_stages_after_it(job, name, old, new, answer, calls):
    job.crash()
    job.edit(name, old, new)
    assert (job.run().stdout, job.calls) == (answer, calls)
    assert not list(job.kept.iterdir())


def test_another_pipeline_is_refused_and_the_work_is_kept(job):
    job.crash()
    other = job.run("pipeline([2, 1], [sort], _, [checkpoint(kept), history(false)])")
    assert "is from other work: the goals changed" in other.stderr
    assert (job.run().stdout, job.calls) == (ANSWER, "ccc")


@pytest.mark.slow
def test_a_script_on_other_ranks_outdates_an_earlier_start(swipl):
    program = """
        :- dynamic factor/1.
        scaled(X, Y) :- factor(F), Y is F * X.
        checked(X, X) :- X > 10.
        main :- init_interface([processes(2), workers(1)]), create_communicator(far, [1-1]),
                send_script(far, asserta(factor(FACTOR))),
                catch(pipeline([5], [map(scaled), sort, map(checked)], Items,
                               [communicator(far), checkpoint(kept), history(false)]),
                      error(map_failed(_, Items), _), true),
                print(Items)."""
    assert [swipl(program.replace("FACTOR", factor)) for factor in "23"] == ["10", "[15]"]


def test_seeded_random_numbers_are_those_of_an_unbroken_run(swipl):
    printed = swipl("""
        draw(X, X-R) :- R is random(1000000).
        checked(X, X) :- \\+ exists_directory(broken).
        items(Seed, Items) :-
            set_random(seed(Seed)),
            catch(pipeline([1, 2], [map(draw), sort, map(draw), map(checked)], Items,
                           [checkpoint(kept), history(false)]),
                  error(map_failed(_, _), _), Items = failed).
        broken(Seed) :- make_directory(broken), items(Seed, failed), delete_directory(broken).
        main :- items(1, Items), broken(1), items(1, Resumed), broken(2), items(1, Reseeded),
                forall(member(Each, [Items, Resumed, Reseeded]), writeln(Each)).""")
    unbroken, resumed, reseeded = printed.splitlines()
    assert unbroken == resumed == reseeded != "failed"


def test_a_step_may_change_the_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = dataset([2, 1]).map(lambda x: os.chdir(tmp_path / "kept") or x).sort()
    assert data.collect(checkpoint="kept") == [1, 2]


def test_random_plans(swipl):
    options = "[checkpoint(kept), history(false)]"
    program = f":- use_module('{PLANS}'). main :- check_random_plans(400, 412, {options})."
    assert swipl(program) == ""


def failing_while(flag):
    def step(item):
        if flag.exists():
            raise ZeroDivisionError
        return item

    flag.touch()
    return step


def stages():
    return [stage.label for stage in history(1)[0].stages]


@pytest.mark.parametrize("damage", ["none", "cut", "flipped", "empty", "unnamed"])
def test_a_damaged_stage_is_computed_again(tmp_path, damage):
    last = failing_while(tmp_path / "flag")
    data = dataset(range(20_000)).map(lambda x: (x % 7, x)).sort().map(last)
    with pytest.raises(ZeroDivisionError):
        data.collect(checkpoint=tmp_path / "kept")
    (file,) = (tmp_path / "kept").glob("*stage*")
    whole = file.read_bytes()
    if damage == "unnamed":
        file.rename(f"{file}.new")
    else:
        flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
        file.write_bytes(
            {"none": whole, "cut": whole[:-1], "flipped": flipped, "empty": b""}[damage]
        )
    (tmp_path / "flag").unlink()
    assert data.collect(checkpoint=tmp_path / "kept") == sorted((x % 7, x) for x in range(20_000))
    assert stages()[0].startswith("checkpoint" if damage == "none" else "range")
    assert not list((tmp_path / "kept").iterdir())


SCRIPT = """
import dataclasses, os, sys, prolog_mr
@dataclasses.dataclass(frozen=True)
class Word:
    text: str
def parse(line):
    open("calls", "a").write("a")
    return len(line), Word(line * 2)
def shout(group):
    if sys.argv[1] == "crash":
        os._exit(9)
    return [word.text for word in group[1] if type(word).__name__ == "Word"]
data = prolog_mr.dataset(["b", "字", "cd"]).map(parse).group_by_key().map(shout)
print(data.collect(checkpoint="kept"))
"""


def test_python_values_outlive_a_crash_but_not_an_edit(tmp_path):
    def printed(script, how):
        (tmp_path / "job.py").write_text(script, encoding="utf-8")
        (tmp_path / "calls").write_text("")
        done = run([sys.executable, "job.py", how], cwd=tmp_path)
        return done.stdout.strip(), (tmp_path / "calls").read_text()

    assert printed(SCRIPT, "crash") == ("", "aaa")
    assert printed(SCRIPT, "finish") == ("[['bb', '字字'], ['cdcd']]", "")
    assert printed(SCRIPT, "crash") == ("", "aaa")
    assert printed(SCRIPT.replace("* 2", "* 1"), "finish") == ("[['b', '字'], ['cd']]", "aaa")


def test_a_loop_keeps_only_its_latest_round(tmp_path):
    kept = tmp_path / "kept"

    def step(x):
        assert len(list(kept.glob("*stage*"))) <= 1
        return x + 1

    rounds = dataset([2, 1]).iterate(5, Steps().map(step).sort())
    assert rounds.collect(checkpoint=kept) == [6, 7]


def test_a_stream_refuses_it(tmp_path):
    with pytest.raises(Exception, match="cannot serve a stream"):
        next(dataset([1]).stream(checkpoint=tmp_path))
