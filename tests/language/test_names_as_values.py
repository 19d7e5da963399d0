"""Members, attributes, fields and options that are chosen by their names."""

import dataclasses
import enum
import operator

import numpy as np
import pytest

import kernbox as kb
from support.compare import check_kernel
from support.source import doing
from support.versions import needs_numpy_2_2


class Side(enum.Enum):
    f = 1
    b = 2
    back = 2


@dataclasses.dataclass
class Phase:
    z: complex

    def __complex__(self):
        return self.z * 1j


NAMES = {"Side": Side, "Phase": Phase, "operator": operator}
GETTERS = {"ends": operator.itemgetter(0, -1), "part": operator.attrgetter("z.imag")}


@pytest.mark.parametrize(
    "statements",
    [
        "return Side['back'], Side[name], len(Side), [side.name for side in Side], Side.f in Side",
        "table = a.view(ROW) ;; table[name] += 1 ;; return table[name].sum(), table[0][name]",
        "return np.trim_zeros(a, name), np.trim_zeros(list(a * 0), name)",
        pytest.param("return np.trim_zeros(a.reshape(3, 2), name)", marks=needs_numpy_2_2),
        "return ends(name), part(Phase(2j)), complex(Phase(1 + 0j)), operator.methodcaller('count', 'f')(name)",
        "return operator.countOf(a, 0), operator.indexOf(name, 'b'), operator.attrgetter('T.shape', 'ndim')(a)",
    ],
)
def test_pythons_choice(statements):
    function = doing(statements, "a, name", ROW=np.dtype([("f", "f8"), ("b", "f8")]), **NAMES, **GETTERS)
    for name in "f", "b", "FB", "x":
        check_kernel(function, np.array([0.0, 0, 3, 0, 0, 0]), name)


def test_a_name_does_not_reach_the_librarys_own_attributes():
    with pytest.raises(kb.CompileError, match="by its name"):
        kb.njit(lambda: operator.attrgetter("_get")([1])(5))()
