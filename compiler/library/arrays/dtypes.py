"""Questions about dtypes. All are answered while compiling."""

import numpy as np

from ..core.arrays import kind_rank
from ..primitives import (
    DType,
    Value,
    canonical_dtype,
    cast,
    dtype_details,
    dtype_of,
    implements,
    is_array,
    is_constant,
    is_number,
    is_python,
    kind,
    promote,
    refuse,
    static_range,
)
from ..times import units as time_units

STANDARD_KINDS = (
    *(("bool", "b"), ("signed integer", "i"), ("unsigned integer", "u"), ("integral", "iu")),
    *(("real floating", "f"), ("complex floating", "c"), ("numeric", "iufc")),
)


def is_count(dtype: DType) -> bool:
    """Whether every value of the dtype is a number of some unit of time."""
    return kind(dtype) in "biu" and dtype_of(dtype) != np.uint64


@implements("numpy.promote_types")
def promote_types(type1: DType, type2: DType, /) -> DType:
    """The smallest dtype to which both can be cast safely."""
    first, second = dtype_of(type1), dtype_of(type2)
    if canonical_dtype(first) == canonical_dtype(second):
        return canonical_dtype(first)
    if kind(first) in "biufc" and kind(second) in "biufc":
        return dtype_of(promote(cast(0, first), cast(0, second))[0])
    if kind(first) == kind(second) and kind(first) in "SU":
        return first if first.itemsize >= second.itemsize else second
    if kind(first) in "mM" and kind(second) in "mM":
        return time_units.common_dtype(kind(first) if kind(second) == "m" else "M", first, second)
    for duration, other in (first, second), (second, first):
        if kind(duration) == "m" and is_count(other):
            return duration
    hint = (
        "take one field of the records" if "V" in (kind(first), kind(second)) else "convert one of them with `astype`"
    )
    refuse(f"a kernel finds no common dtype for {first} and {second}", hint)


def common_dtype(dtypes: tuple[DType, ...]) -> DType:
    # Promotion is not associative: int8, uint8 and float16 give float16 only if the float is met first.
    common = dtypes[0]
    for dtype in dtypes:
        if kind(dtype) in "fc":
            common = dtype
    for dtype in dtypes:
        common = promote_types(common, dtype)
    return common


@implements("numpy.result_type")
def result_type(*arrays_and_dtypes: Value) -> DType:
    """The dtype that an operation on these gives. Python's numbers adapt to the others."""
    strong = tuple(dtype_of(each) for each in arrays_and_dtypes if not is_python(each))
    if len(strong) == 0:
        return common_dtype(tuple(dtype_of(each) for each in arrays_and_dtypes))
    common = common_dtype(strong)
    for each in arrays_and_dtypes:
        if is_python(each) and kind(common) in "biufc":
            common = dtype_of(promote(cast(0, common), type(each)(0))[0])
        elif is_python(each):
            common = promote_types(common, dtype_of(each))
    return common


@implements("numpy.can_cast")
def can_cast(from_: Value, to: DType, casting: str = "safe") -> bool:
    """Whether a rule allows the cast from one dtype to another."""
    if not (is_constant(casting) and casting in ("no", "equiv", "safe", "same_kind", "unsafe")):
        refuse("casting must be the literal 'no', 'equiv', 'safe', 'same_kind' or 'unsafe'", "write one of those")
    if is_python(from_):
        refuse("np.can_cast does not take a Python number", "pass a dtype")
    source, target = from_.dtype if is_array(from_) or is_number(from_) else np.dtype(from_), np.dtype(to)
    if casting == "unsafe" or source == target:
        return True
    if casting == "no" or casting == "equiv":
        return casting == "equiv" and dtype_of(source) == dtype_of(target)
    if kind(source) in "biufc" and kind(target) in "biufc":
        if casting == "same_kind":
            return kind_rank(kind(source)) <= kind_rank(kind(target))
    elif kind(source) + kind(target) == "SU":
        return casting == "same_kind" or 4 * source.itemsize <= target.itemsize
    elif kind(source) in "biufc" and kind(target) in "SU":
        return casting == "same_kind" or printed_length(source) * (4 if kind(target) == "U" else 1) <= target.itemsize
    elif kind(source) == kind(target) == "V":
        return can_cast_fields(dtype_details(source), dtype_details(target), casting)
    elif kind(source) != kind(target):
        return kind(target) == "m" and (is_count(source) or (casting == "same_kind" and kind(source) == "u"))
    elif kind(source) in "mM" and not have_related_units(source, target):
        return False
    elif casting == "same_kind":
        return True
    return bool(promote_types(source, target) == dtype_of(target))


def printed_length(dtype: DType) -> int:
    """The characters that NumPy sets aside for a number."""
    if kind(dtype) in "iu":
        return (3, 5, 10, 20)[(1, 2, 4, 8).index(dtype.itemsize)] + (kind(dtype) == "i")
    return 5 if kind(dtype) == "b" else 32 if kind(dtype) == "f" else 64


def can_cast_fields(sources: Value, targets: Value, casting: str) -> bool:
    """Fields are matched by position."""
    if len(sources) != len(targets):
        return False
    pairs = tuple((sources[place], targets[place]) for place in static_range(len(sources)))
    if any(source[3] != target[3] for source, target in pairs):
        refuse("a kernel does not know the rules for casting fields of different shapes", "cast them one by one")
    return all(can_cast(source[1], target[1], casting) for source, target in pairs)


def have_related_units(source: DType, target: DType) -> bool:
    """A unit cannot be dropped, and a duration in months or years is no number of days."""
    old, new = time_units.unit_of(source), time_units.unit_of(target)
    if time_units.is_generic(old) or time_units.is_generic(new):
        return time_units.is_generic(old)
    return kind(source) == "M" or time_units.is_calendar(old) == time_units.is_calendar(new)


def source_dtype(value: Value, target: DType) -> DType:
    """The dtype from which a value is cast. A Python number adapts to the target."""
    return result_type(value, target) if is_python(value) and kind(target) in "biufc" else dtype_of(value)


def require_cast(source: DType, target: DType, casting: str) -> None:
    if casting != "unsafe" and not can_cast(source, target, casting):
        refuse(
            f"cannot cast from {np.dtype(source)} to {np.dtype(target)} by the rule '{casting}'",
            "convert with `astype`, or pass `casting='unsafe'`",
        )


@implements("numpy.isdtype")
def isdtype(dtype: DType, kind: Value) -> bool:
    """Whether a dtype is another, or of a kind of the array API, or either for any item of a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return bool(np.dtype(dtype).type is np.dtype(kind).type)
    for name, codes in STANDARD_KINDS:
        if kind == name:
            return np.dtype(dtype).kind in codes
    raise ValueError(f"kind argument is a string, but '{kind}' is not a known kind name.")


@implements("dtype.char")
@property
def char(dtype: DType) -> str:
    """NumPy's letter for the C type."""
    if kind(dtype) in "SUVmM":
        return kind(dtype)
    for letter in ("?", "b", "B", "h", "H", "e", "f", "d", "F", "D"):
        if dtype_of(dtype) == np.dtype(letter):
            return letter
    refuse(f"several C types may be {dtype}, and a kernel does not know which", "test `.kind` and `.itemsize`")
