"""`**` among parameters and in calls."""

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel


def line(x, slope=1, *, offset=0.0):
    return slope * x + offset


def forwarded(function, *arguments, **keywords):
    return function(*arguments, **keywords)


def inspected(x, scale=2, **options):
    options.setdefault("offset", -1)
    return options.pop("name", "none"), len(options), line(x * scale, **options)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: (forwarded(line, 2, offset=3), forwarded(np.sum, a, axis=0), forwarded(len, a)),
        lambda a: (inspected(1), inspected(1, name="n", slope=a[0, 0], scale=3)),
        lambda a: (dict(low=1, high=2.5), dict({"a": 1}, a=a), (lambda **named: named)(b=1)),
        lambda a: line(1, **{"slope": 2}, **dict(offset=a)),
        lambda a: inspected(**{"x": 2, "scale": 5, "slope": 0.5}),
        lambda a: line(2, **{}),
    ],
)
def test_within_a_kernel(function):
    check_kernel(function, np.eye(2))


@pytest.mark.parametrize("options", [{}, {"slope": 3.0}, {"offset": 1.0, "slope": 2.0}, {"x": 1.0}, {"other": 1.0}])
def test_a_dict_is_looked_into_when_the_kernel_runs(options):
    check_kernel(lambda options: line(2.0, **options), options)
    check_kernel(lambda options: line(**options), options)
    check_kernel(lambda options: line(2.0, slope=1, **options), options)


@pytest.mark.parametrize("keywords", [{}, {"slope": 3.0}, {"scale": 4, "offset": 2.0}])
def test_from_python(keywords):
    check_kernel(inspected, 2.0, keywords=keywords)


def test_the_library_takes_no_dict():
    with pytest.raises(kb.CompileError, match="name each keyword"):
        kb.njit(lambda a, options: np.sum(a, **options))(np.eye(2), {"axis": 0})
