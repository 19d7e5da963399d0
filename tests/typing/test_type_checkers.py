"""mypy and Pyright follow a function through every decorator, and know each decorator's options."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import kernbox as kb
from kernbox import _decorators, _stencils

USAGE = Path(__file__).with_name("usage.py")


def run(*arguments, folder):
    done = subprocess.run([sys.executable, "-m", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 1) and done.stdout, done.stdout + done.stderr
    return done.stdout


def mypy(_):
    # In the project's folder, it has the cache that checking kernbox itself has left.
    found = map(json.loads, run("mypy", "--output=json", USAGE, folder=USAGE.parents[2]).splitlines())
    return [(each["line"], each["message"]) for each in found if each["severity"] == "error"]


def pyright(folder):
    (folder / USAGE.name).write_bytes(USAGE.read_bytes())
    (folder / "pyrightconfig.json").write_text(json.dumps({"extraPaths": [str(Path(kb.__file__).parents[1])]}))
    # With `--outputjson` its launcher does not look for a newer release.
    found = json.loads(run("pyright", "--outputjson", "--pythonpath", sys.executable, folder=folder))
    return [(each["range"]["start"]["line"] + 1, each["message"]) for each in found["generalDiagnostics"]]


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_a_checker_refuses_the_mistakes_and_nothing_else(checker, tmp_path):
    lines = dict(enumerate(USAGE.read_text().splitlines(), 1))
    mistakes = {number for number, line in lines.items() if "  # refused" in line}
    errors = checker(tmp_path)
    wrong = [f"{number}: {message}" for number, message in errors if number not in mistakes]
    wrong += [f"{number}: accepted {lines[number]}" for number in mistakes - {number for number, _ in errors}]
    assert not wrong, "\n".join(wrong)


def test_the_checked_program_runs():
    assert runpy.run_path(str(USAGE))["spring"].force(3.0) == 6.0


@pytest.mark.parametrize(
    ("decorator", "typed"),
    [
        (kb.jit, kb.JitOptions),
        (kb.vectorize, _decorators.VectorizeOptions),
        (lambda **options: kb.guvectorize("()->()", **options), _decorators.GuvectorizeOptions),
        (lambda **options: kb.stencil(lambda a: a[0], **options), _stencils.StencilOptions),
    ],
)
def test_every_option_has_a_type(decorator, typed):
    with pytest.raises(TypeError, match="the options are") as caught:
        decorator(zzzzzz=1)
    assert set(re.search(r"the options are ([\w, ]+)", str(caught.value))[1].split(", ")) == typed.__optional_keys__
