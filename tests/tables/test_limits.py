import gzip
import resource
import subprocess
import sys

import pytest

import prolog_mr
from prolog_mr import PrologError, dataset, jsonl, lines, table, terms

CAPPED = """
import resource, sys
import prolog_mr
import pyarrow

prolog_mr.init(workers=2)
prolog_mr.map("succ", range(9))
pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # Its own reserves gigabytes ahead.
used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + int(sys.argv[1]) * 2**20,) * 2)
for reader, path in zip(sys.argv[2::2], sys.argv[3::2]):
    try:
        print(prolog_mr.map_reduce("[_, 1]>>true", "sum_list", getattr(prolog_mr, reader)(path)))
    except prolog_mr.PrologError as error:
        print(str(error).splitlines()[0])
"""


def capped(folder, megabytes, *arguments):
    command = [sys.executable, "-c", CAPPED, str(megabytes), *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=500)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.skipif(sys.platform != "linux", reason="reads its size from /proc")
@pytest.mark.parametrize("packed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_line_past_the_limit_is_refused_under_a_memory_cap(tmp_path, packed):
    with gzip.open(tmp_path / "a", "wb", 1) if packed else open(tmp_path / "a", "wb") as file:
        file.writelines([b'1\n2\n"', *[b"x" * 10**6] * 200, b'"\n'])
    readers = "lines", "terms", "jsonl", "table"
    said = capped(tmp_path, 600, *[word for reader in readers for word in (reader, "a")])
    (tmp_path / "a").unlink()
    assert said == [f"{tmp_path}/a:3: This line is longer than the limit of 64 MB."] * 4


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.skipif(sys.platform != "linux", reason="reads its size from /proc")
def test_a_file_larger_than_the_memory_cap_streams(tmp_path):
    with open(tmp_path / "a.jsonl", "wb") as file:
        file.writelines([b'{"n": 1, "text": "%s"}\n' % (b"x" * 980) * 1000] * 400)
    with open(tmp_path / "a.csv", "wb") as file:
        file.writelines([b"n,text\n", *[b"1,%s\n" % (b"x" * 997) * 1000] * 400])
    sources = "table", "a.csv", "table", "a.jsonl", "jsonl", "a.jsonl", "lines", "a.jsonl"
    assert capped(tmp_path, 300, *sources) == ["400000"] * 4


@pytest.mark.parametrize(
    ("reader", "name", "levels"),
    [
        (jsonl, "a", 256),
        (table, "a.jsonl", 256),
        (table, "a.json", 256),
        (terms, "a", 10_000),
    ],
)
def test_nesting_has_a_limit(put, reader, name, levels):
    def read(depth):
        end = ".\n" if reader is terms else "\n"
        text = "{}" + end + '{"a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}" + end
        return prolog_mr.map("[_, ok]>>true", reader(put(name, text)))

    assert read(levels) == ["ok", "ok"]
    for depth in (levels + 1 + 500 * (reader is terms), 1_000_000):
        with pytest.raises(PrologError, match=rf":2: .* nested more than {levels:,} levels"):
            read(depth)


def test_what_can_be_saved_can_be_read_back(tmp_path):
    nested = "[N, T]>>(length(L, N), foldl([_, In, f(In)]>>true, L, x, T))"
    dataset([10_000]).map(nested).save(tmp_path, history=False)
    with pytest.raises(PrologError, match="nested more than 10,000 levels"):
        dataset([100_000]).map(nested).save(tmp_path, history=False)
    assert prolog_mr.map("term_size", terms(tmp_path)) == [20_000]


def test_thousands_of_files_given_and_open(tmp_path, put):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1400, limits[1]))
    paths = [put(f"{n}.csv", f"n\n{n}\n") for n in range(1500)]
    held = [path.open() for path in paths[:1200]]
    try:
        assert prolog_mr.map("arg(1)", table(paths)) == list(range(1500))
        assert len(prolog_mr.map("=", lines(tmp_path))) == 3000
    finally:
        for file in held:
            file.close()
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("end", [" ", " % sad", "\t% 5%"])
def test_brackets_in_quotes_do_not_add_up_over_terms(put, end):
    path = put("a.pl", f"mood(':( :( :(').{end}\n" * 4000)
    assert prolog_mr.map_reduce("=", "length", prolog_mr.terms(path)) == 4000
