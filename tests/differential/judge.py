"""Runs a program in CPython, under a decorator and in a sandbox, and says how they disagree."""

import collections
import dataclasses
import functools
import re

import numpy as np

import kernbox as kb
from kernbox._native import optional_passes
from support.compare import outcome_difference, run
from support.source import define
from support.widths import vector_width

from .integers import IntegerWatch
from .reference import Inaccurate, in_setting, reference, with_own_output
from .sharing import is_mutable
from .tree import GUFUNC_LAYOUT
from .unspecified import Unspecified
from .variants import EVERY_VARIANT

IMPORTS = "import math\nimport numpy as np\nimport kernbox as kb\n"
# Generated programs end within milliseconds, so this catches a loop that was compiled wrongly.
TIME_LIMIT = 20
# A constant beyond 64 bits; a ufunc that always raises, so has no dtype; and a chain that depends on the path.
RIGHTFUL_REFUSALS = (
    r"does not fit in 64 bits|must return a scalar|never returns for these inputs|within its own handler"
)
# NumPy's OverflowError for an index of 2**63 or more, where a kernel raises IndexError.
HUGE_INDEX = "Python int too large to convert to C long"
# A kernel gives up where NumPy only guesses whether two operands overlap.
CANNOT_TELL = "cannot tell what NumPy would have stored"
# Counted, to show that programs reach the passes that they are shaped for.
OPTIMISATIONS = {
    "vectorised": "at a time",
    "outer-vectorised": "around its inner loops",
    "fused": "fused into",
    "threaded": "runs in parallel",
    "in parts": "an array of its own",
    "in registers": "kept in registers",
    "in strips": "full width",
}


@dataclasses.dataclass(frozen=True)
class Failure:
    # The same for every size of the same fault, so that shrinking does not wander to another.
    kind: str
    description: str


class Judge:
    """Compiles one program, and tries inputs on it. `tally` counts how the runs ended."""

    def __init__(self, program, tally=None, disabled_passes=(), variants=EVERY_VARIANT):
        self.program = program
        self.tally = collections.Counter() if tally is None else tally
        self.disabled_passes, self.variants = disabled_passes, variants
        self.is_parallel = "prange" in program.text
        self.is_refused = False
        has_uint64 = "uint64" in program.text or any(ty.dtype == "uint64" for _, ty in program.parameters)
        self.integers = IntegerWatch(program.overflow, has_uint64)
        self.reference = reference(program, self.integers)
        self.function = define(self.kernel_text())
        self.kernel, self.optimised = self._compile(disabled_passes)

    @functools.cached_property
    def unoptimised(self):
        """Stands in for CPython on the runs for which CPython's answer is not promised."""
        self.tally["unoptimised"] += 1
        return self._compile(optional_passes())[1]

    def kernel_text(self):
        return self.program.text

    def _compile(self, disabled_passes):
        """The kernel, and the way to call it."""
        function, settings = self.function, {"disabled_passes": disabled_passes, "verify": self.variants.verified}
        options = {"timeout": TIME_LIMIT, "parallel": self.is_parallel, "_settings": settings}
        if self.program.overflow:
            options["overflow"] = self.program.overflow
        if self.program.decorator == "guvectorize":
            kernel = kb.guvectorize(GUFUNC_LAYOUT, **options)(function)
            return kernel, with_own_output(kernel)
        kernel = getattr(kb, self.program.decorator)(**options)(function)
        return kernel, in_setting(kernel, self.program, function.__globals__)

    @functools.cached_property
    def sandboxed(self):
        self.tally["sandboxed"] += 1
        box = kb.Sandbox(timeout=TIME_LIMIT, compile_timeout=10 * TIME_LIMIT)
        text = IMPORTS + self.program.decorated(self.kernel_text())

        @functools.cache
        def load():
            # The objects that are passed must be of the kernel's own classes.
            if "class " in text:
                return box.compile(self.function)
            return box.compile(text, disabled_passes=self.disabled_passes).kernel

        def call(*arguments):
            kernel = load()
            if self.program.decorator == "vectorize":
                return kernel(*arguments)
            return kernel(*(kb.writable(each) if is_writable(each) else each for each in arguments))

        if self.program.decorator == "guvectorize":
            return with_own_output(call)
        return in_setting(call, self.program, self.function.__globals__)

    def arguments(self, inputs):
        # The list is for `in_setting`.
        return inputs.arguments(self.program.parameters) + [[]] * (self.program.decorator == "njit")

    def failure(self, inputs, arguments=None):
        """The way in which the runs disagree, or None."""
        with vector_width(inputs.width):
            found = self._failure(inputs, arguments or self.arguments(inputs))
        return found and dataclasses.replace(found, description=f"{found.description}\n(at {inputs.width} bits)")

    def _failure(self, inputs, arguments):
        self.integers.has_overflowed = False
        try:
            witness, expected = "CPython", run(self.reference, arguments)
        except Unspecified:
            witness, expected = "unoptimised", None
        except Inaccurate as error:
            return Failure("inaccurate", str(error))
        if not expected and not self.variants.unoptimised:
            self.tally["skipped"] += 1
            return None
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
        if isinstance(actual.error, NotImplementedError) and CANNOT_TELL in str(actual.error):
            self.tally["gave up"] += 1
            return None
        if expected.error and isinstance(actual.error, TypeError) and "\nhint: " in str(actual.error):
            # The member of a union that a kernel cannot use there. Python raises too, though perhaps another class.
            expected = dataclasses.replace(expected, error=actual.error)
        if self.program.decorator == "vectorize" and _is_unsigned_for_ints(actual.value, expected.value):
            expected = dataclasses.replace(expected, value=expected.value.astype(np.uint64))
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
        if not (self.variants.sandboxed and self.program.suits_a_sandbox):
            return None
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
        # A zero keeps a whole product small, but not the share of another thread.
        may_overflow = self.integers.has_overflowed or (self.is_parallel and "*= " in self.program.text)
        return isinstance(outcome.error, OverflowError) and may_overflow and not self.program.is_reduced

    def _refusal(self, error):
        if self.program.may_be_refused or re.search(RIGHTFUL_REFUSALS, error.message):
            self.is_refused = True
            return None
        return Failure(f"refused: {re.sub(r'[0-9]+|`[a-z][0-9]*`', '_', error.message)[:60]}", str(error))


def _is_unsigned_for_ints(actual, expected):
    """A ufunc's dtype cannot depend on the values, so `int` of a uint64 gives that, however small they all are."""
    dtypes = [getattr(result, "dtype", None) for result in (actual, expected)]
    return dtypes == [np.dtype(np.uint64), np.dtype(np.int64)] and (expected >= 0).all()


def is_writable(argument):
    if isinstance(argument, np.ndarray):
        return argument.flags.writeable
    return is_mutable(argument)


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


def _layouts(arguments):
    """What a kernel is compiled anew for, among the inputs of one program."""
    arrays = (each for each in arguments if isinstance(each, np.ndarray))
    return tuple((each.dtype, *(each.flags[name] for name in "CFWA")) for each in arrays)


def first_failure(program, all_inputs, tally=None, variants=EVERY_VARIANT):
    """The first inputs on which the program fails, with the failure; or None."""
    judge = Judge(program, tally, variants=variants)
    judge.tally.update(name for name in ("verified", "every_layout") if getattr(variants, name))
    cases = [(inputs, judge.arguments(inputs)) for inputs in all_inputs]
    layouts = [_layouts(arguments) for _, arguments in cases]
    commonest = max(reversed(layouts), key=layouts.count)
    for (inputs, arguments), layout in zip(cases, layouts):
        if layout != commonest and not variants.every_layout:
            judge.tally["skipped"] += 1
        elif failure := judge.failure(inputs, arguments):
            return inputs, failure
        elif judge.is_refused:
            judge.tally["refused"] += 1
            return None
    if variants.verified and program.decorator == "njit" and judge.kernel.signatures:
        remarks = judge.kernel.explain()
        judge.tally.update(name for name, words in OPTIMISATIONS.items() if words in remarks)
    return None


def curing_passes(program, inputs, variants):
    """The passes without which the failure goes away."""
    return [name for name in optional_passes() if not Judge(program, None, [name], variants).failure(inputs)]
