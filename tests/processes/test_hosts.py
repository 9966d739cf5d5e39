import time

import pytest

from tests.conftest import MPIEXEC, run, swipl_command
from tests.processes.hosts import network
from tests.processes.support import PRELUDE, Session, wait_until

HOSTS = ["ash", "elm", "oak"]
PROGRAM = """
host(Name) :- read_file_to_string('/proc/sys/kernel/hostname', Text, []),
    split_string(Text, "", "\\n", [String]), atom_string(Name, String).
visit(Item, Name-Length) :- sleep(0.005), host(Name), string_length(Item, Length).
tour(Hosts-Total) :- format(string(Item), '~*c', [20000, 0'x]), length(Items, 200),
    maplist(=(Item), Items), map_reduce_maplist(visit, Items, Pairs),
    pairs_keys_values(Pairs, Names, Lengths), sum_list(Lengths, Total),
    host(Home), sort(Names, All), subtract(All, [Home], Hosts).
slow(X, X) :- sleep(0.01).
"""


@pytest.fixture
def net(tmp_path):
    with network(tmp_path, HOSTS) as made:
        yield made


def session(net, tmp_path, main):
    start = f"main :- init_interface([hosts({HOSTS}), workers(1)]), {main}."
    return Session(tmp_path, PROGRAM + start, prefix=net.enter, env=net.environment())


def test_a_job_crosses_the_links_and_a_missing_file_is_sent(net, tmp_path):
    (net.hidden / "data.pl").write_text("secret(42).")
    main = """tour(Tour), say(Tour), create_communicator(c, [1-1, 2-1, 3-1], 'hidden/data'),
        map_reduce([_, S]>>secret(S), sum_list, range(1, 30), Sum, [communicator(c)]), say(Sum)"""
    with session(net, tmp_path, main) as program:
        program.expect("[ash,elm,oak]-4000000")
        program.expect("1260")
        assert program.finish() == 0
    assert all(net.received(host) > 500_000 for host in HOSTS)
    assert wait_until(lambda: not any(map(net.pids, HOSTS)))


def test_an_input_file_that_differs_on_another_host_is_refused(net, tmp_path):
    (net.hidden / "input.txt").write_text("ours\n")
    (tmp_path / "common.txt").write_text("same\n")
    main = """create_communicator(c, [1-1]), Options = [communicator(c)],
        map_reduce_maplist(=, lines('common.txt'), Lines, Options), say(Lines),
        send_script(c, ( open('hidden/input.txt', write, Out), writeln(Out, mine), close(Out) )),
        catch(map_reduce_maplist(=, lines('hidden/input.txt'), _, Options),
              error(file_differs(_), _), say(refused))"""
    with session(net, tmp_path, main) as program:
        program.expect('["same"]')
        program.expect("refused")


def test_plain_mpiexec_over_hosts(net, tmp_path):
    script = tmp_path / "main.pl"
    script.write_text(PRELUDE + PROGRAM + "main :- init_interface([workers(1)]), tour(T), say(T).")
    placement = ["--host", ",".join(["localhost", *HOSTS]), "-n", "4"]
    command = [*net.enter, *MPIEXEC, *net.launcher_options(), *placement, *swipl_command(script)]
    done = run(command, env=net.environment())
    assert done.stdout == "[ash,elm,oak]-4000000\n", done.stderr
    assert all(net.received(host) > 500_000 for host in HOSTS)


def test_a_cut_link_costs_time_only(net, tmp_path):
    main = """tour(_), say(up), map_reduce(slow, sum_list, range(1, 800), Sum), say(Sum),
        tour(Tour), say(Tour)"""
    with session(net, tmp_path, main) as program:
        program.expect("up")
        time.sleep(0.3)
        net.cut("elm")
        program.expect("320400")
        program.expect("[ash,oak]-4000000")
        assert wait_until(lambda: not net.pids("elm"), 30)


def test_a_host_that_cannot_be_reached_is_an_error(net, tmp_path):
    net.cut("oak")
    with session(net, tmp_path, "say(up)") as program:
        assert program.finish() != 0
        assert "oak" in program.errors.read_text()


def test_a_host_name_is_never_an_option(swipl):
    program = """main :- catch(init_interface([hosts(['-oProxyCommand=x'])]),
        error(cannot_start_processes(Why), _), write(Why))."""
    assert "not a host name" in swipl(program)
