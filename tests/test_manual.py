"""Every command and program in the manual runs, and prints what the page shows.

A page is followed from top to bottom, in one new folder that holds a copy of examples/.

- A block whose first line is a comment with a file's name (`% rules.pl`, `# job.py`), or whose
  fence has one (```csv sales.csv), is saved as that file.
- Any other `prolog` block is loaded, and its main/0 is called if it has one. A `python` block is
  run. If it does not import the library, it continues the program before it.
- A `sh` block is run by the shell. So are the `$ ` lines of a `console` block.
- A `text` block that comes next, or the rest of a `console` block, is what was printed. There
  `...` stands for anything.
- A comment `<!-- needs: WHAT -->` above a block names what it needs, which is one of NEEDS.
"""

import os
import re
import shutil
import sys

import pytest

from tests.conftest import ROOT, run, swipl_command

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- needs: (?P<needs>[^\n]*) -->\n)?```(?P<language>\w+)(?: (?P<file>\S+))?\n"
    r"(?P<code>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
FILE_NAME = re.compile(r"[%#] ([\w/-]+\.\w+)\n")
STARTS_A_PROGRAM = re.compile(r"use_module\(library\(prolog_mr|^(import|from) prolog_mr", re.M)
NEEDS = {
    "Aleph": "ALEPH" in os.environ,
    # The slow tests in test_install.py and processes/ run these, and `make bench` its own.
    "a checkout": False,
    "a cluster": False,
}


def printed(command, folder):
    done = run(command, cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def run_program(language, program, last_part, folder):
    script = folder / ("manual.pl" if language == "prolog" else "manual.py")
    script.write_text(program)
    goal = "main" if re.search(r"^main :-", last_part, re.M) else "true"
    command = swipl_command(script, goal) if language == "prolog" else [sys.executable, script]
    done = printed(command, folder)
    assert done.stderr == ""
    return done.stdout


def run_commands(commands, folder):
    return printed(["bash", "-e", "-o", "pipefail", "-c", f"exec 2>&1\n{commands}"], folder).stdout


def commands_and_output(session):
    lines = session.replace("\\\n", "").splitlines(keepends=True)
    commands = "".join(line[2:] for line in lines if line.startswith("$ "))
    return commands, "".join(line for line in lines if not line.startswith("$ "))


def pattern_of(shown):
    return ".*".join(map(re.escape, re.split(r"^\.\.\.\n|\.\.\.", shown, flags=re.M)))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem
)
def test_page(tmp_path, page):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    programs = {"prolog": "", "python": ""}
    for block in BLOCK.finditer(page.read_text()):
        needs, language, file, code, shown = block.groups()
        if needs and not NEEDS[needs]:
            continue
        if file or (file := (named := FILE_NAME.match(code)) and named[1]):
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(code)
            continue
        earlier = ""
        match language:
            case "prolog" | "python":
                if not STARTS_A_PROGRAM.search(code):
                    earlier = ".*"
                programs[language] = programs[language] + code if earlier else code
                output = run_program(language, programs[language], code, tmp_path)
            case "sh":
                output = run_commands(code, tmp_path)
            case "console":
                commands, shown = commands_and_output(code)
                output = run_commands(commands, tmp_path)
            case _:
                assert language == "text"
                continue
        if shown:
            assert re.fullmatch(earlier + pattern_of(shown), output, re.DOTALL), code + output


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_to_a_page_and_a_heading(page):
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], path
