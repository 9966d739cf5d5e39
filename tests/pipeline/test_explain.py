import os
import re
import shutil
import subprocess

import pytest

from prolog_mr import Steps, dataset

PROGRAM = """
bucket(X, Key-X) :- Key is X mod 4.
even(X) :- X mod 2 =:= 0.
"""
STEPS = "[map(bucket), reduce_by_key(sum_list), filter_keys(even)]"
TEXT = """\
As written:
   1  range(1, 9)
   2  map(bucket)  <- 1
   3  reduce_by_key(sum_list)  <- 2
   4  filter_keys(even)  <- 3
   5  collect  <- 4

Optimised:
   1  range(1, 9)
   2  map(bucket) + prefilter(even)  <- 1  [filter moved ahead of a shuffle; fused into one clause]
   3  reduce_by_key(sum_list)  <- 2  [aggregated locally first]
   4  filter_keys(even)  <- 3
   5  collect  <- 4
"""


def test_prolog_and_the_command_line_give_one_text(tmp_path, swipl, cli):
    assert swipl(f"{PROGRAM} main :- pipeline_explain(range(1, 9), {STEPS}).") == TEXT
    (tmp_path / "program.pl").write_text(PROGRAM)
    term = f"pipeline(range(1, 9), {STEPS})"
    assert cli("explain", "--pipeline", term, "--program", tmp_path / "program.pl").stdout == TEXT


def test_a_recorded_run(tmp_path, swipl, cli):
    swipl(f"{PROGRAM} main :- pipeline_explain(range(1, 9), {STEPS}, [run(true), html('a.html')]).")
    shown = cli("explain", "--html", tmp_path / "b.html").stdout
    assert shown.startswith(TEXT)
    assert re.search(r"^ +1 +9 +4 ", shown, re.MULTILINE)
    assert all('class="slice"' in (tmp_path / name).read_text() for name in ("a.html", "b.html"))


def test_saved_steps(cli):
    Steps().map("succ").map("succ").save_as("twice")
    assert "map(succ) + map(succ)" in cli("explain", "--saved", "twice").stdout


def test_a_notebook_gets_the_latest_run():
    steps = dataset(range(5)).map("succ")
    assert "Not run yet" in steps.explain()._repr_html_()
    steps.collect()
    assert 'class="slice"' in steps.explain()._repr_html_()


def test_the_page_in_a_browser(tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not installed")
    page = tmp_path / "page.html"
    dataset(range(5)).filter("\\==('<img src=x>')").sort().explain(run=True).save(page)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=100).stdout
    assert dom.count("<svg") == 3
    assert "&lt;img src=x&gt;" in dom
    assert not re.search(r"<(img|script|link)|https?:", dom)
