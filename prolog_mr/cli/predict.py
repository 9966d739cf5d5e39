"""Classify the rows of a table by the rules that `learn --target` saved."""

import pickle
import sys
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from prolog_mr.cli import reports
from prolog_mr.cli.common import write_output
from prolog_mr.cli.learn_tables import add_table_option
from prolog_mr.cli.problem_options import check_folder
lazy from prolog_mr.rules import data
lazy from prolog_mr.rules.model import Model


def configure(parser: ArgumentParser) -> None:
    """Add the command's arguments."""
    parser.add_argument("model", metavar="MODEL", help="a pickled model, from a source you trust")
    parser.add_argument("rows", metavar="FILE", help="the rows to classify")
    add_table_option(parser)
    parser.add_argument("--explain", action="store_true", help="add each rule's conditions")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the CSV to FILE")


def run(args: Namespace) -> int:
    """Write each row's keys, class, probability and rule as CSV."""
    check_folder(args.output)
    model = _load(args.model)
    main = model.conformed(args.rows, data.MAIN)
    with warnings.catch_warnings(record=True) as doubts:
        deciding = model.decide(main, dict(args.table or ()))
    for doubt in doubts:
        print(f"Warning: {doubt.message}", file=sys.stderr)
    keys = [name for name, role in model.training.schema.roles[data.MAIN].items() if role == "key"]
    keys = [name for name in keys if name in main.column_names]
    outcomes = [
        [_cell(rule.label), f"{max(rule.probabilities):.4f}", number, *[rule.text] * args.explain]
        for number, rule in enumerate(model.rules, 1)
    ]
    header = [*keys, model.target or "class", "probability", "rule", *["conditions"] * args.explain]
    decided = zip(deciding, *(main[key].to_pylist() for key in keys), strict=True)
    rows = ([*cells, *outcomes[rule]] for rule, *cells in decided)
    write_output(args.output, reports.as_csv([header, *rows]))
    return 0


def _cell(label: object) -> object:
    return str(label).lower() if isinstance(label, bool) else label


def _load(path: str) -> Model:
    content = Path(path).read_bytes()
    try:
        saved = pickle.loads(content) if content.startswith(pickle.PROTO) else None
    except pickle.UnpicklingError, EOFError:
        saved = None
    if not isinstance(model := getattr(saved, "model_", saved), Model):
        raise ValueError(f"{path} is not a model from `prolog-mr learn --target COLUMN -o {path}`")
    return model
