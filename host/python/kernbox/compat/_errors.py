"""Stands for `numba.core.errors`. Each of Numba's reasons not to compile is a `CompileError`."""

from kernbox.errors import CompileError, KernelWarning

NumbaError = TypingError = UnsupportedError = LoweringError = CompileError


class NumbaTypeError(CompileError):
    pass


class NumbaValueError(CompileError):
    pass


class NumbaNotImplementedError(CompileError):
    pass


class RequireLiteralValue(CompileError):
    pass


NumbaWarning = KernelWarning


class NumbaPerformanceWarning(KernelWarning):
    pass


class NumbaTypeSafetyWarning(KernelWarning):
    pass


class NumbaExperimentalFeatureWarning(KernelWarning):
    pass


class NumbaDeprecationWarning(KernelWarning, DeprecationWarning):
    pass


class NumbaPendingDeprecationWarning(KernelWarning, PendingDeprecationWarning):
    pass
