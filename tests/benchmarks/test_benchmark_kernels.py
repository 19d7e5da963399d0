"""Every benchmark kernel, and its NumPy form, gives its plain function's answer at a small size. Nothing is timed."""

import copy
from types import FunctionType, SimpleNamespace

import numpy as np
import pytest

import kernbox as kb
from benchmarks.comparison import cases

SIZE = 37


def plain_ufunc(function):
    return np.vectorize(function) if callable(function) else plain_ufunc


def plain_gufunc(signature):
    """The benchmark's gufuncs loop over rows, and take their one output last."""

    def decorate(function):
        def call(*arguments):
            *inputs, out = arguments
            for row, target in enumerate(out[:, None] if signature.endswith("()") else out):
                function(*(x[row] if np.ndim(x) else x for x in inputs), target)
            return out

        return call

    return decorate


PLAIN = SimpleNamespace(njit=lambda function: function, vectorize=plain_ufunc, guvectorize=plain_gufunc)
FILES = [*cases.FILES, cases.NUMPY_CODE]
COMPILED = {name: case for path in FILES for name, case in cases.load(path, kb).items()}
INTERPRETED = {name: case for path in FILES for name, case in cases.load(path, PLAIN).items()}
NUMPY_FORMS = cases.run_file(cases.KERNELS / "peers/numpy_forms.py", {})


def test_every_numpy_form_has_its_kernel():
    forms = {name for name, form in NUMPY_FORMS.items() if isinstance(form, FunctionType) and not name.startswith("_")}
    assert forms and forms <= COMPILED.keys()


def answer_of(function, arguments):
    fresh = copy.deepcopy(arguments)
    with np.errstate(all="ignore"):
        return cases.answer(function(*fresh), arguments, fresh)


@pytest.mark.parametrize("name", COMPILED)
def test_kernel_gives_its_plain_functions_answer(name):
    case = COMPILED[name]
    arguments = case.arguments(SIZE)
    expected = answer_of(INTERPRETED[name].kernel, arguments)
    cases.assert_same(answer_of(case.kernel, arguments), expected, case.rtol)
    if name in NUMPY_FORMS:
        cases.assert_same(answer_of(NUMPY_FORMS[name], arguments), expected, case.rtol)
