"""What the service tells of a dataset."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np


def description(
    shape: Sequence[int] | None, dtype: np.dtype[Any], columns: Sequence[str] | None = None, *, is_own: bool = False
) -> dict[str, Any]:
    """A table may have `columns` that kernels cannot use, and which its dtype therefore lacks."""
    names = dtype.names if columns is None else columns
    return {
        "shape": None if shape is None else list(shape),
        "dtype": dtype,
        "columns": None if names is None else list(names),
        "is_own": is_own,
    }
