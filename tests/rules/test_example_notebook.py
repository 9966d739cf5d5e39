import json
import re
import sys

import pytest

from tests.conftest import ROOT, run


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_flights(tmp_path):
    cells = json.loads((ROOT / "examples" / "flights.ipynb").read_text())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    done = run([sys.executable, "-c", f"{code}\nprint(model)"], cwd=tmp_path, timeout=590)
    assert (done.returncode, done.stderr) == (0, "")
    assert float(re.search(r"ROC curve: (\S+)", done.stdout)[1]) > 0.62
    assert "some report has" in done.stdout
