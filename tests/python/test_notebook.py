import pytest
from jupyter_client.manager import KernelManager

import prolog_mr
from prolog_mr import Communicator, PrologError, consult


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Run code in a real Jupyter kernel, and give what it printed."""
    for name in ("JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    manager = KernelManager(transport="ipc", ip=str(tmp_path / "k"))
    manager.start_kernel(cwd=tmp_path)
    client = manager.client()

    def run(code):
        printed = []
        reply = client.execute_interactive(
            code, timeout=60, output_hook=lambda said: printed.append(said["content"].get("text"))
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(filter(None, printed))

    try:
        client.start_channels()
        client.wait_for_ready(60)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


CELL = """
import dataclasses, pathlib
prolog_mr.consult(text="bonus(X, Y) :- Y is X + {n}.")
pathlib.Path("rules.pl").write_text("tax(X, Y) :- Y is X * {n}.")
c = prolog_mr.Communicator(resources={{1: 1}}, data_file="rules.pl")

@dataclasses.dataclass
class Pay:
    amount: int

def pay(amount):
    print("paying", amount)
    return Pay(amount - {n})

print(c.dataset([1]).map("bonus").map("tax").map(pay).collect() == [Pay({n} * {n})])
"""


def test_a_cell_runs_again_with_its_new_rules(cell):
    cell("import prolog_mr; prolog_mr.init(2)")
    assert cell(CELL.format(n=2)) == "paying 6\nTrue\n"
    assert cell(CELL.format(n=10)) == "paying 110\nTrue\n"


def test_a_text_replaces_those_that_share_a_predicate(capfd):
    consult(text=":- dynamic nb_city/1. nb_city(字). nb_old(_, 1).")
    consult(text=":- table nb_all/2. nb_all(_, L) :- findall(C, nb_city(C), L).")
    assert prolog_mr.map("nb_all", [0]) == [["字"]]
    consult(text=":- dynamic nb_city/1. nb_city(rome).")
    assert prolog_mr.map("nb_all", [0]) == [["rome"]]
    with pytest.raises(PrologError, match="nb_old/2"):
        prolog_mr.map("nb_old", [0])
    with pytest.raises(PrologError, match=r"<text \d+>:2:.*Syntax error"):
        consult(text="nb_half(_, 1).\nnb_half(")
    with pytest.raises(PrologError, match="nb_half/2"):
        prolog_mr.map("nb_half", [0])
    assert capfd.readouterr().err == ""


def test_a_file_replaces_its_earlier_version(tmp_path):
    path = tmp_path / "rules[1].pl"
    for text in ("nb_f(_, a).", "\ufeffnb_f(_, é).\r\n"):
        path.write_text(text, encoding="utf-8")
        consult(path)
        assert prolog_mr.map("nb_f", [0]) == [text.strip()[-3]]


def test_a_with_block_keeps_its_rules(tmp_path):
    path = tmp_path / "rules.pl"
    path.write_text("nb_g(_, 1).")
    Communicator("nb", data_file=path)
    with Communicator("nb", data_file=path) as c:
        path.write_text("nb_g(_, 2).")
        with pytest.raises(PrologError, match="nb"):
            Communicator(data_file=path)
        assert c.map("nb_g", [0]) == [1]
