"""Makes values of what a visitor put in the form: expressions, which run in the sandbox, and `.npy` files."""

from __future__ import annotations

import io
import math
import warnings
from collections import OrderedDict
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel

from kernbox.errors import CompileError
from kernbox.sandbox import Sandbox, read_npy_header

_IMPORTS = "import cmath\nimport math\nimport numpy as np\n"
_ENTRY = "playground_argument"
_REMEMBERED = 16

DType = Literal[
    "", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
    "float16", "float32", "float64", "complex64", "complex128",
]  # fmt: skip


class Argument(BaseModel):
    name: str
    expression: str = ""
    dtype: DType = ""
    order: Literal["", "C", "F"] = ""
    file: bytes | None = None

    @property
    def is_given(self) -> bool:
        return self.file is not None or bool(self.expression.strip())


class Evaluator:
    """Remembers recent values, so that a run after an edit has the same arguments.

    Each parameter has its own, even for the same expression: they would otherwise share an array, or a random draw.
    """

    def __init__(self, box: Sandbox) -> None:
        self._box = box
        self._values: OrderedDict[tuple[str, str], tuple[object, int]] = OrderedDict()

    def value(self, argument: Argument, source: str) -> object:
        if argument.file is not None:
            value: object = read_npy(argument.file)
        else:
            value = self._evaluate(argument.name, argument.expression.strip(), source)
        return self._converted(value, argument) if argument.dtype or argument.order else value

    def _evaluate(self, name: str, expression: str, source: str) -> object:
        function = f"def {_ENTRY}():\n    return (\n{expression}\n    )\n"
        try:
            return self._run(name, _IMPORTS + function)
        except CompileError as alone:
            # It may use the source's own constants and functions.
            if alone.code != "undefined-name":
                raise
        return self._run(name, f"{source}\n{_IMPORTS}{function}")

    def _run(self, name: str, text: str) -> object:
        if (key := (name, text)) not in self._values:
            report = self._box.compile(text, portable=True)[_ENTRY].run()
            if report.error:
                raise report.error
            self._values[key] = report.value, report.peak_memory
        self._values.move_to_end(key)
        value = self._values[key][0]
        while len(self._values) > _REMEMBERED or sum(size for _, size in self._values.values()) > self._box.memory:
            self._values.popitem(last=False)
        return value

    def _converted(self, value: Any, argument: Argument) -> object:
        if isinstance(value, bytes):
            value = np.frombuffer(value, np.uint8)
        is_array = isinstance(value, np.ndarray)
        if not is_array and not argument.dtype:
            return value
        array = np.asarray(value)
        if array.dtype.kind not in "biufc" and argument.dtype:
            raise TypeError(f"only numbers and arrays of numbers can be converted to {argument.dtype}")
        dtype = np.dtype(argument.dtype or array.dtype)
        if array.size * dtype.itemsize > self._box.memory:
            raise MemoryError(f"as {dtype} it would pass the memory limit of {self._box.memory} bytes")
        with warnings.catch_warnings(action="ignore"):
            converted = array.astype(dtype, order=argument.order or "K")
        return converted if is_array else converted[()]


def read_npy(data: bytes) -> np.ndarray[Any, Any]:
    """Unlike `np.load`, this allocates nothing on the header's word."""
    stream = io.BytesIO(data)
    shape, dtype, order = read_npy_header(stream)
    needed, present = math.prod(shape) * dtype.itemsize, len(data) - stream.tell()
    if present < needed:
        raise ValueError(f"this .npy file is cut short: its header promises {needed} bytes, and it has {present}")
    return np.frombuffer(data, dtype, math.prod(shape), stream.tell()).reshape(shape, order=order).copy("K")
