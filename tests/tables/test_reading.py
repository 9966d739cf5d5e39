import csv
import gzip
import json
import math
import random
import subprocess
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import prolog_mr
from prolog_mr import PrologError, table


def rows(source):
    return [row.args for row in prolog_mr.map("=", source)]


def written(source):
    return prolog_mr.map("[R, T]>>term_string(R, T, [module(system)])", source)


def same(found, expected):
    """`==` would take 1 for 1.0 and for True."""
    assert repr(found) == repr(expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1|-20|", [1, -20, None]),
        ("1|2.5|NA|1e-05", [1.0, 2.5, None, 1e-05]),
        ("10001|02134", ["10001", "02134"]),
        ("1|+47", ["1", "+47"]),
        ("1|1e5", ["1", "1e5"]),
        ("999.5|1e3|NA", [999.5, 1000.0, None]),
        ("1|123456789012345678901234567890", [1, 123456789012345678901234567890]),
        ("0.5|12345678901234567", ["0.5", "12345678901234567"]),
        ("1.5|inf|1.7e308", [1.5, math.inf, 1.7e308]),
        ("NA|DE|", ["NA", "DE", None]),
        ("NA|NA", ["NA", "NA"]),
        ('""|東京🙂', ["", "東京🙂"]),
        ("true|FALSE|", [True, False, None]),
        ("2024-02-29|", [date(2024, 2, 29), None]),
        ("2024-02-29|2024-02-30", ["2024-02-29", "2024-02-30"]),
        ("01/02/2024|13/02/2024", ["01/02/2024", "13/02/2024"]),
        ("2024-01-02 03:04|9999-12-31", [datetime(2024, 1, 2, 3, 4), datetime(9999, 12, 31)]),
        ("03:04:05.25|", [time(3, 4, 5, 250000), None]),
        ("1\u00a0234,50|20,25|3", [1234.5, 20.25, 3.0]),
    ],
)
def test_a_column_has_one_type(put, cells, expected):
    text = "".join(f"{n};{cell}\r\n" for n, cell in enumerate(cells.split("|")))
    same([row[1] for row in rows(table(put("a.csv", "n;x\r\n" + text)))], expected)


def test_the_type_comes_from_every_row_of_every_file(put):
    put("d/a.csv", "zip,n\n" + "10001,1\n" * 60000)
    found = rows(table(put("d/b.csv", "zip,n\n02134,2.5\n").parent))
    same([found[0], found[-1], len(found)], [("10001", 1.0), ("02134", 2.5), 60001])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,b\n" + "1,2\n" * 300 + "1,2,3\n", {}, r"a.csv:302:.*3 field.*\n.*match_arity"),
        ("a;b\n1;2\n3;4\n5\n", {}, r"a.csv:4:.*1 field"),
        ('a,b\n1,2\n3,"4\n5,6\n', {}, r"a.csv:3:.*never closed"),
        ("a,b\n,kg\n1,2\n3,4\n", {}, r"a.csv:2: 'kg' .*skip_lines"),
        ("a,b\n1,2\n3,#DIV/0!\n", {}, r"a.csv:3: '#DIV/0!' .*nulls"),
        ("a,b\n1,2\n3,?\n", {}, r"a.csv:3: '\?' in column 2 .*nulls"),
        ('a,b\n1,2\n3,"1,234"\n', {}, r"a.csv:3: '1,234' .*decimal"),
        ("a;b\n1;2\n3;1.234\n", {}, r"a.csv:3: '1.234' .*decimal"),
        ("a;b\n1;2\n3;12\u00a0000\n", {}, r"a.csv:3: '12.*000' .*decimal"),
        ("a,b\n1,2\n3,x\n", {"types": {"b": int}}, r"a.csv:3: 'x' .*integer"),
        ("a,b\n1,30/02/2024\n", {"types": {"b": (date, "%d/%m/%Y")}}, r"a.csv:2: '30/02"),
        ("a,b\n1,2\n", {"columns": ["c"]}, r"no column 'c'.*\['a', 'b'\]"),
        ("a,a\n1,2\n", {"columns": ["a"]}, r"more than one column 'a'"),
        (b"a,b\n1,caf\xe9\n", {}, r"a.csv:2:.*encoding\(cp1252\)"),
        (b"PK\x03\x04\x14\x00", {}, r"a.csv: This is a spreadsheet"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-6], {}, r"a.csv: This gzip file is damaged"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_doubt_is_an_error(put, text, options, message):
    with pytest.raises(PrologError, match=message):
        rows(table(put("a.csv", text), **options))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("Sales\n\nname;cost\nÉ;1,5\n;\nЯ;2,25\n", {}, [("É", 1.5), ("Я", 2.25)]),
        ("id;name;sum\n1;A;20,25\n2;B;3,5\n", {}, [(1, "A", 20.25), (2, "B", 3.5)]),
        ("a\tb\r1\té\r".encode("utf-16"), {}, [(1, "é")]),
        (b"a,b\n1,\x80\xe9\n", {"encoding": "cp1252"}, [(1, "€é")]),
        (gzip.compress(b"\xef\xbb\xbfa,b\n1,2", mtime=0), {"columns": ["a"]}, [(1,)]),
        ("a,b\n1,\n,2\n,\n", {"columns": ["b", 1, "b"]}, [(None, 1, None), (2, None, 2)]),
        ("a,b\n1,\n,2\n,\n", {"columns": ["b"]}, [(None,), (2,)]),
        ("a,b\n1,?\n2,3\n", {"nulls": ["?"], "types": {"a": str}}, [("1", None), ("2", 3)]),
        ('a,b\n1,"1,234"\n', {"decimal": "."}, [(1, 1234.0)]),
        ("a;b\n1;1.234\n", {"decimal": ","}, [(1, 1234.0)]),
        ("a\n01/02/2024\n", {"types": {"a": (date, "%m/%d/%Y")}}, [(date(2024, 1, 2),)]),
        ("a,b\n1\n2,x\n", {"match_arity": False}, [(1, None), (2, "x")]),
        ('"a""; --",b\n1,2\n', {"columns": ['a"; --']}, [(1,)]),
        ("a, b, c\n1, , x\n2, y, \n", {}, [(1, None, "x"), (2, "y", None)]),
        ("a,b\n", {}, []),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_files_as_people_save_them(put, text, options, expected):
    same(rows(table(put("a.csv", text), **options)), expected)


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_python_wrote_is_read_by_several_processes(tmp_path, quoting):
    draw = random.Random(quoting)
    expected = [
        (n, "x" + "".join(draw.choices('a,;"\n\r 東🙂', k=draw.randrange(40))))
        for n in range(30000)
    ]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows([("n", "text"), *expected])
    with prolog_mr.init(processes=2), prolog_mr.Communicator(resources={0: 1, 1: 1}) as both:
        assert [row.args for row in both.map("=", table(tmp_path / "a.csv"))] == expected


def test_parquet_values_reach_rules_as_terms_and_come_back_as_they_were(tmp_path):
    values = (
        date(2024, 1, 2),
        datetime(2024, 1, 2, 3, 4, 5, 500000),
        Decimal("2.50"),
        [1, None],
        None,
        True,
        "東京",
    )
    columns = {f"c{n}": [value] * 5 for n, value in enumerate(values)}
    pq.write_table(pa.table(columns), tmp_path / "a", row_group_size=2)
    same(rows(table(tmp_path / "a")), [values] * 5)
    assert set(written(table(tmp_path / "a"))) == {
        "row(date(2024,1,2),date(2024,1,2,3,4,11r2,0,-,-),5r2,[1,@(none)],@(none),@(true),東京)"
    }
    with pytest.raises(PrologError, match=r"Parquet file. Read it with table"):
        rows(prolog_mr.csv(tmp_path / "a"))


def test_an_instant_is_in_utc(put):
    source = table(put("a.csv", "at\n2024-01-02T03:00:00+02:00\n"))
    assert rows(source) == [(datetime(2024, 1, 2, 1, tzinfo=UTC),)]
    assert written(source) == ["row(date(2024,1,2,1,0,0,0,'UTC',-))"]


def test_a_partitioned_folder(tmp_path, put):
    root = tmp_path / "rate=5" / "sales"
    sales = pa.table({"n": [1, 2, 3], "city": ["a/b", "東", None], "year": [2023, 2024, 2024]})
    pq.write_to_dataset(sales, root, partition_cols=["year", "city"])
    put("rate=5/sales/_SUCCESS", "")
    put("rate=5/sales/_committed_1", "{}")
    assert set(rows(table(root))) == {(1, 2023, "a/b"), (2, 2024, "東"), (3, 2024, None)}
    assert rows(table(root / "*/*/*.parquet", columns=["year"])) == [(2023,), (2024,), (2024,)]
    assert rows(table(next(root.glob("year=2023/*/*")))) == [(1,)]


def test_parquet_files_are_matched_by_name(tmp_path):
    pq.write_table(pa.table({"a": [1], "b": ["x"]}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"c": [True], "a": [2.5]}), tmp_path / "2.parquet")
    same(rows(table(tmp_path / "*.parquet")), [(1.0, "x", None), (2.5, None, True)])
    pq.write_table(pa.table({"b": pa.array(["y"], pa.string_view())}), tmp_path / "3.parquet")
    assert rows(table(tmp_path / "*.parquet", columns=["b"])) == [("x",), (None,), ("y",)]
    pq.write_table(pa.table([[1], [2]], names=["a", "a"]), tmp_path / "3.parquet")
    with pytest.raises(PrologError, match=r"3\.parquet: Column names repeat"):
        rows(table(tmp_path / "*.parquet"))
    pq.write_table(pa.table({"a": ["y"]}), tmp_path / "3.parquet")
    with pytest.raises(PrologError, match=r"3\.parquet: .*a has incompatible types"):
        rows(table(tmp_path / "*.parquet"))


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_objects_are_rows(put, name):
    records = [{"n": n, "tags": ["東🙂"]} for n in range(9000)] + [{"late": "x", "n": 0.5}]
    text = (
        json.dumps(records, indent=1) if name == "a.json" else "\n".join(map(json.dumps, records))
    )
    found = rows(table(put(name, text)))
    same([found[1], found[-1], len(found)], [(1.0, ["東🙂"], None), (0.5, None, "x"), 9001])


def test_nested_json_keeps_its_values(put):
    records = [
        {"a": [[1, None], [], None], "b": {"x": "", "y": [False, None]}, "c": -0.0, "d": {}},
        {"a": None, "b": None, "c": None, "d": None},
        {"a": [], "b": {"x": None, "y": [True] * 9}, "c": math.inf, "d": {}},
    ]
    found = rows(table(put("a.json", json.dumps(records))))
    same(found, [tuple(record.values()) for record in records])


@pytest.mark.parametrize("cell", ["[1.5, true]", '[{"b": 1.5}, {"b": true}]', f"[0.5, {2**60}]"])
def test_a_nested_value_is_not_bent_to_fit(put, cell):
    with pytest.raises(PrologError, match=r"a.jsonl:1: Column 'a' has no one type"):
        rows(table(put("a.jsonl", f'{{"a": {cell}}}')))


def test_nested_json_may_show_its_shape_late(put):
    early = {"a": None, "b": [], "c": {}, "d": {"y": 1, "x": [None]}}
    late = {"d": {"x": ["é"], "z": True, "y": 0.5}, "c": {"x": 1}, "b": [{"x": 1}], "a": {"x": [1]}}
    lines = [json.dumps(early)] * 3000 + [json.dumps(late)] * 3000
    found = rows(table(put("a.jsonl", "\n".join(lines))))
    same(found[0], (None, [], {"x": None}, {"y": 1.0, "x": [None], "z": None}))
    assert found[-1] == tuple(late[key] for key in early)


def test_json_of_no_one_type(put):
    path = put("a.json", '[{"a": 1, "b": 1}, {"a": "x", "b": 2}]')
    with pytest.raises(PrologError, match=r"Row 2: Column 'a' has no one type, from 'x' on"):
        rows(table(path))
    assert rows(table(path, nulls=["x"])) == [(1, 1), (None, 2)]
    with pytest.raises(PrologError, match=r"a.jsonl:40001: Column 'a' has no one type"):
        rows(table(put("a.jsonl", '{"a": 1}\n\n' * 20000 + '{"a": true}')))
    assert rows(table(path, columns=["b"])) == [(1,), (2,)]
    assert rows(table(path, types={"a": "text"})) == [("1", 1), ("x", 2)]
    with pytest.raises(PrologError, match=r"b.json:2: "):
        rows(table(put("b.json", '[{"a": 1},\n{"a": 2}')))


def test_json_lines_are_what_python_reads(put):
    draw = random.Random(1)

    def value(depth):
        match draw.randrange(3 if depth < 3 else 1):
            case 0:
                return draw.choice([None, True, 0, -1.5, 10**30, math.inf, "", "null", "東\0🙂"])
            case 1:
                return [value(depth + 1) for _ in range(draw.randrange(3))]
        return {
            key: value(depth + 1) for key in draw.sample(["a", "1", "", "é"], draw.randrange(4))
        }

    expected = [value(0) for _ in range(5000)]
    path = put("a.jsonl", "\r\n\r\n".join(map(json.dumps, expected)))
    same(prolog_mr.map("=", prolog_mr.jsonl(path)), expected)


def test_python_starts_only_for_a_table(put):
    path = put("a.csv", "day,n\n2024-01-02,1\n2023-12-31,\n")
    goal = f"""
        use_module(library(prolog_mr)),
        map_reduce(string_length, sum_list, lines('{path}'), _),
        \\+ recorded('$prolog_mr_companion', _),
        load_table(seen, '{path}'),
        forall((seen(D, N), D @< date(2024, 1, 1)), print(N))"""
    done = subprocess.run(["swipl", "-g", goal, "-t", "halt"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("@(none)", "")


def test_reading_does_not_import_pandas(put, tmp_path):
    put("k=1/a.csv", 'n,x,at,t,s\n1,2.5,2024-01-02 03:04,03:04:05,"a"\n,, ,,\n,NA,,,\n')
    put("a.jsonl", '{"a": 1, "b": [{"c": "x", "d": true, "e": 0.5}]}')
    pq.write_table(pa.table({"n": [1.5], "day": [date(2024, 1, 2)]}), tmp_path / "a.parquet")
    program = """if True:
        import sys
        from prolog_mr import csv, jsonl, map, table
        sources = table("*/a.csv"), csv("k=1", header=True), table("a.parquet"), jsonl("a.jsonl")
        sources += table("a.jsonl"), table("a.jsonl", types={"a": str})
        print([len(map("=", source)) for source in sources], "pandas" in sys.modules)"""
    said = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert said == "[2, 2, 1, 1, 1, 1] False\n"
