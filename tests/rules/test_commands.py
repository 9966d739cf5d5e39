"""docs/tutorial-rules.md has the usual commands, and test_manual.py runs them."""

import json

import pytest

from prolog_mr.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [f"{n},{['007', '12', '3'][n % 3]},{n % 3 == 1},{n % 3 == 1}\n" for n in range(45)]
    (tmp_path / "zips.csv").write_text("id,zip,leak,far\n" + "".join(rows))
    monkeypatch.setattr("prolog_mr.cli.learn_tables.start", lambda _: None)
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_new_codes_stay_text_and_an_ignored_column_may_be_absent(command, tmp_path):
    _, report, _ = command("learn zips.csv --target far --ignore leak --folds 2 --json -o model")
    assert json.loads(report)["accuracy"] == {"training": 1, "test": 1}
    (tmp_path / "new.csv").write_text("zip,id\n12,90\n3,91\n")
    _, table, _ = command("predict model new.csv")
    assert [line.split(",")[:2] for line in table.split()] == [
        ["id", "far"],
        ["90", "true"],
        ["91", "false"],
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn zips.csv", "--target"),
        ("learn zips.csv --target near", "no column 'near'"),
        ("learn zips.csv --target far --grid noise=1,2", "--grid cannot be used"),
        ("learn zips.csv --target far --set nodez=1", "'nodez' is not a setting"),
        ("learn zips.csv --target far --table item=none.csv", "none.csv"),
        ("predict zips.csv zips.csv", "zips.csv is not a model"),
    ],
)
def test_refusals(command, line, message):
    status, printed, errors = command(line)
    assert (status, printed) == (1, "")
    assert message in errors
