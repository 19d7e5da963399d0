"""Runs a program in CPython, under a decorator and in a sandbox, and says how they disagree."""

import collections
import dataclasses
import functools
import math
import re

import numpy as np

import kernbox as kb
from kernbox._native import optional_passes
from support.arrays import sample
from support.compare import outcome_difference, run
from support.source import define

from .integers import IntegerWatch
from .reference import Inaccurate, in_setting, reference, with_own_output
from .tree import GUFUNC_LAYOUT
from .unspecified import Unspecified

IMPORTS = "import math\nimport numpy as np\nimport kernbox as kb\n"
# Generated programs end within milliseconds, so this catches a loop that was compiled wrongly.
TIME_LIMIT = 20
# A constant beyond 64 bits, two byte orders in one variable, and a ufunc that always raises, so has no dtype.
RIGHTFUL_REFUSALS = (
    r"does not fit in 64 bits|(int beyond 64 bits|array of >).* (one path|another)|must return a scalar"
    r"|never returns for these inputs|holds both .*int beyond 64 bits"
)
# NumPy's OverflowError for an index of 2**63 or more, where a kernel raises IndexError.
HUGE_INDEX = "Python int too large to convert to C long"
# Counted, to show that programs reach the passes that they are shaped for.
OPTIMISATIONS = {
    "vectorised": "at a time",
    "outer-vectorised": "around its inner loops",
    "fused": "fused into",
    "threaded": "runs in parallel",
}


@dataclasses.dataclass(frozen=True)
class Failure:
    # The same for every size of the same fault, so that shrinking does not wander to another.
    kind: str
    description: str


class Judge:
    """Compiles one program, and tries inputs on it. `tally` counts how the runs ended."""

    def __init__(self, program, tally=None, disabled_passes=()):
        self.program = program
        self.tally = collections.Counter() if tally is None else tally
        self.is_parallel = "prange" in program.text()
        self.integers = IntegerWatch(program.overflow)
        self.reference = reference(program, self.integers)
        self.kernel, self.optimised = self._compile(disabled_passes)
        self.sandboxed = self._compile_in_sandbox(disabled_passes)

    @functools.cached_property
    def unoptimised(self):
        """Stands in for CPython on the runs for which CPython's answer is not promised."""
        return self._compile(optional_passes())[1]

    def kernel_text(self):
        return self.program.text()

    def _compile(self, disabled_passes):
        """The kernel, and the way to call it."""
        function = define(self.kernel_text())
        options = {"timeout": TIME_LIMIT, "_settings": {"disabled_passes": disabled_passes, "verify": True}}
        options["parallel"] = self.is_parallel
        if self.program.overflow:
            options["overflow"] = self.program.overflow
        if self.program.decorator == "guvectorize":
            kernel = kb.guvectorize(GUFUNC_LAYOUT, **options)(function)
            return kernel, with_own_output(kernel)
        kernel = getattr(kb, self.program.decorator)(**options)(function)
        return kernel, in_setting(kernel, self.program, function.__globals__)

    def _compile_in_sandbox(self, disabled_passes):
        box = kb.Sandbox(timeout=TIME_LIMIT, compile_timeout=10 * TIME_LIMIT)
        text = IMPORTS + self.program.decorated(self.kernel_text())
        function = define(self.kernel_text())

        @functools.cache
        def load():
            # A sandbox takes no text that has a class.
            return (
                box.compile(function) if "class " in text else box.compile(text, disabled_passes=disabled_passes).kernel
            )

        def call(*arguments):
            kernel = load()
            if self.program.decorator == "vectorize":
                return kernel(*arguments)
            return kernel(*(kb.writable(each) if is_writable(each) else each for each in arguments))

        if self.program.decorator == "guvectorize":
            return with_own_output(call)
        return in_setting(call, self.program, function.__globals__)

    def arguments(self, inputs):
        names = {"np": np, "math": math, "sample": sample}
        exec(inputs.text(self.program.parameters), names)
        return [names[name] for name, _ in self.program.parameters]

    def failure(self, inputs):
        """The way in which the runs disagree, or None."""
        arguments = self.arguments(inputs)
        self.integers.has_overflowed = False
        try:
            witness, expected = "CPython", run(self.reference, arguments)
        except Unspecified:
            witness, expected = "unoptimised", None
        except Inaccurate as error:
            return Failure("inaccurate", str(error))
        ending = "unspecified" if not expected else "raised" if expected.error else "returned"
        # Not in the handler, whose exception would become the context of the kernel's.
        expected = expected or run(self.unoptimised, arguments)
        if str(expected.error) == HUGE_INDEX and isinstance(run(self.optimised, arguments).error, IndexError):
            return None
        if type(expected.error) is NameError and "not defined" in str(expected.error):
            return Failure("invalid program", str(expected.error))
        actual = run(self.optimised, arguments)
        if isinstance(actual.error, kb.CompileError):
            return self._refusal(actual.error)
        if self._overflows_rightly(actual):
            ending, expected = "overflowed", actual
        self.tally[ending] += 1
        # A sandbox writes nothing back after an error.
        all_or_nothing = dataclasses.replace(actual, arguments=tuple(arguments)) if actual.error else actual
        if self.is_parallel and actual.error:
            # Iterations after one that raises may or may not have run.
            actual.arguments = expected.arguments
        if failure := _compare(f"optimised against {witness}", actual, expected):
            return failure
        if "ascontiguousarray(" in self.kernel_text() and self.program.may_be_refused and inputs.layouts:
            # A sandbox gets contiguous copies, which `is` can tell.
            return None
        sandboxed = run(self.sandboxed, arguments)
        if self.program.may_be_refused and isinstance(sandboxed.error, kb.CompileError):
            self.tally["refused in a sandbox"] += 1
            return None
        if self.is_parallel and (ending == "overflowed" or self._overflows_rightly(sandboxed)):
            # A sandbox has one thread, and so other partial sums.
            return None
        return _compare("sandboxed against optimised", sandboxed, all_or_nothing)

    def _overflows_rightly(self, outcome):
        """The kernel may stop anywhere from an operation that leaves int64 to the first use of its result."""
        return isinstance(outcome.error, OverflowError) and self.integers.has_overflowed and not self.program.is_reduced

    def _refusal(self, error):
        self.tally["refused"] += 1
        if self.program.may_be_refused or re.search(RIGHTFUL_REFUSALS, error.message):
            return None
        return Failure(f"refused: {re.sub(r'[0-9]+|`[a-z][0-9]*`', '_', error.message)[:60]}", str(error))


def is_writable(argument):
    return isinstance(argument, np.ndarray) and argument.flags.writeable


def _chain(error, within=()):
    """The exception with its cause and context. Messages may differ, but the numbers that a program gives may not."""
    if error is None or any(error is outer for outer in within):
        return error and "a cycle"
    numbers = [argument for argument in error.args if type(argument) is int]
    cause, context = (_chain(link, (*within, error)) for link in (error.__cause__, error.__context__))
    return f"{type(error).__name__}({numbers}, cause={cause}, context={context}, hidden={error.__suppress_context__})"


def _compare(title, actual, expected):
    errors = " for ".join(
        type(outcome.error).__name__ if outcome.error else "a value" for outcome in (actual, expected)
    )
    if description := outcome_difference(actual, expected):
        return Failure(f"{title}: {errors}", description)
    if any(error and (error.__cause__ or error.__context__) for error in (actual.error, expected.error)):
        chains = _chain(actual.error), _chain(expected.error)
        if chains[0] != chains[1]:
            return Failure(f"{title}: another chain", "raised {}\nexpected {}".format(*chains))
    return None


def first_failure(program, all_inputs, tally=None):
    """The first inputs on which the program fails, with the failure; or None."""
    judge = Judge(program, tally)
    found = next(((inputs, failure) for inputs in all_inputs if (failure := judge.failure(inputs))), None)
    if program.decorator == "njit" and not found and judge.kernel.signatures:
        remarks = judge.kernel.explain()
        judge.tally.update(name for name, words in OPTIMISATIONS.items() if words in remarks)
    return found


def curing_passes(program, inputs):
    """The passes without which the failure goes away."""
    return [name for name in optional_passes() if not Judge(program, disabled_passes=[name]).failure(inputs)]
