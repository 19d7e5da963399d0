"""The kernels that `vectorize` and `guvectorize` make. Each wraps a real `numpy.ufunc`, which broadcasts."""

from kernbox._ufuncs.broadcast import BroadcastKernel, DType, Requested, element_dtypes
from kernbox._ufuncs.elementwise import UfuncKernel
from kernbox._ufuncs.generalized import GufuncKernel

__all__ = ["BroadcastKernel", "DType", "GufuncKernel", "Requested", "UfuncKernel", "element_dtypes"]

# Pickles name these, and must not depend on the file that each is in.
UfuncKernel.__module__ = GufuncKernel.__module__ = BroadcastKernel._variant.__module__ = __name__
