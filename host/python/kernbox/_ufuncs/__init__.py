"""The kernels that `vectorize` and `guvectorize` make. Each wraps a real `numpy.ufunc`, which broadcasts."""

from kernbox._ufuncs.broadcast import BroadcastKernel, choose_loop, forget_loops
from kernbox._ufuncs.elementwise import UfuncKernel
from kernbox._ufuncs.generalized import GufuncKernel, how_to_size
from kernbox._ufuncs.operands import Requested, element_dtypes

__all__ = [
    "BroadcastKernel", "GufuncKernel", "Requested", "UfuncKernel", "choose_loop", "element_dtypes", "forget_loops",
    "how_to_size", "nulls",
]  # fmt: skip

# Pickles name these, and must not depend on the file that each is in. Stored ones also name `BroadcastKernel._variant`.
UfuncKernel.__module__ = GufuncKernel.__module__ = __name__
