"""The functions that the Jupyter kernel adds. Each gathers its arguments in the sandbox, and acts out here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from kernbox.cells import OnService, Shown
from kernbox.client import Remote
from kernbox.notebook import display

PRELUDE = '''
def plot(values, *more, title="", points=False):
    """Draws `plot(y)`, `plot(x, y)` or `plot(x, y1, y2)`. Each column of a matrix is a line."""
    return (values, *more), title, points

def image(array):
    """Shows a matrix from its least value to its greatest, or an array whose last axis has 3 or 4 colours."""
    return array

def table(array, rows=100):
    """Shows the first and last rows of an array of one or two dimensions, or of records."""
    return array, rows

def dataset(name=None, column=None):
    """`x = dataset(name)` names a dataset of the service, or one column of it. `dataset()` lists them."""
    return name, column
'''
_MAX_ROWS = 1000


def actions_for(remote: Remote | None) -> dict[str, Callable[[Any], Shown | OnService]]:
    def plot(given: Any) -> Shown:
        series, title, points = given
        return Shown("plot", value=display.plot(list(map(np.asarray, series)), str(title), bool(points)))

    def table(given: Any) -> Shown:
        array, rows = given
        if not isinstance(rows, int | np.integer) or not 0 < rows <= _MAX_ROWS:
            raise ValueError(f"`rows` is from 1 to {_MAX_ROWS}")
        return Shown("table", value=display.table(np.asarray(array), int(rows)))

    def dataset(given: Any) -> Shown | OnService:
        name, column = given
        if remote is None:
            raise ValueError("only a service has datasets, and this kernel runs without one")
        if name is None:
            return Shown("result", repr(remote.datasets))
        found = remote.dataset(name) if column is None else remote.dataset(name)[column]
        if column is None and (columns := getattr(found, "columns", None)):
            return Shown(
                "result", f"a table; take one of its columns, as in dataset({name!r}, {columns[0]!r}): {columns}"
            )
        return OnService(name, column, f"a dataset of {found.dtype} with the shape {found.shape}")

    image = lambda array: Shown("image", value=display.image(np.asarray(array)))
    return {"plot": plot, "image": image, "table": table, "dataset": dataset}
