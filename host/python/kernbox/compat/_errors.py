"""Stands for `numba.core.errors`. Each of Numba's reasons not to compile is a `CompileError`."""

from kernbox.errors import CompileError, KernelWarning

# A library catches these around a call, so they must be what we raise.
NumbaError = TypingError = UnsupportedError = UnsupportedBytecodeError = LoweringError = CompileError
NumbaWarning = KernelWarning

# A library raises or filters these. They are made by name, so that each prints as Numba's does.
_ERRORS = (
    "CompilerError", "ConstantInferenceError", "DeprecationError", "ForbiddenConstruct", "ForceLiteralArg",
    "InternalError", "LiteralTypingError", "NotDefinedError", "NumbaAssertionError", "NumbaAttributeError",
    "NumbaIndexError", "NumbaKeyError", "NumbaNotImplementedError", "NumbaRuntimeError", "NumbaTypeError",
    "NumbaValueError", "RequireLiteralValue", "UnsupportedParforsError", "UntypedAttributeError",
)  # fmt: skip
_WARNINGS = (
    "NumbaDebugInfoWarning", "NumbaExperimentalFeatureWarning", "NumbaIRAssumptionWarning", "NumbaInvalidConfigWarning",
    "NumbaParallelSafetyWarning", "NumbaPedanticWarning", "NumbaPerformanceWarning", "NumbaSystemWarning",
    "NumbaTypeSafetyWarning",
)  # fmt: skip
globals().update({name: type(name, (CompileError,), {"__module__": __name__}) for name in _ERRORS})
globals().update({name: type(name, (KernelWarning,), {"__module__": __name__}) for name in _WARNINGS})


class NumbaDeprecationWarning(KernelWarning, DeprecationWarning):
    pass


class NumbaPendingDeprecationWarning(KernelWarning, PendingDeprecationWarning):
    pass
