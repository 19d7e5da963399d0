"""Where an older NumPy cannot be the judge."""

import numpy as np
import pytest

needs_numpy_2_4 = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="a kernel follows NumPy 2.4, and this release differs"
)
