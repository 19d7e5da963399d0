"""Arrays as sets of their elements."""

import numpy as np

from ..arrays.axes import move_to_front, product, restrided
from ..arrays.conversion import tabulate
from ..arrays.reshaping import flattened
from ..elementary.floats import is_nan
from ..linalg.matrices import NamedResult
from ..primitives import Array, Value, build, cast, counted, get, implements, instance, new_array, numpy_release, put
from ..reductions.lanes import as_array, flag
from .keys import may_be_nan
from .searching import insertion_points
from .sorts import refine_order, unsorted_order


def differ(x: Value, y: Value, equal_nan: Value) -> bool:
    if may_be_nan(x):
        return bool((x != y) & ~(np.bool_(equal_nan) & is_nan(x) & is_nan(y)))
    return bool(x != y)


def run_starts(count: int, differs_from_previous: Value) -> Array:
    """The positions at which a run of equal items begins."""
    starts, found = new_array((count + 1,), np.int64, True), min(count, 1)
    for place in counted(1, count):
        put(starts, found, place)
        found += differs_from_previous(place)
    return starts[:found]


def value_runs(ordered: Array, equal_nan: Value) -> Array:
    return run_starts(len(ordered), lambda place: differ(get(ordered, place), get(ordered, place - 1), equal_nan))


def sorted_slices(a: Array, axis: Value) -> tuple[Array, Array]:
    """The order of the slices along an axis, and the runs of equal ones."""
    slices = move_to_front(a, axis)
    rows = slices.reshape(len(slices), product(slices.shape[1:]))
    order = unsorted_order((len(rows),))
    for column in rows.T[::-1]:
        refine_order(order, column, 0, len(rows))
    return order, run_starts(len(rows), lambda place: bool(np.any(rows[order[place]] != rows[order[place - 1]])))


def run_lengths(starts: Array, count: int) -> Array:
    return build(starts.shape, lambda index: run_end(starts, index[0], count) - get(starts, index))


def run_end(starts: Array, run: int, count: int) -> int:
    return int(get(starts, run + 1)) if run + 1 < len(starts) else count


def run_numbers(order: Array, starts: Array) -> Array:
    """The run to which each item of the unsorted input belongs."""
    numbers = new_array(order.shape, np.int64)
    for run in counted(0, len(starts)):
        for place in counted(get(starts, run), run_end(starts, run, len(order))):
            put(numbers, get(order, place), run)
    return numbers


@implements("numpy.unique")
def unique(
    ar: Value,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Value = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Value:
    """The distinct elements or slices in order; on request, their first positions, the inverse and their counts."""
    ar = as_array(ar)
    return_index, return_inverse = flag(return_index, "return_index"), flag(return_inverse, "return_inverse")
    is_flat = axis is None or ar.ndim == 1
    if is_flat:
        values = flattened(ar if axis is None else move_to_front(ar, axis))
        order = np.argsort(values) if return_index or return_inverse else None
        ordered = np.sort(values) if order is None else values[order]
        starts = value_runs(ordered, equal_nan and (axis is None or numpy_release() >= 4))
        results, count = (ordered[starts],), len(ordered)
    else:
        order, starts = sorted_slices(ar, axis)
        results, count = (np.take(ar, order[starts], axis),), len(order)
    if return_index:
        results = (*results, order[starts])
    if return_inverse:
        numbers = run_numbers(order, starts)
        results = (*results, numbers.reshape(ar.shape) if is_flat else numbers)
    if flag(return_counts, "return_counts"):
        results = (*results, run_lengths(starts, count))
    return results if len(results) > 1 else results[0]


@implements("numpy.lib._arraysetops_impl.UniqueAllResult")
class UniqueAllResult(NamedResult):
    """`values`, `indices`, `inverse_indices` and `counts`."""


@implements("numpy.lib._arraysetops_impl.UniqueCountsResult")
class UniqueCountsResult(NamedResult):
    """`values` and `counts`."""


@implements("numpy.lib._arraysetops_impl.UniqueInverseResult")
class UniqueInverseResult(NamedResult):
    """`values` and `inverse_indices`."""


@implements("numpy.unique_values")
def unique_values(x: Value) -> Array:
    """The distinct elements in order. Every NaN is distinct."""
    return unique(x, equal_nan=False)


@implements("numpy.unique_counts")
def unique_counts(x: Value) -> Value:
    """The distinct elements, and how often each occurs."""
    values, counts = unique(x, return_counts=True, equal_nan=False)
    return instance(UniqueCountsResult, values=values, counts=counts)


@implements("numpy.unique_inverse")
def unique_inverse(x: Value) -> Value:
    """The distinct elements, and the place among them of each element."""
    values, inverse = unique(x, return_inverse=True, equal_nan=False)
    return instance(UniqueInverseResult, values=values, inverse_indices=inverse)


@implements("numpy.unique_all")
def unique_all(x: Value) -> Value:
    """The distinct elements, their first positions, the inverse and their counts."""
    values, indices, inverse, counts = unique(x, True, True, True, equal_nan=False)
    return instance(UniqueAllResult, values=values, indices=indices, inverse_indices=inverse, counts=counts)


def found_by_search(values: Array, members: Array) -> Array:
    """The members are sorted."""
    places, last = insertion_points(members, values, False), len(members) - 1
    return build(values.shape, lambda at: np.bool_(get(members, min(get(places, at), last)) == get(values, at)))


def found_in_table(values: Array, members: Array, least: Value, span: int) -> Array:
    """The members are integers, none more than `span` above the least. The table's last entry is for all others."""
    table = new_array((span + 2,), np.bool_, True)
    entry = lambda x: cast(min(cast(cast(x, np.int64) - least, np.uint64), cast(span + 1, np.uint64)), np.int64)
    for index in counted(0, len(members)):
        put(table, entry(get(members, index)), True)
    return build(values.shape, lambda index: get(table, entry(get(values, index))))


def is_rounded(array: Array, other: Array) -> bool:
    """Whether some element is an integer that may not survive conversion to the dtype which the two have in common."""
    if array.dtype.kind not in "iu" or array.itemsize < 8 or other.dtype.kind not in "iufc":
        return False
    if np.result_type(array, other).kind in "iu":
        return False
    return len(array) > 0 and bool(array.max() >= 2**53 or (array.dtype.kind == "i" and array.min() <= -(2**53)))


def found_by_merging(values: Array, members: Array) -> Array:
    """As NumPy does for many members: a value is found if the next in order is equal to it in their common dtype."""
    distinct, places = unique(values, return_inverse=True)
    both = joined(distinct, members)
    order, found = np.argsort(both), new_array(both.shape, np.bool_, True)
    for place in counted(1, len(both)):
        put(found, get(order, place - 1), get(both, get(order, place - 1)) == get(both, get(order, place)))
    return found[places]


def span_of(members: Array) -> Value:
    with np.errstate(over="ignore"):
        return cast(members.max(), np.uint64) - cast(members.min(), np.uint64)


def fits_table(members: Array) -> bool:
    return members.dtype.kind != "i" or bool(span_of(members) <= np.iinfo(members.dtype).max)


def found_among(values: Array, members: Array, method: Value) -> Array:
    if len(members) == 0:
        return new_array(values.shape, np.bool_, True)
    if method == "table" and not fits_table(members):
        raise RuntimeError("the range of the test elements exceeds their dtype; set `kind` to None or 'sort'")
    if is_rounded(values, members) or is_rounded(members, values):
        # NumPy's answer then depends on its method. Only a table, or a comparison with each of a few, is exact.
        is_exact = len(members) < 10 * len(values) ** 0.145
        if values.dtype.kind in "iu" and members.dtype.kind in "iu":
            is_dense = span_of(members) <= 6 * (len(values) + len(members))
            if numpy_release() >= 6 or is_exact or method == "table" or (method is None and is_dense):
                limits = np.iinfo(values.dtype)
                possible = members[(members >= limits.min) & (members <= limits.max)].astype(values.dtype)
                if len(possible) == 0:
                    return new_array(values.shape, np.bool_, True)
                return found_by_search(values, np.sort(possible))
        if not is_exact:
            return found_by_merging(values, members)
    if np.can_cast(values.dtype, np.int64) and np.can_cast(members.dtype, np.int64):
        least = np.int64(members.min())
        with np.errstate(over="ignore"):
            span = cast(np.int64(members.max()) - least, np.uint64)
            if span <= 8 * (len(values) + len(members)):
                return found_in_table(values, members, least, int(cast(span, np.int64)))
    return found_by_search(values, np.sort(members))


@implements("numpy.isin")
def isin(
    element: Value, test_elements: Value, assume_unique: bool = False, invert: bool = False, *, kind: Value = None
) -> Array:
    """Whether each element is among the test elements."""
    elements, members = as_array(element), flattened(test_elements)
    if kind is not None and kind != "sort" and kind != "table":
        raise ValueError("Invalid kind. Please use None, 'sort' or 'table'.")
    if kind == "table" and not (elements.dtype.kind in "biu" and members.dtype.kind in "biu"):
        raise ValueError("The 'table' method is only supported for boolean or integer arrays.")

    found = restrided(found_among(flattened(elements), members, kind), elements.shape, "C")
    return tabulate(elements.shape, np.bool_, lambda index: get(found, index) != bool(invert))


def joined(first: Value, second: Value) -> Array:
    return np.concatenate((flattened(first), flattened(second)))


@implements("numpy.union1d")
def union1d(ar1: Value, ar2: Value) -> Array:
    """The distinct elements that are in either array, in order."""
    return unique(joined(ar1, ar2))


@implements("numpy.intersect1d")
def intersect1d(ar1: Value, ar2: Value, assume_unique: bool = False, return_indices: bool = False) -> Value:
    """The distinct elements that are in both arrays, in order; on request, their first positions in each."""
    if not flag(return_indices, "return_indices"):
        ordered = np.sort(joined(unique(ar1), unique(ar2)))
        return ordered[:-1][ordered[1:] == ordered[:-1]]
    (first, first_places), (second, second_places) = unique(ar1, True), unique(ar2, True)
    both = joined(first, second)
    order = np.argsort(both)
    ordered = both[order]
    pairs = np.nonzero(ordered[1:] == ordered[:-1])[0]
    return ordered[pairs], first_places[order[pairs]], second_places[order[pairs + 1] - len(first)]


@implements("numpy.setdiff1d")
def setdiff1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    """The distinct elements of the first array that are not in the second."""
    candidates = flattened(ar1) if assume_unique else unique(ar1)
    members = flattened(ar2)
    # Only then does their number matter.
    if not assume_unique and (is_rounded(candidates, members) or is_rounded(members, candidates)):
        members = unique(members)
    return candidates[isin(candidates, members, invert=True)]


@implements("numpy.setxor1d")
def setxor1d(ar1: Value, ar2: Value, assume_unique: bool = False) -> Array:
    """The distinct elements that are in just one of the arrays, in order."""
    values, counts = unique(joined(unique(ar1), unique(ar2)), return_counts=True, equal_nan=False)
    return values[counts == 1]
