"""What is learned from tables of many shapes."""

import datetime
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from prolog_mr.ilp import Problem, RuleClassifier
from tests.conftest import run


def texts(model):
    return [rule.text for rule in model.rules_]


def test_the_example_gives_the_rules_that_made_it(fitted, orders, exported):
    X, y, items = orders
    assert "courier is missing" in texts(fitted)
    assert any("some item has" in text and "kind = glass" in text for text in texts(fitted))
    assert len(fitted.rules_) <= 5
    assert fitted.score(X, y) > 0.95
    assert exported(fitted, X, item=items) == fitted.predict(X).tolist()


def test_support_precision_and_probabilities_are_those_of_the_rows(fitted, orders):
    X, y, _ = orders
    explained = fitted.explain(X)
    for rule in fitted.rules_:
        own = np.array([other is rule for other in explained])
        assert rule.support == own.sum()
        assert rule.precision == pytest.approx((y[own] == rule.label).mean())
        late = ((y[own] == "yes").sum() + (y == "yes").mean()) / (own.sum() + 1)
        assert fitted.predict_proba(X[own]) == pytest.approx(
            np.tile([1 - late, late], (own.sum(), 1))
        )
        assert rule.text in str(fitted)


def test_a_row_is_predicted_alone_as_in_a_batch(fitted, orders):
    X, _, items = orders
    alone = [
        fitted.predict(X[n : n + 1], {"item": items[items["order"] == X["id"][n]]})[0]
        for n in range(30)
    ]
    assert alone == fitted.predict(X[:30]).tolist()
    assert fitted.predict(X[:0]).shape == (0,)


def test_a_pickle_predicts_new_rows_in_a_fresh_process(fitted, tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps(fitted))
    program = """if True:
        import pickle, pandas as pd
        X = pd.DataFrame({"id": [7, 8], "placed": pd.NaT, "region": "moon", "distance": 800,
                          "courier": "van"})
        items = pd.DataFrame({"order": [7., 8.], "kind": "glass", "weight": [9, 1], "quantity": 1})
        print(*pickle.load(open("model", "rb")).predict(X, tables={"item": items}))"""
    done = run([sys.executable, "-c", program], cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("yes no\n", "")


def test_the_problem_is_one_for_the_learner(fitted, orders, tmp_path):
    fitted.write_problem(tmp_path / "late")
    with Problem(tmp_path / "late") as problem:
        assert problem.positives == (orders[1] == "yes").sum()
        [cover] = problem.coverage("target(A) :- 'row: courier is missing'(A)")
        assert cover.pos + cover.neg == orders[0]["courier"].isna().sum()
        assert problem.learn(strategy="max", seeds=2).train.precision > 0.8


DAY = datetime.datetime(2024, 1, 1)
COLUMNS = {
    "date": lambda n: (DAY + datetime.timedelta(n)).date(),
    "timestamp": lambda n: (DAY + datetime.timedelta(seconds=n / 4)).replace(tzinfo=datetime.UTC),
    "time": lambda n: datetime.time(n, 30),
    "duration": lambda n: datetime.timedelta(hours=n),
    "tiny": lambda n: (n - 7) * 1e-9 if n < 9 else float("inf"),
    "boolean": lambda n: n > 6,
    "missing": lambda n: float("nan") if n > 6 else 1.0,
    "text": lambda n: (
        'it\'s "東京" \\ :- \n<b>' if n > 6 else ["-", "[]", "", "Big", "dynamic"][n % 5]
    ),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_each_kind_of_column_with_an_odd_name(kind, exported):
    name, numbers = f"the '{kind}' (é).\n%", [n % 10 for n in range(60)]
    X = pa.table({name: list(map(COLUMNS[kind], numbers)), "empty": [None] * 60})
    y = ["a 'b'" if n > 6 else "Ω" for n in numbers]
    model = RuleClassifier().fit(X, y)
    assert len(model.rules_) == 2
    assert model.predict(pl.from_arrow(X)).tolist() == exported(model, X) == y
    assert "<b>" not in model.rules_._repr_html_()


def test_categories_of_pandas_are_not_ordered():
    X = pd.DataFrame({"zone": pd.Categorical([1, 2, 3, 4] * 15)})
    model = RuleClassifier().fit(X, X["zone"] == 3)
    assert texts(model)[0] in ("zone = 3", "zone != 3")


def test_links_lead_both_ways_and_on(random, exported):
    """Orders have one customer and many items, and an item has one product."""
    customers = pd.DataFrame(
        {"code": [f"c {n}" for n in range(40)], "vip": random.random(40) < 0.3}
    )
    products = pd.DataFrame({"sku": range(30), "fragile": random.random(30) < 0.3})
    X = pd.DataFrame({"ref": range(400), "buyer": random.choice(customers["code"], 400)})
    items = pd.DataFrame(
        {name: random.integers(0, top, 900) for name, top in [("ref", 400), ("sku", 30), ("n", 4)]}
    )
    risky = items.merge(products).query("fragile and n > 1")["ref"]
    y = np.where(X["ref"].isin(risky), "risky", "plain")
    y[X["buyer"].isin(customers.query("vip")["code"])] = "vip"
    tables = {"customer": customers, "item": items, "product": products}
    links = [("customer.code", "buyer"), ("ref", "item.ref"), ("item.sku", "product.sku")]
    model = RuleClassifier(tables=tables, links=links).fit(X, y)
    assert "some item has (n > 1 and product.fragile = True)" in str(model)
    assert model.predict(X).tolist() == exported(model, X, **tables) == y.tolist()


def test_two_items_and_the_count_of_items(random, exported):
    X = pd.DataFrame({"id": range(500)})
    items = pd.DataFrame(
        {"of": random.integers(0, 500, 1200), "kind": random.choice([*"abcd"], 1200)}
    )
    a, b = (X["id"].isin(items["of"][items["kind"] == kind]) for kind in "ab")
    y = np.select([a & b, ~X["id"].isin(items["of"])], [1, 2], 0)
    model = RuleClassifier(tables={"item": items}, links=[("id", "item.of")]).fit(X, y)
    assert "count(item) <= 0" in texts(model)
    items = items.astype({"of": float})
    assert model.predict(X, {"item": items}).tolist() == y.tolist()
    assert exported(model, X, item=items) == y.tolist()


def test_one_of_many_equally_common_values():
    X = pd.DataFrame({"state": [f"s{n % 80}" for n in range(800)]})
    y = X["state"].isin(["s40", "s79"])
    assert RuleClassifier().fit(X, y).score(X, y) == 1


def test_noise_keys_and_names_give_no_rule(random):
    y = np.arange(300) < 120
    X = pd.DataFrame(random.normal(size=(300, 2))).assign(
        id=range(300), customerId=np.arange(300) // 50, name=[f"n{n}" for n in range(300)]
    )
    assert texts(RuleClassifier().fit(X, y)) == ["otherwise"]


@pytest.mark.parametrize("seed", [0, 2, 5])
def test_a_chance_rule_that_barely_pays_its_price_is_dropped(seed):
    random = np.random.default_rng(seed)
    y = random.random(300) < 0.4
    assert texts(RuleClassifier().fit(random.normal(size=(300, 2)), y)) == ["otherwise"]


def test_a_few_clean_rows_give_their_rule():
    assert texts(RuleClassifier().fit([[1], [1], [2], [2]], [*"aabb"])) == ["x0 <= 1", "otherwise"]


def test_a_rare_class_is_found_in_a_sample_and_counted_on_all_rows(random):
    X = random.random((20_000, 3))
    y = (X[:, 0] > 0.9) & (X[:, 2] <= 0.1)
    model = RuleClassifier(sample_size=300).fit(X, y)
    assert model.rules_[0].counts == (0, y.sum())
    assert sum(rule.support for rule in model.rules_) == len(y)


def test_balanced_weights_predict_a_class_that_is_never_the_likeliest(random):
    X = random.integers(0, 2, (600, 1))
    y = random.random(600) < X[:, 0] * 0.3
    assert not RuleClassifier().fit(X, y).predict(X).any()
    assert (RuleClassifier(class_weight="balanced").fit(X, y).predict(X) == X[:, 0]).all()


def test_settings_hold_for_each_rule(orders):
    X, y, _ = orders
    model = RuleClassifier(clauselength=2, minpos=25, minacc=0.9, max_rules=2).fit(X, y)
    assert 2 <= len(model.rules_) <= 3
    for rule in model.rules_[:-1]:
        assert (len(rule.conditions), max(rule.counts) >= 25, rule.precision >= 0.9) == (
            1,
            True,
            True,
        )


BACKGROUND = """
:- modeb(1, load(+row, -kg)).
:- modeb(1, single(+item)).
:- modeb(*, outweighs(+row, -item)).
load(Order, Total) :-
    'row.id'(Order, Id),
    aggregate_all(sum(Weight * Count), item(Id, _, Weight, Count), Total).
single(Item) :- 'item.quantity'(Item, 1).
outweighs(Order, Item) :-
    'row.id'(Order, Id), 'item.order'(Item, Id),
    'row.distance'(Order, Distance), 'item.weight'(Item, Weight), Weight * 100 > Distance.
"""


def test_background_adds_columns_and_links(orders, tmp_path, exported):
    X, _, items = orders
    loads = (items["weight"] * items["quantity"]).groupby(items["order"]).sum()
    both = items.merge(X, left_on="order", right_on="id")
    tools = both.query("weight * 100 > distance and kind == 'tools'")["order"]
    y = np.select([X["id"].map(loads) > 60.05, X["id"].isin(tools)], ["heavy", "tools"], "plain")
    (file := tmp_path / "extra.pl").write_text(BACKGROUND)
    model = RuleClassifier(tables={"item": items}, links=[("id", "item.order")], background=file)
    saved = pickle.dumps(model.fit(X, y))
    file.unlink()
    assert "some outweighs has (item.kind = tools)" in texts(model)
    assert pickle.loads(saved).predict(X).tolist() == exported(model, X, item=items) == y.tolist()
    assert model.predict(X[:1], {"item": items[:0]}).tolist() == ["plain"]
