"""Keyed jobs across processes: where things run, memory, and what a kill leaves behind."""

import os
import subprocess
import sys

import pytest

import prolog_mr
from tests.conftest import run

START = "init_interface([processes(3), workers(1)])"


def test_reducers_run_on_the_ranks_that_are_named(swipl):
    program = f"""
    pair(N, N-N).
    where(_, Rank) :- map_reduce_rank(Rank).
    own(Key, _, Key).
    main :- {START},
        map_reduce_by_key(pair, where, range(0, 3), Pairs, [reducers([2, 1]), partitioner(own)]),
        print(Pairs).
    """
    assert swipl(program) == "[0-2,1-1,2-2,3-1]"


def test_dict_keys_meet_although_processes_order_their_fields_differently(swipl):
    program = f"""
    names(Rank, Names) :-
        findall(F, (between(1, 9, N), M is abs(Rank * 10 - N), atom_concat(field, M, F)), Names).
    pair(N, key(Dict)-1) :-
        sleep(0.001), Last is N mod 20,
        findall(F-V, (between(1, 9, I), atom_concat(field, I, F), V is Last * I mod 23), Fields),
        dict_pairs(Dict, tag, Fields).
    main :- {START},
        send_script(default, (map_reduce_rank(R), M is R mod 2, names(M, Ns), assertz(kept(Ns)))),
        map_reduce_by_key(pair, sum_list, range(1, 200), Pairs, [threshold(1)]),
        pairs_keys_values(Pairs, Keys, Counts),
        forall(member(key(Key), Keys), is_dict(Key)),
        print(Counts).
    """
    assert swipl(program) == str([10] * 20).replace(" ", "")


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_lost_process_costs_no_pair_and_no_file(swipl, tmp_path, phase, monkeypatch):
    (tmp_path / "spill").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "spill"))
    program = f"""
    :- use_module(library(process)).
    die_once(Phase, Count) :-
        ( nb_current(Phase, Calls) -> true ; Calls = 0 ),
        Next is Calls + 1, nb_setval(Phase, Next),
        (   Phase == {phase}, Calls =:= Count, map_reduce_rank(1), \\+ exists_file(died)
        ->  open(died, write, Out), close(Out),
            current_prolog_flag(pid, Pid), process_kill(Pid, kill)
        ;   true
        ).
    pair(N, Key-N) :- die_once(map, 300), (N mod 50 =:= 0 -> sleep(0.002) ; true), Key is N mod 30.
    values(Values, Values) :- die_once(reduce, 2).
    main :- {START},
        map_reduce_by_key(pair, values, range(1, 6000), Files,
                          [threshold(10), memory_limit(1), output(out)]),
        map_reduce(=, msort, terms(Files), Pairs),
        findall(K-Ns,
                (between(0, 29, K), findall(N, (between(1, 6000, N), N mod 30 =:= K), Ns)),
                Pairs).
    """
    swipl(program)
    assert (tmp_path / "died").exists()
    assert os.listdir(tmp_path / "spill") == []
    assert sorted(os.listdir(tmp_path / "out")) == [f"part-0000{n}.pl" for n in range(3)]


def test_spill_files_are_private_and_have_no_name(tmp_path):
    script = tmp_path / "main.pl"
    script.write_text("""
    :- use_module(library(prolog_mr)).
    pair(N, N-N) :- ( N =:= 5000 -> writeln(user_output, spilled), flush_output(user_output),
                      sleep(60) ; true ).
    main :- init_interface([workers(1)]),
        map_reduce_by_key(pair, =, range(1, 5000), _, [threshold(100), memory_limit(1)]).
    """)
    spill = tmp_path / "spill"
    spill.mkdir()
    command = ["swipl", "-g", "main", "-t", "halt", script]
    environment = {**os.environ, "TMPDIR": str(spill)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            assert process.stdout.readline() == b"spilled\n"
            handles = [entry.path for entry in os.scandir(f"/proc/{process.pid}/fd")]
            files = [os.stat(fd) for fd in handles if os.readlink(fd).startswith(str(spill))]
        finally:
            process.kill()
    assert {(file.st_nlink, file.st_mode & 0o777) for file in files} == {(0, 0o600)}
    assert all(file.st_size > 10_000 for file in files)


PEAK = """
peak(Kilobytes) :-
    read_file_to_string('/proc/self/status', Status, []),
    split_string(Status, "\\n:", " \\tkB", Words),
    nextto("VmHWM", Text, Words), !,
    number_string(Kilobytes, Text).
"""


def test_grouping_ten_times_the_memory_limit(swipl):
    program = f"""{PEAK}
    record(Padding, N, Key-(N-Padding)) :- Key is N mod 1000.
    count(Values, Count) :- msort(Values, Values), length(Values, Count).
    main :- init_interface([workers(2)]),
        format(string(Padding), "~*c", [4000, 0'x]),
        map_reduce_by_key(record(Padding), count, range(1, 40000), Pairs, [memory_limit('16MB')]),
        findall(Key-40, between(0, 999, Key), Pairs),
        peak(Peak), print(Peak).
    """
    assert int(swipl(program)) < 120_000  # The values alone take 160 MB.


@pytest.mark.slow
def test_the_text_of_atoms_counts_towards_the_memory_limit(swipl):
    program = f"""{PEAK}
    record(Text, N, Key-f(Text)) :- Key is N mod 1000.
    count(Values, Count) :- length(Values, Count).
    main :- init_interface([workers(1)]),
        format(atom(Text), "~*c", [20000, 0'x]),
        map_reduce_by_key(record(Text), count, range(1, 8000), Pairs, [memory_limit('16MB')]),
        findall(Key-8, between(0, 999, Key), Pairs),
        peak(Peak), print(Peak).
    """
    assert int(swipl(program)) < 120_000  # In batches the values take 160 MB.


def test_a_slow_reducer_holds_mappers_back(swipl):
    """The reducer on rank 2 sleeps until rank 1, which has 50 MB to emit, has stopped mapping."""
    program = f"""
    record(Padding, _, key-Padding) :-
        ( map_reduce_rank(1) -> true ; sleep(0.2), fail ),
        between(1, 100, _),
        open(emitted, append, Out), put_char(Out, x), close(Out).
    first([Value|_], Value) :-
        (   map_reduce_rank(2), \\+ exists_file(seen)
        ->  once(( repeat, size_file(emitted, Count), sleep(0.5), size_file(emitted, Count) )),
            copy_file(emitted, seen)
        ;   true
        ).
    main :- {START},
        create_communicator(c, [1-1, 2-1]),
        format(string(Padding), "~*c", [500000, 0'x]),
        map_reduce_by_key(record(Padding), first, [1, 2], [key-Padding],
                          [communicator(c), reducers([2]), partial(true), threshold(1)]),
        size_file(seen, Count), print(Count).
    """
    assert int(swipl(program)) < 50


def test_a_checkpoint_saves_the_map(swipl, tmp_path):
    program = """
    pair(N, Key-N) :-
        sleep(0.002), Key is N mod 3,
        ( exists_file(resumed) -> open(mapped, append, Out), put_char(Out, x), close(Out) ; true ).
    total(Values, Total) :- ( exists_file(resumed) -> sum_list(Values, Total) ; throw(stop) ).
    main :- catch(map_reduce_by_key(pair, total, range(1, 90), Pairs, [checkpoint(saved)]),
                  stop, Pairs = stopped),
        print(Pairs).
    """
    assert swipl(program) == "stopped"
    (tmp_path / "resumed").touch()
    assert swipl(program) == "[0-1395,1-1335,2-1365]"
    assert not (tmp_path / "mapped").exists()
    assert os.listdir(tmp_path / "saved") == []


def test_python_goals_options_and_sources(tmp_path):
    table = tmp_path / "sales.csv"
    table.write_text('Sales\ncity;amount\nOslo;2\n"Rome\nEUR";1.5\nOslo;3\n', encoding="utf-8")
    rows = prolog_mr.csv(table, header=True, separator=";", skip_lines=1)
    (tmp_path / "a.jsonl").write_text('{"tags": ["x", "y"]}\n{"tags": ["x"]}\n')
    with prolog_mr.Communicator() as c:
        totals = c.map_reduce_by_key("[row(K, V), K-V] >> true", "sum_list", rows)
        assert totals == {"Oslo": 5, "Rome\nEUR": 1.5}

        def tags(record):
            return [(tag, 1) for tag in record["tags"]]

        records = prolog_mr.jsonl([tmp_path / "*.jsonl"])
        options = {"reducers": 2, "partitioner": lambda key: int(key == "y"), "memory_limit": "9MB"}
        files = c.map_reduce_by_key(tags, sum, records, output=tmp_path / "out", **options)
        assert [c.map("=", prolog_mr.terms(file)) for file in files] == [[("x", 2)], [("y", 1)]]
        assert c.map(len, prolog_mr.lines(table)) == [5, 11, 6, 5, 8, 6]
        with pytest.raises(prolog_mr.PrologError, match=r"sales\.csv:2.*\n?.*match_arity"):
            c.map("=", prolog_mr.csv(table, separator=";"))


def test_new_atoms_stay_themselves_while_atoms_are_collected():
    """On one core the collector interrupts the worker in the middle of a map."""
    program = """
import os, prolog_mr
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
prolog_mr.send_script("set_prolog_flag(agc_margin, 200)")
def pairs(n):
    return [(f"k{n}_{i}", f"v{n}_{i}" if i % 2 else (f"v{n}_{i}", 0)) for i in range(40)]
for start in range(0, 12000, 3000):
    items = range(start, start + 3000)
    expected = {key: [value] for n in items for key, value in pairs(n)}
    assert prolog_mr.map_reduce_by_key(pairs, "=", items) == expected
"""
    done = run([sys.executable, "-c", program])
    assert done.returncode == 0, done.stderr[-500:]
