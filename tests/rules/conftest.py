import numpy as np
import pandas as pd
import pytest

import prolog_mr
from prolog_mr.ilp import RuleClassifier
from tests.conftest import ROOT

ORDERS = ROOT / "examples" / "orders"
LINKS = [("id", "item.order")]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def orders():
    """The example's orders, their labels and their items."""
    table = pd.read_csv(ORDERS / "orders.csv", parse_dates=["placed"])
    return table.drop(columns="late"), table["late"], pd.read_csv(ORDERS / "items.csv")


@pytest.fixture(scope="session")
def fitted(orders):
    X, y, items = orders
    return RuleClassifier(tables={"item": items}, links=LINKS).fit(X, y)


@pytest.fixture
def exported():
    """What a model's Prolog program predicts."""

    def predictions(model, X, **tables):
        prolog_mr.consult(text=model.to_prolog())
        for name, table in tables.items():
            prolog_mr.load_table(name, table)
        return prolog_mr.map("predict", X)

    yield predictions
    prolog_mr.consult(text="")
