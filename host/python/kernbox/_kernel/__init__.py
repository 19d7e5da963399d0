"""What all kernels share, and the kind that `jit` makes."""

from kernbox._kernel.base import Kernel, Types
from kernbox._kernel.function import FunctionKernel, GeneratorKernel
from kernbox._kernel.inspectable import Inspectable

__all__ = ["FunctionKernel", "GeneratorKernel", "Inspectable", "Kernel", "Types"]

# Pickles name these, and must not depend on the file that each is in.
FunctionKernel.__module__ = GeneratorKernel.__module__ = __name__
