"""Counting values in bins."""

import operator

import numpy as np

from ..arrays.reshaping import flattened
from ..containers.arguments import lone
from ..core.float_errors import quietly
from ..derivatives.rules import stopped
from ..elementary.floats import is_finite
from ..primitives import (
    Array,
    DType,
    Scalar,
    Value,
    bitcast,
    cast,
    counted,
    elementwise,
    follows_numba,
    get,
    implements,
    is_number,
    kind,
    put,
    refuse,
)
from ..reductions.lanes import as_array, flag, require_kinds
from ..reductions.summation import widest
from ..sorting.searching import goes_before, insertion_point, insertion_points, one_dimensional

FEW_EDGES = 16
SORTED_BLOCK = 1 << 14
TICK_BITS = 20
TICKS = 1 << TICK_BITS
# Floats from here up to twice this are one tick apart.
FIXED_POINT_BASE = 2.0 ** (52 - TICK_BITS)


@implements("numpy.bincount")
def bincount(x: Value, /, weights: Value = None, minlength: int = 0) -> Array:
    """How often each integer from 0 up occurs, or the sum of its weights."""
    x = one_dimensional(x, "x")
    require_kinds(x, "biu", "bincount")
    if minlength < 0:
        raise ValueError("'minlength' must not be negative")
    if weights is not None:
        weights = one_dimensional(weights, "weights")
        require_kinds(weights, "biuf", "bincount")
        if len(x) == 0 and not follows_numba():
            return np.zeros(operator.index(minlength), np.int64)
        if len(x) > 0 and len(weights) != len(x):
            raise ValueError("The weights and list don't have the same length.")
    # As unsigned, a negative number is greater than any other, so one pass finds both.
    greatest = np.max(elementwise(lambda each: cast(each, np.uint64), x), initial=0)
    if greatest >= 2**63 - 1:
        raise ValueError("np.bincount needs integers that are not negative, and that an array's length can hold")
    length = int(cast(greatest, np.int64)) + (len(x) > 0)
    counts = np.zeros(max(length, operator.index(minlength)), np.int64 if weights is None else np.float64)
    for index in counted(0, len(x)):
        # Checked, because another thread may have changed `x` since its maximum was found.
        with np.errstate(all="ignore"):
            counts[cast(get(x, index), np.int64)] += 1 if weights is None else get(weights, index)
    return counts


def as_bound(x: Scalar) -> Scalar:
    return lone(x) if kind(x) == "f" else float(x)


def outer_edges(values: Array, bounds: Value) -> tuple[Scalar, Scalar]:
    if bounds is not None:
        first, last = bounds
        first, last = as_bound(first), as_bound(last)
        if first > last:
            raise ValueError("max must be larger than min in range parameter.")
    elif len(values) == 0:
        first, last = as_bound(cast(0, values.dtype)), as_bound(cast(1, values.dtype))
    else:
        first, last = as_bound(values.min()), as_bound(values.max())
    if not (is_finite(np.float64(first)) and is_finite(np.float64(last))):
        raise ValueError(f"range of [{first}, {last}] is not finite")
    return (first - 0.5, last + 0.5) if first == last else (first, last)


def even_edges(first: Scalar, last: Scalar, bins: Scalar, dtype: DType) -> Array:
    if operator.index(bins) < 1:
        raise ValueError("`bins` must be positive, when an integer")
    return np.linspace(first, last, operator.index(bins) + 1, dtype=dtype)


def given_edges(bins: Value) -> Array:
    if isinstance(bins, str):
        refuse("a kernel cannot choose the number of bins by a named rule", "pass the number of bins, or their edges")
    edges = one_dimensional(bins, "bins")
    if np.any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must increase monotonically, when an array")
    return edges


def histogram_edges(values: Array, bins: Value, bounds: Value) -> Array:
    require_kinds(values, "biuf", "histogram")
    if not is_number(bins):
        return given_edges(bins)
    first, last = outer_edges(values, bounds)
    edges = even_edges(first, last, bins, np.result_type(first, last, values))
    if np.any(edges[:-1] >= edges[1:]):
        raise ValueError(f"Too many bins for data range. Cannot create {bins} finite-sized bins.")
    return edges


def searched_bin(edges: Array, x: Scalar) -> int:
    """The bin of a value, or -1 if it has none. The last bin includes its upper edge, even if that is NaN."""
    count = len(edges) - 1
    if count < 1 or not goes_before(get(edges, 0), x, True) or goes_before(get(edges, count), x, False):
        return -1
    return min(insertion_point(edges, x, True), count) - 1


def add_to_bin(totals: Array, place: Value, weights: Value, index: int) -> None:
    put(totals, place, get(totals, place) + (1 if weights is None else get(weights, index)))


def count_by_search(totals: Array, edges: Array, values: Array, weights: Value) -> None:
    for index in counted(0, len(values)):
        place = searched_bin(edges, get(values, index))
        if place >= 0:
            add_to_bin(totals, place, weights, index)


def count_by_sorting(totals: Array, edges: Array, values: Array) -> None:
    """To find each edge among sorted values is quicker than to find each value among many edges."""
    step = max(SORTED_BLOCK, 4 * len(edges))
    for start in range(0, len(values), step):
        block = np.sort(values[start : start + step])
        below = insertion_points(block, edges, False)
        put(below, len(totals), insertion_point(block, get(edges, len(totals)), True))
        for place in counted(0, len(totals)):
            put(totals, place, get(totals, place) + get(below, place + 1) - get(below, place))


def count_by_scaling(totals: Array, edges: Array, values: Array, weights: Value) -> None:
    """For even edges."""
    count, first = len(totals), np.float64(get(edges, 0))
    scale = count / (get(edges, count) - first)

    def ticks(x: Scalar) -> Scalar:
        """The distance from the first edge in fixed point. It is huge for NaN, and below that edge."""
        shifted = stopped((np.float64(x) - first) * scale + FIXED_POINT_BASE)
        return bitcast(shifted, np.uint64) - bitcast(np.float64(FIXED_POINT_BASE), np.uint64)

    # Scaling keeps the order, so a value that lands further from a whole number than any edge does is in no doubt.
    margin = np.uint64(0)
    for place in counted(0, count + 1):
        found, exact = ticks(get(edges, place)), cast(place, np.uint64) << TICK_BITS
        margin = max(margin, max(found, exact) - min(found, exact))
    margin = min(margin + 1, np.uint64(TICKS // 2))
    for index in counted(0, len(values)):
        x = get(values, index)
        place = int(cast(ticks(x) >> TICK_BITS, np.int64))
        if place < count:
            if (ticks(x) - margin) & (TICKS - 1) < TICKS - 2 * margin:
                add_to_bin(totals, place, weights, index)
                continue
        place = bin_near(edges, x, int(cast((ticks(x) + margin) >> TICK_BITS, np.int64)))
        if place >= 0:
            add_to_bin(totals, place, weights, index)


def bin_near(edges: Array, x: Scalar, guess: int) -> int:
    """`searched_bin`, which is quick if the bin starts at the guessed edge."""
    if 0 <= guess < len(edges) - 1 and get(edges, guess) <= x < get(edges, guess + 1):
        return guess
    return searched_bin(edges, x)


def flat_weights(weights: Value, a: Array) -> Value:
    if weights is None:
        return None
    weights = as_array(weights)
    if weights.ndim != a.ndim or weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a.")
    return flattened(weights)


@implements("numpy.histogram_bin_edges")
def histogram_bin_edges(a: Value, bins: Value = 10, range: Value = None, weights: Value = None) -> Array:
    """The edges that `histogram` would use."""
    flat_weights(weights, as_array(a))
    return histogram_edges(flattened(a), lone(bins), range)


@implements("numpy.histogram")
def histogram(
    a: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
) -> tuple[Array, Array]:
    """How many values are in each bin, and the edges. `bins` is their number or their edges."""
    a, bins = as_array(a), lone(bins)
    values, weights = flattened(a), flat_weights(weights, a)
    edges = histogram_edges(values, bins, range)
    dtype = np.int64 if weights is None else weights.dtype
    require_kinds(dtype, "biufc" if is_number(bins) else "iufc", "histogram")
    totals = np.zeros(max(len(edges) - 1, 0), widest(dtype))
    if is_number(bins):
        quietly(count_by_scaling, totals, edges, values, weights)
    elif weights is None and len(edges) > FEW_EDGES and len(values) > len(edges):
        count_by_sorting(totals, edges, values)
    else:
        count_by_search(totals, edges, values, weights)
    counts = np.asarray(totals, dtype)
    if density is not None and flag(density, "density"):
        return counts / np.diff(edges).astype(np.float64) / counts.sum(), edges
    return counts, edges


def bins_for_each_axis(bins: Value) -> tuple[Value, Value]:
    """NumPy reads two items as one for each axis."""
    if is_number(bins):
        return bins, bins
    if not isinstance(bins, tuple) and not is_number(bins[0]) and len(bins) != 2:
        raise ValueError("`bins` must have one dimension, or an item for each axis")
    is_pair = (not isinstance(bins, tuple) and not is_number(bins[0])) or len(bins) == 2
    return (bins[0], bins[1]) if is_pair else (bins, bins)


def axis_edges(values: Array, bins: Value, bounds: Value) -> Array:
    if not is_number(bins):
        return given_edges(bins)
    if kind(bins) == "f":
        raise TypeError("`bins` must be an integer, when a scalar")
    if bounds is None and len(values) == 0:
        return even_edges(0.0, 1.0, bins, None)
    first, last = outer_edges(values, bounds)
    return even_edges(first, last, bins, None)


@implements("numpy.histogram2d")
def histogram2d(
    x: Value, y: Value, bins: Value = 10, range: Value = None, density: Value = None, weights: Value = None
) -> tuple[Array, Array, Array]:
    """How many points are in each cell of a grid, and the edges along both axes."""
    x, y = one_dimensional(x, "x"), one_dimensional(y, "y")
    if len(x) != len(y):
        raise ValueError("x and y must have the same length.")
    dtype, weights = np.result_type(x, y), flat_weights(weights, x)
    require_kinds(dtype, "biuf", "histogram2d")
    if weights is not None:
        require_kinds(weights, "biuf", "histogram2d")
    x, y = np.asarray(x, dtype), np.asarray(y, dtype)
    (x_bins, y_bins), (x_bounds, y_bounds) = bins_for_each_axis(lone(bins)), (None, None) if range is None else range
    x_edges, y_edges = axis_edges(x, lone(x_bins), x_bounds), axis_edges(y, lone(y_bins), y_bounds)
    return counted_in_cells(x, y, x_edges, y_edges, weights, density)


def counted_in_cells(
    x: Array, y: Array, x_edges: Array, y_edges: Array, weights: Value, density: Value
) -> tuple[Array, Array, Array]:
    counts = np.zeros((len(x_edges) - 1, len(y_edges) - 1))
    for index in counted(0, len(x)):
        cell = searched_bin(x_edges, get(x, index)), searched_bin(y_edges, get(y, index))
        if min(cell) >= 0:
            quietly(add_to_bin, counts, cell, weights, index)
    if density:
        counts = counts / np.diff(x_edges)[:, None] / np.diff(y_edges) / counts.sum()
    return counts, x_edges, y_edges
