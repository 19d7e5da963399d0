"""Answers NumPy's questions about one ufunc: which dtypes a call computes in, its identity, and its output sizes."""

from __future__ import annotations

import contextlib
import copyreg
import functools
import inspect
import operator
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from kernbox import _locks, _native
from kernbox._kernel.conversions import kind_rank
from kernbox._ufuncs import foreign
from kernbox._ufuncs.operands import DType, LoopKernel, Requested, element_dtypes
from kernbox.errors import CompileError
from kernbox.types import Scalar, Type, from_dtype


class _Owners(weakref.WeakValueDictionary[int, "Loops"]):
    def __getitem__(self, address: int) -> Loops:
        # NumPy may offer a loop to one thread before the thread that added it has entered it here.
        with _locks.TABLES:
            return super().__getitem__(address)


# NumPy does not tell a loop's resolver which ufunc it serves, only the address of the loop.
BY_METHOD = _Owners()
_BY_UFUNC: weakref.WeakValueDictionary[int, Loops] = weakref.WeakValueDictionary()

# The DType classes of Python's own numbers, which adapt to the other operands (NEP 50).
_WEAK = {"_PyLongDType": 0, "_PyFloatDType": 0.0, "_PyComplexDType": 0j}
_OBJECT = np.dtypes.ObjectDType

# Or None, where NumPy leaves an operand open.
DTypeClass = Any


class Definition(NamedTuple):
    """What NumPy needs to make a ufunc."""

    name: str
    doc: str
    inputs: int
    outputs: int
    signature: str | None
    identity: object
    reorderable: bool
    writable_inputs: list[int]
    sizes_outputs: bool
    is_exposed: bool


class DirectPlan(NamedTuple):
    """What a small call needs to run a loop without NumPy."""

    dtypes: Sequence[DType]
    # For each operand, a number for the name of each core dimension.
    cores: list[list[int]]
    boxed: list[int]


class Loops:
    """A ufunc of a kernel. `requested` fixes the dtypes of its outputs, and a `reducing` one feeds them back in.

    NumPy asks only when no loop matches a call, and remembers the answer by the call's dtypes alone. So an *exposed*
    ufunc, whose callers may pass any keywords, holds only the loop that it would choose for those same inputs.
    """

    def __init__(self, kernel: LoopKernel, requested: Requested, reducing: bool, signature: str | None) -> None:
        self._kernel, self._is_retired = kernel, False
        if signature is not None:
            # The native loop reads this. For an exposed ufunc, `__getattr__` makes its checks first.
            self.kernel = kernel
        self.boxed, self.direct_calls = list(kernel._boxed), _native.DirectCalls()
        self.variant = (requested, reducing) if signature is None else (requested, reducing, signature)
        self._is_exposed = signature is None
        self._requested = requested or (None,) * kernel.nout
        self._reducing = reducing
        self._added: set[tuple[DTypeClass, ...]] = set()
        self._resolved: dict[tuple[DType, ...], list[DType]] = {}
        self._inferences = kernel._inferences

        name, given = kernel.__name__, kernel._options.given
        # pandas replaces a ufunc with its own operation if it knows the name.
        if name in vars(np) or f"__{name}__" in vars(operator) or name == "div":
            name += "_kernel"
        reorderable = given.get("identity") is not None
        definition = Definition(
            name.strip("<>"),
            str(kernel.__doc__ or "").replace("\0", "").encode(errors="replace").decode(),
            kernel.nin,
            kernel.nout,
            kernel.signature,
            kernel.identity,
            reorderable,
            kernel._writable(),
            given.get("sizes") is not None,
            self._is_exposed,
        )
        self.ufunc = _native.new_ufunc(self, definition)
        # Before NumPy 2.2 a ufunc has no attributes of its own.
        if self._is_exposed and hasattr(self.ufunc, "__dict__"):
            for method in ("accumulate", "at", "outer", "reduce", "reduceat"):
                setattr(self.ufunc, method, functools.partial(_call_method, self.ufunc, method))
        _BY_UFUNC[id(self.ufunc)] = self
        # With no output to leave open, `promote` could not answer a call that has exactly a loop's dtypes.
        for declared in () if kernel.nout else kernel._declared:
            self.promote([type(dtype) for dtype in kernel._declared_dtypes(declared)], [None] * kernel.nin)

    def __getattr__(self, name: str) -> LoopKernel:
        if name != "kernel":
            raise AttributeError(name)
        if self._is_retired or self._would_narrow_a_scalar():
            message = f"the operands or the result of `{self.ufunc.__name__}` have changed since this ufunc was made"
            raise CompileError(message, "call the kernel, or take its `.ufunc` again")
        return self._kernel

    def intercept(self, arguments: tuple[Any, ...], keywords: dict[str, Any] | None) -> Any:
        """Take over a call of an exposed ufunc that another library would make on what lies under its nulls."""
        if not foreign.are_handled(arguments[: self._kernel.nin]):
            return NotImplemented
        return foreign.call(self.kernel, arguments, keywords or {})

    def direct_plan(self, *arguments: Any) -> DirectPlan | None:
        """For arguments like these, which are contiguous arrays and Python's numbers."""
        kernel = self._kernel
        if (len(arguments), 1) != (kernel.nin, kernel.nout) or kernel._options.parallel or kernel._writable():
            return None
        cores = kernel.cores if kernel.signature else [[]] * kernel.nargs
        names = list(dict.fromkeys(name for core in cores for name in core))
        if not all(name.isidentifier() for name in names) or "sizes" in kernel._options.given:
            return None
        given = tuple(getattr(each, "dtype", type(each)) for each in arguments)
        if kernel.signature and not all(isinstance(each, np.dtype) for each in given):
            return None
        dtypes = self.ufunc.resolve_dtypes((*given, None))
        return DirectPlan(dtypes, [[names.index(name) for name in core] for core in cores], self.boxed)

    def _would_narrow_a_scalar(self) -> bool:
        """NumPy calls a loop from one dtype to the same on a lone scalar without asking `resolve_descriptors`."""
        for loop in list(self._added) if self.ufunc.nargs == 2 and not self.ufunc.signature else ():
            if loop[0] is loop[1] and not loop[0]._parametric and self._requested[0] is None:
                with contextlib.suppress(CompileError):
                    if not np.can_cast(self.resolve_descriptors([loop[0]()])[1], loop[0]()):
                        return True
        return False

    def pass_to(self, successor: object) -> None:
        """Run the kernel that a reload has put in the place of this one, if its operands are the same."""

        def outline(kernel: LoopKernel) -> object:
            options = kernel._options.given.get("writable_args"), "sizes" in kernel._options.given, kernel._identity
            return kernel.nin, kernel.nout, kernel.signature, kernel._declared, options

        vars(self).pop("kernel", None)
        if self._is_exposed and isinstance(successor, LoopKernel) and outline(self._kernel) == outline(successor):
            self._kernel = successor
        else:
            self._is_retired = True

    def promote(self, given: Sequence[DTypeClass], fixed: Sequence[DTypeClass]) -> list[DTypeClass]:
        """Add the loop for a call with these DType classes, and return its own. The caller has `fixed` some."""
        nin = self._kernel.nin
        classes, unfixed = [cls or given[1] for cls in given[:nin]], [None] * self._kernel.nout
        if _OBJECT in given[nin:] and _OBJECT not in fixed[nin:]:
            # The second half of an answer from below.
            return [*classes, *unfixed]
        if self._is_exposed:
            fixed = [*[None] * nin, *fixed[nin:]]
        is_shadowed = False
        reducing = self._reducing or given[0] is None
        if reducing and (accumulator := fixed[0] or fixed[-1]):
            classes = [accumulator] * nin

        if any(cls._parametric and cls.__name__ not in _WEAK for cls in classes) or self._has_parametric_outputs():
            # The outputs depend on lengths, units and fields, which only `resolve_descriptors` sees.
            inputs = [type(np.dtype(cls.type)) if cls.__name__ in _WEAK else cls for cls in classes]
            open_output = inputs[0] if self._reducing else _OBJECT
            outputs = [open_output if dtype is None else type(dtype) for dtype in self._requested]
            # A second loop for the same inputs would make later calls ambiguous.
            if reducing != self._reducing or any(cls not in (None, own) for cls, own in zip(fixed[nin:], outputs)):
                message = f"`{self._kernel.__name__}.ufunc` cannot reduce these dtypes or choose their outputs"
                raise self._kernel._refusal(message, "call the kernel itself instead of its `.ufunc`")
            loop, parametric = (*inputs, *outputs), True
        else:
            types = [Scalar(cls.type, python=cls.__name__ in _WEAK) for cls in classes]
            pinned = [cls and not cls._parametric and np.dtype(cls.type) for cls in fixed]
            dtypes = self._choose(types, [dtype if isinstance(dtype, np.dtype) else None for dtype in pinned], reducing)
            loop = tuple(cls or type(dtype) for cls, dtype in zip(fixed, dtypes, strict=True))
            # Whoever holds an exposed ufunc must get other outputs when a captured value changes its type.
            parametric = self._is_exposed or any(cls._parametric for cls in loop)
            if self._is_exposed and not any(fixed) and not self._kernel._declared:
                is_shadowed = self._shadow(dtypes)

        with _locks.TABLES:
            if loop not in self._added:
                table = _native.add_loop(self.ufunc, loop, parametric)
                self._added.add(loop)
                entries = table.values() if isinstance(table, dict) else table
                BY_METHOD.update({id(method): self for dtypes, method in entries if dtypes == loop})
        # NumPy gives up if the answer is the question.
        if is_shadowed:
            return [*loop[:nin], *([_OBJECT] * len(unfixed) if loop[:nin] == tuple(given[:nin]) else unfixed)]
        return [*loop[:nin], *unfixed] if loop == tuple(given) else list(loop)

    def _shadow(self, dtypes: list[DType]) -> bool:
        """Have NumPy remember the loop for a `dtype=` that casts the inputs, before this one could match that call."""
        inputs, outputs = dtypes[: self._kernel.nin], dtypes[self._kernel.nin :]
        if all(dtype == outputs[0] for dtype in inputs) or any(kind_rank(dtype) == 4 for dtype in outputs):
            return False
        signature: Any = (*[None] * len(inputs), *map(type, outputs))
        self.ufunc.resolve_dtypes((*inputs, *[None] * len(outputs)), signature=signature, casting="unsafe")
        return True

    def resolve_descriptors(self, given: Sequence[DType | None]) -> list[DType]:
        """The dtypes of a loop whose DType classes leave them open."""
        inputs = tuple(np.result_type(dtype) for dtype in given[: self._kernel.nin] if dtype is not None)
        if self._is_exposed and (inferences := self._kernel._current_inferences()) is not self._inferences:
            self._inferences, self._resolved = inferences, {}
        resolved = self._resolved
        if inputs not in resolved:
            types = [Scalar(dtype) for dtype in inputs]
            resolved[inputs] = self._choose(types, [None] * self._kernel.nargs, self._reducing)
        return resolved[inputs]

    def identity_as(self, dtype: DType) -> object:
        """None if the dtype cannot hold it. An infinity is its extreme, and -1 has all bits set, as in NumPy."""
        identity = self._kernel.identity
        if identity is None or dtype.kind not in "biu" or identity == -1:
            return None if identity is None else np.array(identity).astype(dtype)
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        number = {-np.inf: low, np.inf: high}.get(exact := np.asarray(identity).item(), exact)
        is_held = number == number.real and low <= number.real <= high and number.real % 1 == 0
        return np.array(int(number.real), dtype) if is_held else None

    def size_outputs(self, sizes: list[int]) -> list[int]:
        """Fill in the core dimensions that are still -1, by the kernel's `sizes` option."""
        kernel = self._kernel
        known = dict(zip(dict.fromkeys(name for core in kernel.cores for name in core), sizes, strict=True))
        inputs = {name: known[name] for core in kernel.cores[: kernel.nin] for name in core if not name.isdigit()}
        function = kernel._options.given["sizes"]
        parameters = inspect.signature(function).parameters
        takes_all = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
        answer = function(**{name: size for name, size in inputs.items() if takes_all or name in parameters})
        subject = f"the `sizes` of {kernel.__name__}()"
        if not isinstance(answer, dict) or not answer.keys() <= known.keys():
            raise ValueError(f"{subject} must return a dict of some of the dimensions {list(known)}, not {answer!r}")
        for name, size in answer.items():
            if operator.index(size) < 0 or known[name] not in (-1, size):
                problem = "which is negative" if size < 0 else f"but the arrays have {known[name]}"
                raise ValueError(f"{subject} gives size {size} to core dimension `{name}`, {problem}")
        return list((known | answer).values())

    def _has_parametric_outputs(self) -> bool:
        return any(dtype is not None and kind_rank(dtype) == 4 for dtype in self._requested)

    def _choose(self, given: list[Scalar], fixed: list[DType | None], reducing: bool) -> list[DType]:
        """The dtype of each operand."""
        kernel = self._kernel
        for index, scalar in enumerate(given):
            try:
                given[index] = Scalar(from_dtype(scalar.dtype).dtype.newbyteorder("="), scalar.python)
            except CompileError as error:
                raise kernel._name_argument(index, error) from None
        if all(scalar.python for scalar in given):
            given = [Scalar(scalar.dtype) for scalar in given]
        outputs = [b if a is None else a for a, b in zip(self._requested, fixed[kernel.nin :], strict=True)]
        fixed = [*fixed[: kernel.nin], *outputs]
        return (
            self._choose_declared(given, fixed, reducing) if kernel._declared else self._infer(given, fixed, reducing)
        )

    def _choose_declared(self, given: list[Scalar], fixed: list[DType | None], reducing: bool) -> list[DType]:
        """An exact match, or else NumPy's choice: the first signature to which every input casts safely."""
        kernel = self._kernel
        # Of the signatures with the same inputs, a ufunc can hold only one.
        offered: dict[tuple[DType, ...], list[DType]] = {}
        for loop in map(kernel._declared_dtypes, kernel._declared):
            if _agrees(self._requested, loop[kernel.nin :]):
                offered.setdefault(tuple(loop[: kernel.nin]), loop)
        allowed = [loop for loop in offered.values() if _agrees(fixed, loop) and (not reducing or loop[0] == loop[-1])]
        if not allowed:
            need = "returns the type of its first argument" if reducing else "has the dtypes that were asked for"
            listed = ", ".join(map(repr, kernel._declared))
            raise kernel._refusal(
                f"no signature of `{kernel.__name__}` {need}\n  signatures: {listed}", "add one that does"
            )
        highest = max(kind_rank(scalar.dtype) for scalar in given if not scalar.python)

        def fits(found: Type, wanted: Type) -> bool:
            source, target = element_dtypes([found, wanted])
            is_weak = isinstance(found, Scalar) and found.python and kind_rank(source) <= highest
            return (is_weak and kind_rank(source) <= kind_rank(target) < 4) or np.can_cast(source, target)

        exact = [loop for loop in allowed if loop[: kernel.nin] == element_dtypes(given)]
        safe = [loop for loop in allowed if all(map(fits, given, map(Scalar, loop)))]
        # Given a dtype, NumPy judges the casts of the inputs by `casting=`.
        forced = allowed if any(dtype is not None for dtype in fixed) else []
        if choices := exact + safe + forced:
            return choices[0]
        raise kernel._refuse_types(given, fits)

    def _infer(self, given: list[Scalar], fixed: list[DType | None], reducing: bool) -> list[DType]:
        kernel = self._kernel
        wanted = fixed[kernel.nin :]
        if kernel.signature and all(dtype is not None for dtype in self._requested):
            return self._first_that_compiles(given, fixed)
        refusal = None
        for inputs in self._candidates(given, fixed, reducing):
            try:
                natural = kernel._natural_outputs(inputs)
                while reducing and wanted[0] is None and (wider := np.result_type(inputs[0], natural[0])) != inputs[0]:
                    inputs = [wider] * kernel.nin
                    natural = kernel._natural_outputs(inputs)
            except CompileError as error:
                refusal = refusal or error
                continue
            outputs = [found if dtype is None else dtype for found, dtype in zip(natural, wanted, strict=True)]
            outputs = [inputs[0]] if self._reducing else outputs
            # Only a ufunc that was made for these outputs may hold a loop that converts to them.
            converts = self._reducing or any(dtype is not None for dtype in self._requested)
            if all(np.can_cast(a, b, "same_kind" if converts else "no") for a, b in zip(natural, outputs, strict=True)):
                return inputs + outputs
            message = f"`{kernel.__name__}` returns {', '.join(map(str, natural))}, not {', '.join(map(str, outputs))}"
            refusal = refusal or kernel._refusal(message, "leave out `dtype=`, and convert the result with `.astype`")
        assert refusal
        raise refusal

    def _first_that_compiles(self, given: list[Scalar], fixed: list[DType | None]) -> list[DType]:
        """For a gufunc whose outputs are all given, since it stores into them whatever they are."""
        outputs = [dtype for dtype in fixed[self._kernel.nin :] if dtype is not None]
        *others, last = self._candidates(given, fixed[: self._kernel.nin], False)
        for inputs in others:
            try:
                self._kernel._infer_loop(*inputs, *outputs)
            except CompileError:
                continue
            return inputs + outputs
        return last + outputs

    def _candidates(self, given: list[Scalar], fixed: list[DType | None], reducing: bool) -> Iterator[list[DType]]:
        """Dtypes for the inputs, best first and without repeats."""
        own = element_dtypes(given)
        numbers = [scalar.dtype for scalar in given if not scalar.python and kind_rank(scalar.dtype) < 4]
        zeros = [dtype.type(0).item() if scalar.python else None for scalar, dtype in zip(given, own, strict=True)]
        adapted = [
            dtype if zero is None else np.result_type(*numbers, zero) for dtype, zero in zip(own, zeros, strict=True)
        ]
        # A Python int becomes a float beside floats, as in NumPy, unless the kernel counts or indexes with it.
        choices = [[np.result_type(*own)] * len(own)] if reducing else [adapted, own]
        if (target := next((dtype for dtype in fixed[len(given) :] if dtype is not None), None)) is not None:
            # `dtype=` is the type in which NumPy computes.
            is_natural = all(np.can_cast(dtype, target, "same_kind") for dtype in adapted)
            if self._is_exposed and any(dtype is None for dtype in fixed[len(given) :]):
                # `_shadow` cannot foresee each `signature=` that fixes only some outputs.
                is_natural = False
            choices.insert(0 if is_natural or reducing else len(choices), [target] * len(own))
        pinned = (tuple(a if b is None else b for a, b in zip(choice, fixed, strict=False)) for choice in choices)
        return map(list, dict.fromkeys(pinned))


def _call_method(ufunc: np.ufunc, method: str, /, *arguments: Any, **keywords: Any) -> Any:
    if foreign.are_handled([*arguments, *keywords.values()]):
        return getattr(_BY_UFUNC[id(ufunc)].kernel, method)(*arguments, **keywords)
    return getattr(np.ufunc, method)(ufunc, *arguments, **keywords)


def hand_over(old: object, new: object) -> None:
    for loops in list(_BY_UFUNC.values()):
        if loops._kernel is old:
            loops.pass_to(new)


def _agrees(wanted: Sequence[DType | None], dtypes: Sequence[DType]) -> bool:
    return all(one is None or one == dtype for one, dtype in zip(wanted, dtypes, strict=True))


def _reduce_ufunc(ufunc: np.ufunc) -> Any:
    loops = _BY_UFUNC.get(id(ufunc))
    return (loops._kernel._variant, loops.variant) if loops else _reduce_other_ufunc(ufunc)


# Dask puts the ufunc itself in its graph, and NumPy would pickle it as a bare name. Other ufuncs are passed on.
_reduce_other_ufunc: Any = copyreg.dispatch_table[np.ufunc]
copyreg.pickle(np.ufunc, _reduce_ufunc)
