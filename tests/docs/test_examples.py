"""Every example of the README and the manual runs. One that is not Python needs a line in `CHECKS`."""

import ast
import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import urllib.request

import numpy as np
import pytest
from manual import EXAMPLES, ROOT, run_python, text_of

import kernbox as kb
from support.service import Server

PYTHON = [example for example in EXAMPLES if example.language == "python"]
# test_error_codes.py runs the diffs.
OTHERS = [example for example in EXAMPLES if example.language != "python" and example.page != "errors.md"]


@pytest.mark.parametrize("page", sorted({example.page for example in PYTHON}))
def test_the_python_of_a_page_runs_as_one_script(page, tmp_path, monkeypatch):
    examples, script = [example for example in PYTHON if example.page == page], ""
    for example in examples:
        # A traceback then has the page's own line numbers. A form feed, in place of the fence, parts the outputs.
        script += "\n" * (example.line - 2 - script.count("\n")) + 'print(end="\\f")\n' + example.text
    if "import polars" in script:
        pytest.importorskip("polars", reason="Polars has no wheel for a free-threaded Python")
    (tmp_path / "examples.py").write_text(script, "utf-8")
    monkeypatch.setenv("KERNBOX_CACHE_DIR", str(tmp_path / "cache"))
    outputs = run_python("examples.py", folder=tmp_path).split("\f")[1:]
    for example, output in zip(examples, outputs, strict=True):
        assert example.output is None or example.prints(output), f"{page}:{example.line} prints:\n{output}"


class Shell:
    """A folder of its own, in which `kernbox` and `python` are those under test and the browser does nothing."""

    def __init__(self, folder):
        self.folder, tools = folder, folder / "bin"
        tools.mkdir()
        for name, arguments in {"python": "", "kernbox": "-m kernbox"}.items():
            (tools / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {arguments} "$@"\n')
            (tools / name).chmod(0o755)
        own = {"PATH": f"{tools}:{os.environ['PATH']}", "KERNBOX_CACHE_DIR": str(folder / "cache")}
        self._environment = os.environ | own | {"BROWSER": "true", "no_proxy": "*"}

    def start(self, text, **options):
        options = {"cwd": self.folder, "env": self._environment, "stdout": subprocess.PIPE, "text": True} | options
        return subprocess.Popen(["bash", "-e", "-o", "pipefail", "-c", text], **options)

    def run(self, text):
        with self.start(text) as process:
            output = process.stdout.read()
        assert process.returncode == 0, output
        return output

    @contextlib.contextmanager
    def serving(self, command):
        """Gives the server's address, on a free port, and the rest of its output."""
        with self.start(f"exec {command.strip()} --port 0") as process:
            try:
                yield re.search(r"http://[\d.:]+", process.stdout.readline())[0], process.stdout
            finally:
                process.terminate()
        assert process.returncode == 0


def first_example(text, shell):
    """The script's first step is to build kernbox, which has been done."""
    script(text, shell)
    [program] = re.findall(r"examples/\w+\.py", (ROOT / text.strip()).read_text())
    output = run_python(ROOT / program, folder=shell.folder)
    results = dict(re.findall(r"^(kernbox|NumPy) +([\d.]+) km in [\d.]+ ms$", output, re.MULTILINE))
    assert float(results["kernbox"]) == pytest.approx(float(results["NumPy"]), rel=1e-9)


def script(text, shell):
    """It would install packages, and then run these very tests or rewrite the manual."""
    assert os.access(ROOT / text.strip(), os.X_OK)
    shell.run(f"bash -n {shlex.quote(str(ROOT / text.strip()))}")


def cache_commands(text, shell):
    shell.run("python -c 'import kernbox; kernbox.njit(cache=True)(lambda: 1)()'")
    assert re.search(r"entries: +1\n.*removed 1 entry", shell.run(text), re.DOTALL)


def playground(text, shell):
    (shell.folder / "public.toml").write_text(text_of("[anonymous]"))
    host = text.partition("--allow-host")[2].strip() or "localhost"
    with shell.serving(text) as (url, _):
        request = urllib.request.Request(url, headers={"Host": host})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120) as page:
            assert b"<title>kernbox" in page.read()


def compile_command(text, shell):
    (shell.folder / "kernels.py").write_text(text_of("def axpy"))
    shell.run(text)
    assert (shell.folder / "axpy.wasm").read_bytes().startswith(b"\0asm")


def exported_module(text, shell):
    compile_command(text_of("kernbox compile"), shell)
    (shell.folder / "main.mjs").write_text(text)
    assert shell.run("node main.mjs") == text.rpartition("// ")[2]


def request_to_the_service(_, shell):
    with shell.serving(text_of("kernbox serve")) as (url, output):
        request = text_of("curl").replace("http://127.0.0.1:8765", url)
        assert url in request
        assert json.loads(shell.run(f"token={output.readline().split()[-1]}\n{request}"))["result"] == 3.5


def tenant_with_a_token(_, shell):
    token, digest = re.findall("[0-9a-f]{48,}", shell.run("kernbox token"))
    np.save(shell.folder / "prices.npy", np.arange(4.0))
    with Server(shell.folder, text_of("version = 1").replace("...", digest)) as server:
        with kb.connect(server.url, token=token) as remote:
            assert (remote.tenant, remote.datasets, remote.timeout) == ("alpha", ["prices"], 2.0)


def notebook_cell(text, shell):
    cells = ["%load_ext kernbox", text, "import numpy; assert spread(numpy.array([1, 3])).tolist() == [1, 1]"]
    (shell.folder / "notebook.py").write_text(
        "from IPython import InteractiveShell\n"
        f"for cell in {cells!r}:\n"
        "    InteractiveShell.instance().run_cell(cell).raise_error()"
    )
    shell.run("IPYTHONDIR=ipython KERNBOX_URL= KERNBOX_HUB_SERVICE_URL= python notebook.py")


def jupyter_kernel(text, shell):
    shell.run(f"JUPYTER_DATA_DIR=jupyter {text}")
    assert (shell.folder / "jupyter/kernels/kernbox/kernel.json").is_file()


def library_function(text, _):
    """It is a function of the library as it stands there."""
    [shown] = map(ast.dump, ast.parse(text).body)
    library = [ast.parse(file.read_text()) for file in (ROOT / "compiler/library/ufuncs").glob("*.py")]
    assert shown in [ast.dump(node) for module in library for node in module.body]


def wheel_for_pyodide(text, _):
    """tests/in_pyodide installs it in this way."""
    assert f'/pyodide/kernbox-{kb.__version__}-py3-none-any.whl")' in text


def diagram(text, _):
    folders = re.findall(r"[\w-]+/$", text, re.MULTILINE)
    assert folders and all((ROOT / folder).is_dir() for folder in folders)


# By how an example starts.
CHECKS = {
    "scripts/example": first_example,
    "scripts/test": script,
    "scripts/wheels": script,
    "scripts/matrix": script,
    "scripts/benchmark": script,
    "scripts/site": script,
    "kernbox cache": cache_commands,
    "kernbox playground": playground,
    "[anonymous]": lambda _, shell: playground(text_of("kernbox playground --no-browser"), shell),
    "kernbox compile": compile_command,
    "import { readFile }": exported_module,
    "kernbox serve": request_to_the_service,
    "curl": request_to_the_service,
    "version = 1": tenant_with_a_token,
    "%%kernbox": notebook_cell,
    "kernbox notebook": jupyter_kernel,
    "import micropip": wheel_for_pyodide,
    "@ufunc": library_function,
    "function ─": diagram,
}


@pytest.mark.parametrize("example", OTHERS, ids=lambda example: f"{example.page}:{example.line}")
def test_an_example_in_another_language(example, tmp_path):
    checks = [check for start, check in CHECKS.items() if example.text.startswith(start)]
    assert checks, "nothing runs this example; add it to CHECKS"
    checks[0](example.text, Shell(tmp_path))
