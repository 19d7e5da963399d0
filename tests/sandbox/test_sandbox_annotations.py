"""Text with ordinary annotations works, and a kernel that uses one as a value is told so."""

import numpy as np
import pytest

import kernbox as kb

BOX = kb.Sandbox(30, compile_timeout=60)


@pytest.mark.parametrize(
    "heading",
    [
        "from numpy.typing import NDArray\nT = NDArray[np.float64]",
        "from numpy import typing as npt\nT = npt.NDArray[np.float64] | None",
        "import numpy.typing\nT = numpy.typing.ArrayLike\nassert_defined = numpy.pi",
        "import typing as t\nT = t.TypeVar('T', bound=t.Sequence[float])",
        "from typing import Optional, TypeAlias\nU: TypeAlias = Optional[int]\nT = list[U]",
        "from typing import *\nT = Callable[[float], Tuple[float, ...]]",
        "from typing import TYPE_CHECKING\nT = int if not TYPE_CHECKING else None",
        "from typing_extensions import Self as T",
        "import collections.abc\nT = collections.abc.Sequence[int]",
        "from collections.abc import Sequence as T",
        "from __future__ import division\nT = np.ndarray[tuple[int], np.dtype[np.float64]]",
        "from numpy import recarray as T",
        "T = None | tuple[int, int]",
        "T = int | None",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from pandas import Series as T",
        "type T = np.ndarray | None",
    ],
)
def test_imports_and_aliases_for_annotations(heading):
    text = f"import numpy as np\n{heading}\ndef f(a: T) -> T:\n    b: T = a + 1\n    return b"
    module = BOX.compile(text)
    assert list(module) == ["f"] and module.f(np.ones(1)) == 2


def test_a_union_of_classes_is_still_a_value():
    assert BOX.compile("Number = int | float\ndef f(x): return isinstance(x, Number)").f(1.5) is True


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("from typing import cast\ndef f(): return cast(float, 1)", "typing.cast"),
        ("import typing\ndef f(): return typing.cast(float, 1)", "typing"),
        ("from typing import final\n@final\ndef f(): return 1", "typing.final"),
        ("Pair = tuple[int, int]\ndef f(): return Pair((1, 2))", "tuple[int, int]"),
    ],
)
def test_a_use_as_a_value_gets_the_true_cause(text, name):
    with pytest.raises(kb.CompileError) as caught:
        BOX.compile(text).f()
    assert caught.value.message.startswith(f"`{name}` is for annotations") and caught.value.line == 2


@pytest.mark.parametrize("text", ["X = (1, 2)[5]", "X = missing[0]", "X = int('a') | 1", "from __future__ import x"])
def test_other_mistakes_are_not_taken_for_aliases(text):
    with pytest.raises(kb.CompileError):
        BOX.compile(text)
