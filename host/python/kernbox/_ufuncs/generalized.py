"""The kernels that `guvectorize` makes."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, Unpack

import numpy as np

from kernbox import _native
from kernbox._kernel import Types
from kernbox._locks import lazy_attribute
from kernbox._options import Options
from kernbox._resolve import functions
from kernbox._typing import Written
from kernbox._ufuncs.broadcast import BroadcastKernel
from kernbox._ufuncs.operands import DType, Requested, element_dtypes
from kernbox._wording import counted
from kernbox.errors import CompileError
from kernbox.types import Array, Scalar, Signature, none

if TYPE_CHECKING:
    from kernbox._ufuncs.call_types import GufuncKeywords, Operand


class GufuncKernel(BroadcastKernel, Generic[Written]):
    """A function of arrays compiled by `guvectorize`. It has the keywords and attributes of a generalized ufunc.

    Its ``signature`` is the layout, and its ``ufunc`` the real `numpy.ufunc`.
    """

    py_func: Written
    signature: str

    if TYPE_CHECKING:
        # The layout, which a checker cannot read, decides the number of operands and whether the result is an array.
        def __call__(self, x: Operand, /, *more: Operand, **keywords: Unpack[GufuncKeywords]) -> Any: ...

    def __new__(cls, original: Any, declared: tuple[Signature, ...], options: Options) -> Self:
        layout = "".join(options.given["signature"].split())
        cores, inputs = _native.read_layout(layout, bool(declared))
        if (sizes := options.given.get("sizes")) is not None and not callable(sizes):
            raise TypeError("`sizes` must be a function, as in `sizes=lambda n: {'m': n - 1}`")
        self = cls._create(original, functions.with_named_parameters(original), declared, options, generalized=True)
        self.signature, self.cores = layout, cores
        self._start(inputs)
        if (count := len(self._parameters())) != self.nargs:
            message = f"`{self.__name__}` has {counted(count, 'parameter')}, but {layout} has {self.nargs}"
            raise self._refusal(message, "give the function one parameter for each input and each output")
        # As in Numba, a scalar input may be declared as an array, and is then read as `value[0]`.
        arrays = [index for index, ty in enumerate(declared[0].args if declared else ()) if isinstance(ty, Array)]
        changed = [*self._named_writable(), *range(inputs, self.nargs)]
        self._boxed = [index for index, core in enumerate(self.cores) if not core and index in arrays + changed]
        return self

    def _run(self, arguments: Sequence[Any], keywords: dict[str, Any], is_exposed: bool = False) -> Any:
        requested: Requested = ()
        out = tuple(arguments[self.nin :]) or keywords.get("out")
        if out is not None and not self._declared:
            # The function works in the caller's own array, as it would under CPython.
            arrays = [*(out if isinstance(out, tuple) else [out]), *[None] * self.nout][: self.nout]
            requested = tuple(
                array.dtype.newbyteorder("=") if isinstance(array, np.ndarray) else None for array in arrays
            )
        try:
            result = self._ufunc_for(keywords, requested, is_exposed=is_exposed)(*arguments, **keywords)
        except ValueError as error:
            raise self._name_dimension(error) from error.__cause__
        if self._lost_result:
            self._warn(self._lost_result, None)
        return result

    def _variant(self, requested: Requested = (), reducing: bool = False, signature: str | None = None) -> Any:
        # Beside other outputs or changed inputs, or in code for Numba, an unfilled output may be there only for show.
        if not self._options.rules and self._lost_result and self.nout == 1 and not self._options.follows_numba:
            if not self._writable():
                raise self._refusal(*self._lost_result.split("\nhint: "))
        return super()._variant(requested, reducing, signature)

    @lazy_attribute
    def _lost_result(self) -> str | None:
        """A warning for an output that the function never fills, since it returns the result or rebinds the name."""
        nodes = list(ast.walk(functions.syntax_of(functions.source_of(self._function))))
        names = {(node.id, type(node.ctx)) for node in nodes if isinstance(node, ast.Name)}
        updated = {ast.unparse(node.target) for node in nodes if isinstance(node, ast.AugAssign)}
        returns = any(isinstance(node, ast.Return) and node.value for node in nodes)
        for name in self._parameters()[self.nin :]:
            if (name, ast.Load) not in names and name not in updated and (returns or (name, ast.Store) in names):
                cause = f"`{name} = ...` only rebinds the name" if (name, ast.Store) in names else "`return` is ignored"
                return f"`{self.__name__}` never fills its output `{name}`: {cause}\nhint: write `{name}[:] = ...`"
        return None

    def _name_dimension(self, error: ValueError) -> ValueError:
        """NumPy's complaint about core dimensions, in the names that the user chose."""
        found = re.match(r"\w+: (Input|Output) operand (\d+) (.*)", str(error))
        if not found or (error.__traceback__ and error.__traceback__.tb_next):
            return error
        index = int(found[2]) + (self.nin if found[1] == "Output" else 0)
        core, subject = self.cores[index], f"{self.__name__}() argument `{self._parameters()[index]}`"
        if sizes := re.search(r"mismatch in its core dimension (\d+).*size (\d+) is different from (\d+)", found[3]):
            name = core[int(sizes[1])]
            first = next(other for other, names in zip(self._parameters(), self.cores, strict=True) if name in names)
            origin = "the layout requires" if name.isdigit() else f"`{first}` has"
            message = f"has size {sizes[2]} in core dimension `{name}`, but {origin} size {sizes[3]}"
        elif unknown := re.search(r"core dimension (\d+) unspecified", found[3]):
            name = core[int(unknown[1])]
            message = f"has core dimension `{name}`, whose size no input gives; {how_to_size(name)}"
        elif rank := re.search(r"not have enough dimensions \(has (\d+)", found[3]):
            message = f"has {counted(int(rank[1]), 'dimension')}, too few for its core dimensions ({', '.join(core)})"
        else:
            return error
        return ValueError(f"{subject} {message} (layout {self.signature})")

    def _heading(self) -> str:
        return f"gufunc kernel {self.__qualname__} {self.signature}"

    def _describe(self) -> functions.Description:
        inputs = [[""] if index in self._boxed else core for index, core in enumerate(self.cores[: self.nin])]
        return super()._describe()._replace(core_dimensions=(inputs, self.cores[self.nin :]))

    def _check_signatures(self) -> None:
        for signature in self._declared:
            if signature.return_type not in (None, none):
                raise self._refusal(f"the signature {signature} has a result", "a gufunc fills its outputs; use `void`")
            for index, (name, ty) in enumerate(zip(self._parameters(), signature.args, strict=False)):
                rank = self._rank(index)
                if not isinstance(ty, Scalar | Array) or (ty.ndim if isinstance(ty, Array) else 0) != rank:
                    given = counted(rank, "dimension")
                    message = f"`{name}` is declared as {ty}, but the layout {self.signature} gives it {given}"
                    hint = "declare one `:` for each core dimension, and `[:]` for a scalar output"
                    raise self._refusal(message, hint)
        super()._check_signatures()

    def _count_outputs(self) -> int:
        return len(self.cores) - self.nin

    def _rank(self, operand: int) -> int:
        return len(self.cores[operand]) + (operand in self._boxed)

    def _writable(self) -> list[int]:
        return self._named_writable() or ([] if self.nout else self._stored_inputs)

    @lazy_attribute
    def _stored_inputs(self) -> list[int]:
        dtypes = self._declared_dtypes(self._declared[0])
        operands = [Array(Scalar(dtype), 1 + self._rank(index), "R") for index, dtype in enumerate(dtypes)]
        return [index for index, stored in enumerate(self._infer(operands).stored) if stored is not None]

    def _named_writable(self) -> list[int]:
        given = self._options.given.get("writable_args", ())
        names = self._parameters() if given else []
        for item in given:
            if item not in names and item not in range(len(names)):
                raise ValueError(f"`writable_args` names {item!r}, but the parameters are {', '.join(names)}")
        return [names.index(item) if isinstance(item, str) else item for item in given]

    def _signature_of(self, arguments: Types) -> Types:
        dtypes = element_dtypes(arguments)
        for declared in self._declared:
            if element_dtypes(declared.args) == dtypes:
                return declared.args
        ranks = [ty.ndim - 1 for ty in arguments if isinstance(ty, Array)]
        return tuple(Array(Scalar(dtype), rank, "A") if rank else Scalar(dtype) for dtype, rank in zip(dtypes, ranks))

    def _declared_dtypes(self, signature: Signature) -> list[DType]:
        return element_dtypes(signature.args)

    def _natural_outputs(self, inputs: Sequence[DType]) -> list[DType]:
        """Starts from the narrowest dtype and widens it, since what is stored may depend on what was stored."""
        # A body such as `out /= count` does not compile for the narrower ones.
        wider = [np.result_type(inputs[0], zero) for zero in (0, 0.0, 0j) if inputs[0].kind in "biufc"]
        refusals = []
        for start in dict.fromkeys([np.dtype(bool), inputs[0], *wider]):
            try:
                return self._widen_outputs(inputs, start)
            except CompileError as error:
                refusals.append(error)
        raise refusals[1 if inputs[0].kind != "b" else 0]

    def _widen_outputs(self, inputs: Sequence[DType], start: DType) -> list[DType]:
        outputs, tried = [start] * self.nout, []
        while outputs not in tried:
            tried.append(outputs)
            stored = self._infer_loop(*inputs, *outputs).stored[self.nin :]
            outputs = [inputs[0] if dtype is None else dtype for dtype in stored]
        return outputs


def how_to_size(dimension: str) -> str:
    return f"pass `out=`, or give `guvectorize` the option `sizes=lambda ...: {{'{dimension}': ...}}`"
