"""`%%kernbox` in a real Jupyter kernel, in its own process and on a service."""

import ast
import os
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import kernbox as kb
from kernbox.cells import Session
from kernbox.client import RemoteRunner
from support.service import Server, eventually, tenant_table, token_of

EXAMPLE = Path(__file__).parents[2] / "examples/notebook.ipynb"
EXTRA_CELLS = {
    "syntax": "%%kernbox\ndef fine():\n    return 1\ndef broken(:\n    pass",
    "blank lines": "\n\n%%kernbox\nx = 1\nimport os",
    "escape": "%%kernbox\nopen('made', 'w')",
    "typed": "%%kernbox\ndef middle(a):\n    half = len(a) / 2\n    return a[half]",
    "type error": "middle(np.ones(4))",
    "talker": "%%kernbox  # {not} $expanded\ndef talk(n):\n    print('n is', n)",
    "talk": "talk(3)",
    "no such box": "%%kernbox prices\ndef f(): pass",
    "first": "%%kernbox\nFACTOR = 2\ndef times(x): return FACTOR * x",
    "second": "%%kernbox\ndef twice(x): return times(times(x))\nprint(twice(1))",
    "built on": "twice(2)",
    "changed": "%%kernbox\nFACTOR += 1\ntwice(1)",
    "follows": "twice(2)  # again",
    "defined": "[name for name in ('fine', 'WEIGHT', 'smooth') if name in globals()]",
}


def shown(cell):
    parts = (
        one.get("text") or "\n".join(one.get("traceback", [])) or one["data"]["text/plain"] for one in cell.outputs
    )
    return re.sub(r"\x1b\[[0-9;]*m", "", "".join(parts)).strip()


def execute(folder, environment):
    """What each code cell shows, by its source or by its key in `EXTRA_CELLS`."""
    notebook = nbformat.read(EXAMPLE, as_version=4)
    for source in EXTRA_CELLS.values():
        notebook.cells.append(nbformat.v4.new_code_cell(source, metadata={"tags": ["raises-exception"]}))
    inherited = {name: value for name, value in os.environ.items() if not re.match("KERNBOX_.*URL", name)}
    environment = inherited | environment | {"IPYTHONDIR": str(folder / "ipython")}
    NotebookClient(notebook, timeout=300, startup_timeout=300).execute(cwd=folder, env=environment)
    assert not (folder / "made").exists()
    keys = {source: key for key, source in EXTRA_CELLS.items()}
    return {keys.get(cell.source, cell.source): shown(cell) for cell in notebook.cells if cell.cell_type == "code"}


@pytest.fixture(scope="module", params=["sandbox", "service"])
def cells(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebook")
    if request.param == "sandbox":
        return execute(folder, {})
    with Server(folder, tenant_table("alpha", timeout=60.0)) as server:
        outputs = execute(folder, {"KERNBOX_URL": server.url, "KERNBOX_TOKEN": token_of("alpha")})
        eventually(lambda: server.calls(function="smooth", outcome="ok"))
        assert not server.calls(function="steps_to_one")
    return outputs


def starting(cells, text):
    return next(output for source, output in cells.items() if source.startswith(text))


def test_the_example_gives_its_results(cells):
    prices = 100 + np.random.default_rng(1).normal(size=1_000_000).cumsum() / 100
    levels = [prices[-2000:end] @ (0.05 * 0.95 ** np.arange(len(prices[-2000:end])))[::-1] for end in (-2, -1, None)]
    assert starting(cells, "smooth(") == repr(np.round(levels, 3))
    assert starting(cells, "capped") == "100.0"
    assert re.fullmatch(r"111\n.*time limit of 0.5 s", starting(cells, "print(steps"))


def test_an_exception_is_shown_at_the_cells_line(cells):
    traceback = starting(cells, "first_above")
    assert re.search(r"In\[3\]:23, in first_above", traceback) and "IndexError" in traceback
    assert re.search(r"-> +23 +while values\[i\] <= level", traceback), traceback


@pytest.mark.parametrize(
    ("key", "line", "text"),
    [
        ("syntax", 4, "def broken(:"),
        ("blank lines", 5, "import os"),
        ("escape", 2, "open("),
        ("type error", 4, "a[half]"),
    ],
)
def test_a_refusal_is_shown_at_the_cells_line(cells, key, line, text):
    assert re.search(rf'CompileError: .*"In\[\d+\]", line {line}\b.*{re.escape(text)}', cells[key], re.DOTALL)
    assert key == "type error" or "kernbox/" not in cells[key]


def test_only_the_kernels_of_good_cells_are_defined_and_their_output_is_shown(cells):
    assert (cells["defined"], cells["talker"], cells["talk"]) == ("['smooth']", "", "n is 3")


def test_cells_build_on_each_other_and_their_kernels_follow(cells):
    assert [cells[key] for key in ("second", "built on", "changed", "follows")] == ["4", "8", "9", "18"]


def test_the_magics_argument_must_be_a_sandbox_or_a_connection(cells):
    assert "'prices' is not a variable that holds" in cells["no such box"]


def test_making_a_kernels_frame_leaves_the_nodes_that_ipython_parses_alone():
    assert isinstance(kb.Sandbox().compile("def f(a): return a[9]").f.run(np.ones(1)).error, IndexError)
    assert not hasattr(ast.parse("name", mode="eval").body.ctx, "lineno")


def test_a_variable_that_is_too_large_to_travel_is_named_at_its_line(tmp_path):
    with Server(tmp_path, tenant_table("alpha", timeout=60.0, max_request="64K")) as server:
        session = Session(RemoteRunner(kb.connect(server.url, token=token_of("alpha"))))
        with pytest.raises(kb.ServiceError, match="`big` has") as caught:
            list(session.run("import numpy as np\nn = 1\nbig = np.ones(10_000)\nn + big.sum()", "In[1]", print))
    assert caught.value.status == 413
    assert [frame["line"] for frame in kb.sandbox.describe_error(caught.value)["frames"]] == [4]
