"""The functions that only move elements, over every kind of dtype and layout."""

import numpy as np
import pytest
from array_tables import check, numbered

from support.arrays import FOREIGN_LAYOUTS, LAYOUTS, with_layout

RECORD = [("flag", "?"), ("size", "i2"), ("at", "f4", 2)]
DTYPES = ["?", "u1", "i8", "f2", "c16", "m8[s]", "S3", "U2", RECORD]
ARRAYS = {
    **{np.dtype(dtype).name: numbered((3, 4), dtype) for dtype in DTYPES},
    **{layout: with_layout(numbered((3, 4), np.float32), layout) for layout in LAYOUTS[1:] + FOREIGN_LAYOUTS},
    "empty": numbered((3, 0)),
}
LINES = [
    "x[q], x[q, 1:], x[x == x], x.take(q, 0), x.compress([0, 1], 0), np.take_along_axis(x, q[:, None], 0)",
    "np.concatenate((x, x)), np.stack([x, x], 2), np.array_split(x, 2), np.append(x, x), np.delete(x, q, 0)",
    "x.repeat(2), x.repeat(q, 0), np.tile(x, 2), np.roll(x, 1), np.rot90(x), np.array([x, x]), np.insert(x, q, x, 0)",
    "np.triu(x), np.diag(x), np.diagflat(x[0]), np.pad(x, ((1, 1), (0, 0)), 'wrap'), np.meshgrid(x[0], x[1])",
    "x.flat[1::2], x.T.ravel(), np.where(q[:, None] > 0, x, x[0]), np.choose(q[:, None], x), x.view(x.dtype)",
    "x[q] = x; x[x.shape[1] > 0, 0] = x[2]; x[np.eye(*x.shape, dtype=bool)] = x.diagonal(); x.flat[::3] = x[1]",
    "np.fill_diagonal(x, x[2].copy()); np.copyto(x, x[::-1], where=q[:, None] > 0); np.putmask(x, x == x[0], x[1])",
]


@pytest.mark.parametrize("code", LINES, ids=range(len(LINES)))
@pytest.mark.parametrize("name", ARRAYS)
def test_moving_elements(name, code):
    is_refused = not ARRAYS[name].flags.writeable and ";" in code
    check(code + "  # raises" * is_refused, x=[ARRAYS[name]], q=[np.array([2, 0, 2])])
