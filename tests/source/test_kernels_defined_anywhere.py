"""Kernels that have no file, or whose file cannot be trusted, compiled and run."""

import importlib.util
import subprocess
import sys
import traceback

import pytest

import kernbox as kb

DEFINITION = """\
import kernbox as kb
@kb.njit
def steps(n):
    count = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    return count

"""
PROGRAM = DEFINITION + "print(steps(27))\n"


def python(*arguments, given=""):
    done = subprocess.run([sys.executable, *arguments], input=given, text=True, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "arguments", [["-c", PROGRAM], ["-"], ["-i"], ["-c", f"exec({PROGRAM!r})"]], ids=["-c", "stdin", "prompt", "exec"]
)
def test_a_program_without_a_file(arguments):
    assert python(*arguments, given=PROGRAM) == "111\n"


def test_a_cell_and_a_timed_cell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    program = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for magic in ("", "%%time\\n"):
    shell.run_cell(magic + {PROGRAM!r}).raise_error()
"""
    assert python("-c", program).splitlines().count("111") == 2


def test_a_helper_that_cloudpickle_sent():
    sender = "import cloudpickle\nscale = 3\ndef helper(x): return scale * x\nprint(cloudpickle.dumps(helper).hex())"
    receiver = "import pickle, kernbox\nhelper = pickle.loads(bytes.fromhex(input()))\n"
    receiver += "print(kernbox.njit(lambda x: helper(x) + 1)(4))"
    assert python("-c", receiver, given=python("-c", sender)) == "13\n"


@pytest.mark.parametrize("decorated_first", [True, False])
def test_a_file_edited_after_import(tmp_path, decorated_first):
    path = tmp_path / "edited.py"
    path.write_text("def f(x):\n    return x + 1\n")
    specification = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    early = kb.njit(module.f) if decorated_first else None
    path.write_text("def f(x):\n    return x + 1000\n")
    assert (early or kb.njit(module.f))(1) == 2


def test_an_error_in_rebuilt_text_names_the_original_line():
    namespace = {}
    exec(compile("\n\ndef f(x):\n    y = x - 1\n\n    # why\n    return x // y\n", "<typed>", "exec"), namespace)
    with pytest.raises(ZeroDivisionError) as caught:
        kb.njit(namespace["f"])(1)
    frame = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (frame.filename, frame.lineno) == ("<typed>", 7)


def test_a_function_that_cannot_be_rebuilt_is_a_compile_error():
    namespace = {}
    exec("def f(x):\n    class C: pass\n", namespace)
    with pytest.raises(kb.CompileError, match="class definition") as caught:
        kb.njit(namespace["f"])(1)
    assert "in a file" in caught.value.hint


def test_an_assert_in_a_test_file():
    @kb.njit
    def half(n):
        assert n % 2 == 0, "odd"
        return n // 2

    assert half(8) == 4
    with pytest.raises(AssertionError, match="odd"):
        half(7)
