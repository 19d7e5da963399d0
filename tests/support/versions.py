"""Where another release of NumPy cannot be the judge."""

import numpy as np
import pytest

needs_numpy_2_4 = pytest.mark.skipif(
    not np.__version__.startswith("2.4."), reason="the expected results are those of NumPy 2.4"
)
