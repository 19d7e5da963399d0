"""A record is a view of one element of a structured array, as in NumPy, so that a store to a field writes through."""

import operator
from collections.abc import Iterator

import numpy as np

from ..core.arrays import assign, copy_elements
from ..primitives import (
    Array,
    DType,
    Value,
    describe,
    dtype_details,
    get,
    implements,
    instance,
    is_constant,
    kind,
    position,
    refuse,
    static_range,
)
from .fields import attribute_view, field_view, write_field


def load_record(view: Array) -> Value:
    return instance(Record, _view=view)


def store_record(view: Array, value: Value) -> None:
    """Fields are matched by position. A value that is neither a record nor a tuple goes to every field."""
    names = view.dtype.names
    if isinstance(value, (list, range)):
        refuse(f"cannot store {describe(value)} in a record", "write the fields as a tuple")
    if isinstance(value, (Record, tuple)) and len(value) != len(names):
        refuse(f"cannot store {len(value)} fields in {view.dtype}", "give one value for each field")
    for index, name in numbered(names):
        if isinstance(value, Record):
            copy_elements(field_view(view, name), field_view(value._view, value.dtype.names[index]))
        else:
            assign(field_view(view, name), value[index] if isinstance(value, tuple) else value)


def numbered(names: Value) -> Value:
    """Unlike `enumerate`, a loop over this is unrolled."""
    return tuple((index, names[index]) for index in static_range(len(names)))


def content(field: Array) -> Value:
    return get(field, ()) if field.ndim == 0 else field


def have_same_names(first: Value, second: Value) -> bool:
    return len(first) == len(second) and all(name == second[index] for index, name in numbered(first))


def are_numeric(first: Array, second: Array) -> bool:
    return kind(first) in "biufc" and kind(second) in "biufc"


@implements("numpy.void")
class Record:
    """An element of a structured array, with its fields by name, by position and as attributes."""

    _view: Array

    @property
    def dtype(self) -> DType:
        """The dtype of its array."""
        return self._view.dtype

    def _field(self, key: Value) -> Array:
        names = self.dtype.names
        if is_constant(key) and isinstance(key, str):
            return field_view(self._view, key)
        if is_constant(key):
            return field_view(self._view, names[position(key, len(names), "invalid index ({})")])
        details = dtype_details(self.dtype)
        if any(dtype != details[0][1] or shape != details[0][3] for _, dtype, _, shape in details):
            refuse(
                f"the fields of {self.dtype} differ in type, so which one is meant must be known while compiling",
                "write its name as a literal, or loop over `dtype.names`",
            )
        index = self._position_of(key) if isinstance(key, str) else operator.index(key)
        return tuple(field_view(self._view, name) for name in names)[position(index, len(names), "invalid index ({})")]

    def _position_of(self, wanted: str) -> int:
        for index, name in numbered(self.dtype.names):
            if wanted == name:
                return int(index)
        raise ValueError(f"no field of name {wanted}")

    def __getitem__(self, key: Value) -> Value:
        return content(self._field(key))

    def __setitem__(self, key: Value, value: Value) -> None:
        write_field(self._field(key), value)

    def __item__(self, index: int) -> Value:
        return self[index]

    def __getattr__(self, name: str) -> Value:
        return content(attribute_view(self._view, name))

    def __setattr__(self, name: str, value: Value) -> None:
        write_field(attribute_view(self._view, name), value)

    def __len__(self) -> int:
        return len(self.dtype.names)

    def __iter__(self) -> Iterator[Value]:
        for name in self.dtype.names:
            yield self[name]

    def __bool__(self) -> bool:
        return any(np.any(field_view(self._view, name)) for name in self.dtype.names)

    def __eq__(self, other: Value) -> Value:
        if not isinstance(other, Record) or not have_same_names(self.dtype.names, other.dtype.names):
            refuse(
                f"{self.dtype} can be compared only with a record whose fields have the same names",
                "compare the fields one by one",
            )
        are_equal = np.bool_(True)
        for name in self.dtype.names:
            own, others = field_view(self._view, name), field_view(other._view, name)
            if own.shape != others.shape or (kind(own) != kind(others) and not are_numeric(own, others)):
                refuse(f"the two fields `{name}` have no common type", "compare the fields one by one")
            are_equal &= np.all(own == others) if own.ndim > 0 else own == others
        return are_equal

    def __ne__(self, other: Value) -> Value:
        return ~self.__eq__(other)

    def copy(self) -> Value:
        """A record with memory of its own."""
        copied = np.zeros((), self.dtype)
        store_record(copied, self)
        return load_record(copied)
