"""What all kernels share, and the kind that `jit` makes."""

from kernbox._kernel.base import Kernel, Types
from kernbox._kernel.function import FunctionKernel, IndirectKernel
from kernbox._kernel.inspectable import Inspectable

__all__ = ["FunctionKernel", "IndirectKernel", "Inspectable", "Kernel", "Types"]

# Pickles name these, and must not depend on the file that each is in.
FunctionKernel.__module__ = IndirectKernel.__module__ = __name__
