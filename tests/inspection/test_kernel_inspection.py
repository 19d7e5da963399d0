"""Every kind of kernel says where it came from and what it was compiled to."""

import inspect
import math
import pydoc

import numpy as np
import pytest

import kernbox as kb


def root(value):
    """The square root."""
    result = math.sqrt(value)
    return result


def roots(values, out):
    """The square root of each."""
    for i in range(values.size):
        result = np.sqrt(values[i])
        out[i] = result if result < 1e9 else 1e9


KINDS = {
    "njit": (lambda: kb.njit(roots), (np.ones(64), np.ones(64)), "f8[::1], f8[::1]"),
    "declared njit": (lambda: kb.njit("void(f8[::1], f8[::1])")(roots), (np.ones(64), np.ones(64)), "f8[::1], f8[::1]"),
    "ufunc": (lambda: kb.vectorize(root), (np.ones(64),), "f8"),
    "declared ufunc": (lambda: kb.vectorize("f8(f8)")(root), (np.ones(64),), "f8(f8)"),
    "gufunc": (lambda: kb.guvectorize("(n)->(n)")(roots), (np.ones((2, 64)),), "f8[:], f8[:]"),
}
every_kind = pytest.mark.parametrize(("make", "arguments", "signature"), KINDS.values(), ids=KINDS)


@every_kind
def test_a_kernel_looks_like_its_function(make, arguments, signature):
    kernel = make()
    function = kernel.py_func
    assert function in (root, roots) and kernel.__wrapped__ is function
    for name in ("__name__", "__qualname__", "__module__", "__doc__"):
        assert getattr(kernel, name) == getattr(function, name)
    assert kernel.source_file == __file__
    assert kernel.source.rstrip() == inspect.getsource(kernel).rstrip() == inspect.getsource(function).rstrip()
    assert inspect.signature(kernel) == inspect.signature(function)
    page = pydoc.plain(pydoc.render_doc(kernel))
    assert f"{function.__name__}{inspect.signature(function)}" in page and function.__doc__ in page
    kernel(*arguments)
    assert f"{__file__}:{function.__code__.co_firstlineno}: (float64" in repr(kernel)


@every_kind
@pytest.mark.parametrize("called", [False, True])
def test_every_stage_can_be_read(make, arguments, signature, called):
    kernel = make()
    if called:
        kernel(*arguments)
    chosen = () if called else (signature,)
    assert any("result = " in line and "result: float" in line for line in kernel.inspect_types(*chosen).splitlines())
    assert "= sqrt " in kernel.inspect_ir(*chosen)
    assert "f64x2.sqrt" in kernel.inspect_wat(*chosen)
    assert kernel.inspect_wasm(*chosen).startswith(b"\0asm")
    assert "f64x2" in kernel.inspect_clif(*chosen)
    assert "sqrt" in kernel.inspect_asm(*chosen)
    assert "vectorised, " in kernel.explain(*chosen)
    assert len(kernel.signatures) == 1 and list(kernel.overloads) == kernel.signatures


def test_a_signature_picks_one_of_several():
    twice = kb.njit(lambda x: x + x)
    with pytest.raises(ValueError, match="call it first"):
        twice.inspect_wat()
    twice(1), twice(np.float32(1))
    assert [repr(overload.return_type) for overload in twice.overloads.values()] == ["int", "float32"]
    assert "f32.add" in twice.inspect_wat(twice.signatures[1])
    assert "f32.add" not in twice.inspect_wat((kb.int64,))
    assert ";; <lambda>(int)" in twice.inspect_wat() and ";; <lambda>(float32)" in twice.inspect_wat()
    assert len(twice.signatures) == 2 and "no loops" in twice.explain("f4")


def test_explain_gives_the_line_of_each_loop():
    @kb.njit
    def running(values):
        for i in range(1, values.size):
            values[i] += values[i - 1]

    report = running.explain("f8[::1]")
    assert f"{__file__}:{running.py_func.__code__.co_firstlineno + 2}: for i in" in report
    assert "not vectori" in report


def test_a_notebook_shows_source_types_and_remarks():
    from IPython.core.formatters import DisplayFormatter

    kernel = kb.njit(roots)
    assert "not compiled yet" in kernel._repr_html_()
    kernel(np.ones(4), np.ones(4))
    shown = DisplayFormatter().format(kernel)[0]
    assert shown["text/plain"] == repr(kernel)
    for part in ("result &lt; 1e9", "result: float64", "vectori"):
        assert part in shown["text/html"]


@every_kind
def test_the_older_way_of_asking_for_parameters(make, arguments, signature):
    kernel = make()
    assert inspect.getfullargspec(kernel) == inspect.getfullargspec(kernel.py_func)
