"""Bad input gets an error that names the table and the column."""

import pandas as pd
import pytest

from prolog_mr import PrologError
from prolog_mr.ilp import RuleClassifier


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"links": [("id", "item.ordre")]}, "table 'item' has no column 'ordre'"),
        ({"links": [("id", "items.order")]}, "no table 'items'"),
        ({"links": [("key", "item.order")]}, "X has no column 'key'"),
        (
            {"links": [("id", "item.kind")]},
            "'id' of X has numbers.*'kind' of table 'item' has text",
        ),
        ({"links": ("id", "item.order")}, "a list of pairs"),
        ({"links": [("id", "distance")]}, "joins X to itself"),
        ({"links": None}, "No chain of links leads from X to the table 'item'"),
        ({"clause_length": 3}, "'clause_length' is not a setting"),
        ({"max_rules": 0}, "max_rules is a whole number of at least 1"),
    ],
)
def test_arguments(orders, given, message):
    X, y, items = orders
    model = RuleClassifier(tables={"item": items}, links=[("id", "item.order")])
    with pytest.raises(ValueError, match=message):
        model.set_params(**given).fit(X, y)


def test_training_rows(orders):
    X, y, _ = orders
    for rows, labels, message in [
        (X, y.replace("yes", "no"), "'late' has only one class, 'no'"),
        (X, y.where(y == "no"), "'late' is missing"),
        (X, X["distance"] / 7, "'distance' is continuous"),
        (X, y[1:], "400 rows, but there are 399 labels"),
        (X, "late", "X has no column 'late'"),
        (X.assign(tags=[[1]] * len(X)), y, "column 'tags' of X"),
        (X.assign(mixed=[1, "a"] * 200), y, "X: Column 'mixed'"),
    ]:
        with pytest.raises(ValueError, match=message):
            RuleClassifier().fit(rows, labels)


def test_columns_that_changed_since_fit(fitted, orders):
    X, y, items = orders
    for rows, tables, message in [
        (X.drop(columns="region"), None, "X lacks the column 'region'"),
        (X.assign(extra=1), None, "X has a new column 'extra'"),
        (X.astype({"distance": str}), None, "'distance' of X has text, but it had numbers"),
        (X, {"item": items.drop(columns="kind")}, "table 'item' lacks the column 'kind'"),
        (X, {"items": items}, "no table 'items' in fit"),
    ]:
        with pytest.raises(ValueError, match=message):
            fitted.predict(rows, tables)
    assert (fitted.predict(X[X.columns[::-1]].assign(late=y)) == fitted.predict(X)).all()


def test_new_rows_without_their_related_rows_get_a_warning(fitted, orders):
    with pytest.warns(UserWarning, match="No key in column 'id' of X is in table 'item'"):
        fitted.predict(orders[0].assign(id=-1))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("far(_).", "has no mode"),
        (":- modeb(1, far(+order)). far(_).", "'far' must have one input"),
        (":- modeb(1, region(+row)). region(_).", "has the name of a table or of a column"),
        (":- modeb(1, far(+row, -km)). far(_, _).", "far gave _.*not of the type"),
    ],
)
def test_background(orders, tmp_path, program, message):
    (tmp_path / "extra.pl").write_text(program)
    with pytest.raises((ValueError, PrologError), match=message):
        RuleClassifier(background=tmp_path / "extra.pl").fit(*orders[:2])


def test_labels_of_two_types():
    with pytest.raises(ValueError, match="y has labels of more than one type"):
        RuleClassifier().fit([[1], [2]], pd.Series([1, "a"]))
