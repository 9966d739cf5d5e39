import sys

import joblib
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from prolog_mr.ilp import RuleClassifier, RuleFeatures
from tests.conftest import run


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("kind", [RuleClassifier, RuleFeatures])
def test_estimator_checks(kind):
    results = check_estimator(kind(), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_settings_are_parameters():
    model = clone(RuleClassifier(minpos=3)).set_params(nodes=50, max_rules=2)
    assert clone(model).get_params().items() >= {"minpos": 3, "nodes": 50, "max_rules": 2}.items()


def test_features_in_a_pipeline():
    X, y = load_iris(return_X_y=True, as_frame=True)
    features = RuleFeatures().set_output(transform="pandas")
    assert make_pipeline(features, LogisticRegression()).fit(X, y).score(X, y) > 0.9
    table = features.transform(X)
    assert [*table.columns] == [rule.text for rule in features.rules_[:-1]]
    assert table.iloc[:, 0].sum() == features.rules_[0].support


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_searches_and_folds_in_parallel(orders, fitted, backend):
    X, y, _ = orders
    with joblib.parallel_config(backend):
        search = GridSearchCV(fitted, {"clauselength": [2, 5]}, cv=2, n_jobs=2).fit(X, y)
        scores = cross_val_score(fitted, X, y, cv=2, n_jobs=2)
    assert search.best_params_ == {"clauselength": 5}
    assert scores.tolist() == cross_val_score(fitted, X, y, cv=2).tolist()


def test_only_the_estimators_need_scikit_learn():
    program = """if True:
        import sys
        sys.modules["sklearn"] = None
        from prolog_mr.ilp import *
        import prolog_mr.rules.model
        from prolog_mr.ilp import RuleClassifier"""
    last_line = run([sys.executable, "-c", program]).stderr.splitlines()[-1]
    assert last_line.endswith("need scikit-learn: pip install 'prolog_mr[sklearn]'")
