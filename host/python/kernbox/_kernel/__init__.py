"""What all kernels share, and the kind that `jit` makes."""

from kernbox._kernel.base import (
    Kernel,
    Types,
    check_signatures,
    definition_of,
    drop_specializations,
    overloads_for,
    specializations_of,
)
from kernbox._kernel.c_function import CFunc, carray, farray
from kernbox._kernel.function import FunctionKernel, IndirectKernel
from kernbox._kernel.inspectable import Inspectable, title_of
from kernbox._kernel.reloading import AUTORELOAD, join_autoreload

__all__ = [
    "AUTORELOAD", "CFunc", "FunctionKernel", "IndirectKernel", "Inspectable", "Kernel", "Types",
    "carray", "check_signatures", "conversions", "definition_of", "drop_specializations", "farray", "inspection",
    "join_autoreload", "overloads_for", "specializations_of", "title_of",
]  # fmt: skip

# Pickles name these, and must not depend on the file that each is in.
CFunc.__module__ = FunctionKernel.__module__ = IndirectKernel.__module__ = __name__
