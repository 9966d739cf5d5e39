"""Makes store.sql. Run it in this folder, with the Python and swipl of commit c644988."""

import collections
import dataclasses
import os
import reprlib
import sqlite3
import subprocess
import tempfile
import types
from pathlib import Path

import steps

import prolog_mr.callables
from prolog_mr import Steps, dataset, lines

PROGRAM = """
:- use_module(library(prolog_mr)).
:- use_module(library(dcg/basics)).
:- table fib/2.
fib(N, F) :- ( N < 2 -> F = N ; A is N-1, B is N-2, fib(A, G), fib(B, H), F is G+H ).
weigh(X, Y) :- phrase(integer(Two), `2`), fib(X, F), Y is F * Two * 1.5.
word(Line, Word-1) :- atomic_list_concat(Words, ' ', Line), member(Word, Words).
nested(N, Sum) :- map_reduce(succ, sum_list, range(1, N), Sum).
main :- pipeline(lines('text.txt'), [flat_map(word), reduce_by_key(sum_list)], _),
        pipeline(range(1, 6), [map(nested), map(weigh), sort], _),
        pipeline_save(weigh, [map(nested), map(weigh)]).
"""

# No path of this machine goes into the store.
prolog_mr.callables.sys = types.SimpleNamespace(path=[])
steps.__file__, collections.__path__ = "steps.py", []
for module in (collections, dataclasses, reprlib):
    module.__file__ = f"site-packages/{module.__name__}.py"

with tempfile.TemporaryDirectory() as home:
    os.environ["PROLOG_MR_HOME"] = home
    Path(home, "main.pl").write_text(PROGRAM)
    subprocess.run(["swipl", "-g", "main", "-t", "halt", f"{home}/main.pl"], check=True)
    dataset(range(5)).map(steps.shifter(7)).map(steps.describe).collect()
    dataset(lines("text.txt")).flat_map(steps.words).reduce_by_key(sum).collect()
    dataset(range(4)).map(steps.scale).save_as("scaled")
    Steps().map(steps.describe).save_as("describe")
    Steps().flat_map(steps.words).reduce_by_key("sum_list").save_as("count")
    Steps().map(steps.Price).top(2).map(steps.Price.text).save_as("dearest")
    dump = "\n".join(sqlite3.connect(f"{home}/store.sqlite").iterdump())
    Path("store.sql").write_text(
        f"{dump}\nPRAGMA user_version = 1;\n".replace(os.getcwd(), "@HERE@")
    )
