"""Where another release of NumPy cannot be the judge."""

import numpy as np
import pytest

NUMPY_RELEASE = int(np.__version__.split(".")[1])

needs_numpy_2_2 = pytest.mark.skipif(NUMPY_RELEASE < 2, reason="NumPy 2.1 lacks this, and a kernel has it all the same")
needs_numpy_2_4 = pytest.mark.skipif(NUMPY_RELEASE != 4, reason="the expected results are those of NumPy 2.4")
