"""The programs in the manual run, and print what the `text` block after them shows."""

import re
import sys

import pytest

from tests.conftest import ROOT, run, swipl_command

BLOCK = re.compile(r"```(prolog|python)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
WHOLE = re.compile(
    r"use_module\(library\(prolog_mr(/ilp|/induce)?\)\)|^(import|from) prolog_mr", re.M
)
FILES = {
    "words.txt": "to be or not to be\n",
    "family.b": """
        :- modeh(1, daughter(+person, +person)).
        :- modeb(1, parent(+person, +person)).
        :- modeb(1, female(+person)).
        :- determination(daughter/2, parent/2).
        :- determination(daughter/2, female/1).
        parent(ann, mary). parent(ann, tom). parent(tom, eve). parent(tom, ian). parent(ian, sue).
        female(ann). female(mary). female(eve). female(sue).""",
    "family.f": "daughter(mary, ann). daughter(eve, tom). daughter(sue, ian).",
    "family.n": "daughter(tom, ann). daughter(ian, tom). daughter(eve, ann). daughter(sue, ann).",
}


def saving(folder):
    """The example that uses saved pipelines comes after the one that saves them."""
    page = (ROOT / "docs" / "pipelines.md").read_text()
    blocks = [code for language, code, _ in BLOCK.findall(page) if language == "prolog"]
    (folder / "books").mkdir()
    (folder / "books" / "one.txt").write_text(FILES["words.txt"])
    script = folder / "saving.pl"
    script.write_text(blocks[0] + next(code for code in blocks if "pipeline_save" in code))
    return script


def programs():
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        for number, (language, code, shown) in enumerate(BLOCK.findall(page.read_text())):
            if WHOLE.search(code):
                yield pytest.param(language, code, shown, id=f"{page.stem}-{number}")


@pytest.mark.parametrize(("language", "code", "shown"), list(programs()))
def test_example(tmp_path, language, code, shown):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text + "\n")
    if "saved(" in code:
        assert run(swipl_command(saving(tmp_path), "true"), cwd=tmp_path).returncode == 0
    script = tmp_path / ("example.pl" if language == "prolog" else "example.py")
    script.write_text(code)
    goal = "main" if "main :-" in code else "true"
    command = swipl_command(script, goal) if language == "prolog" else [sys.executable, script]
    done = run(command, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == shown or not shown


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
