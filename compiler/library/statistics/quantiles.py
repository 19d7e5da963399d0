"""Medians, quantiles and percentiles."""

import numpy as np

from ..arrays.axes import other_axes, permuted, product, restrided
from ..arrays.conversion import stored_as
from ..core.arrays import each_index
from ..core.error_rules import INVALID
from ..core.float_errors import either, signal
from ..derivatives.rules import is_differentiated
from ..elementary.floats import NAN, widened
from ..primitives import (
    Array,
    DType,
    Function,
    Scalar,
    Value,
    cast,
    ceil,
    dtype_of,
    float_modes,
    floor,
    get,
    implements,
    is_constant,
    is_number,
    is_python,
    kind,
    new_array,
    numpy_release,
    put,
    refuse,
    rint,
    select,
)
from ..reductions.lanes import as_array, deliver, flag, kept_shape, lane_at, lane_size, reduced_axes, require_kinds
from ..reductions.sums import mean_dtype
from ..sorting.keys import from_key, key_dtype, to_key
from ..sorting.selection import select_ranks

PICKING_METHODS = ("lower", "higher", "nearest", "inverted_cdf", "closest_observation")
AVERAGING_METHODS = ("midpoint", "averaged_inverted_cdf")
SMOOTH_METHODS = ("linear", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased", "normal_unbiased")


def rank_lane(keys: Array, lane: Array, fractions: tuple[Scalar, Scalar], skips_nan: bool) -> int:
    """Put the lane's keys in order between two fractions of the way along. Gives their count, or 0 if NaN results."""
    count = 0
    for index in each_index(lane.shape):
        x = get(lane, index)
        put(keys, count, x if kind(keys) == "f" else to_key(x))
        count += bool(x == x)
    if count == 0 or (count < len(keys) and not skips_nan):
        return 0
    if kind(keys) == "f":
        keys[:count].sort()
        return count
    # The margins cover the neighbours between which a quantile lies, and the rounding of its position.
    first, last = int(fractions[0] * (count - 1)), int(fractions[1] * (count - 1))
    select_ranks(keys[:count], max(first - 2, 0), min(last + 4, count))
    return count


def order_statistics(
    a: Array, q: Value, axis: Value, keepdims: bool, skips_nan: bool, statistic: Function, dtype: DType
) -> Value:
    """`statistic(item, count, fraction)` for each fraction in `q` and each lane, where `item(k)` is the k-th least."""
    axes = reduced_axes(axis, a.ndim)
    view, kept = permuted(a, other_axes(axes, a.ndim) + axes), a.ndim - len(axes)
    # No derivative follows a float into its key.
    keys = new_array(
        (product(view.shape[kept:]),), dtype_of(a) if is_differentiated() and kind(a) == "f" else key_dtype(a)
    )
    wide = np.float64(q)
    fractions = (wide, wide) if is_number(q) else (np.min(wide, initial=1.0), np.max(wide, initial=0.0))

    def item(place: int) -> Scalar:
        return get(keys, place) if kind(keys) == "f" else from_key(get(keys, place), dtype_of(a))

    def value(count: int, fraction: Scalar) -> Scalar:
        return stored_as(statistic(item, count, fraction), dtype) if count > 0 else stored_as(NAN, dtype)

    if kept == 0 and is_number(q) and not flag(keepdims, "keepdims"):
        return value(rank_lane(keys, a, fractions, skips_nan), q)
    result = new_array(q.shape + view.shape[:kept], dtype)
    for index in each_index(view.shape[:kept]):
        count = rank_lane(keys, lane_at(view, index), fractions, skips_nan)
        for which in each_index(q.shape):
            put(result, which + index, value(count, q if is_number(q) else get(q, which)))
    return restrided(result, q.shape + kept_shape(a, axes), "C") if flag(keepdims, "keepdims") else result


def middle(a: Array, axis: Value, keepdims: bool, skips_nan: bool) -> Value:
    require_kinds(a, "biufm", "median")
    dtype = mean_dtype(a, None)
    if float_modes() != 0 and not (skips_nan and kind(a) == "f"):
        signal(lane_size(a, axis) == 0, INVALID, "divide")

    def statistic(item: Function, count: int, _: Scalar) -> Scalar:
        low, high = item((count - 1) >> 1), item(count >> 1)
        if kind(a) != "m":
            low, high = widened(cast(low, dtype)), widened(cast(high, dtype))
        return either(count & 1 == 1, lambda: low, lambda: (low + high) / 2)

    return order_statistics(a, 0.5, axis, keepdims, skips_nan, statistic, dtype)


@implements("numpy.median")
def median(
    a: Value, axis: Value = None, out: Value = None, overwrite_input: bool = False, keepdims: bool = False
) -> Value:
    """The middle element, or the mean of the two middle ones."""
    return deliver(middle(as_array(a), axis, keepdims, False), out)


@implements("numpy.nanmedian")
def nanmedian(
    a: Value, axis: Value = None, out: Value = None, overwrite_input: bool = False, keepdims: bool = False
) -> Value:
    """The median of the elements that are not NaN."""
    return deliver(middle(as_array(a), axis, keepdims, True), out)


def interpolated(low: Scalar, high: Scalar, weight: Scalar) -> Scalar:
    """Measured from the nearer end, so that both ends are exact."""
    gap = high - low
    from_low = low + gap * weight
    return either(weight >= 0.5, lambda: high - gap * (1 - weight), lambda: from_low)


def exact_rank(method: str, fraction: Scalar, count: int) -> Scalar:
    """Where a quantile lies among the sorted elements, by the definitions that Hyndman and Fan surveyed."""
    if method in ("inverted_cdf", "averaged_inverted_cdf"):
        return count * fraction - 1
    if method == "closest_observation":
        return count * fraction - 1 - 0.5
    if method not in SMOOTH_METHODS[1:]:
        return fraction * (count - 1)
    alpha = 0.5 if method == "hazen" else 1 / 3 if method == "median_unbiased" else 0.0
    alpha = 3 / 8 if method == "normal_unbiased" else alpha
    beta = 1.0 if method == "interpolated_inverted_cdf" else alpha
    return count * fraction + (alpha + fraction * (1 - alpha - beta)) - 1


def whole_rank(method: str, exact: Scalar) -> Scalar:
    if method == "closest_observation":
        # A tie goes to the even rank, counted from one.
        return select((exact == floor(exact)) & (int(exact) & 1 == 1), exact, floor(exact) + 1)
    return ceil(exact) if method in ("higher", "inverted_cdf") else rint(exact) if method == "nearest" else floor(exact)


def quantiles(a: Array, q: Value, axis: Value, method: str, keepdims: bool, skips_nan: bool) -> Value:
    if not is_constant(method):
        refuse("the method of a quantile must be known while compiling", "write it as a literal, such as 'linear'")
    if method not in PICKING_METHODS + AVERAGING_METHODS + SMOOTH_METHODS:
        raise ValueError(f"'{method}' is not a method of finding quantiles")
    if not np.all((q >= 0) & (q <= 1)):
        raise ValueError("Quantiles must be in the range [0, 1], and percentiles in the range [0, 100]")
    picks = method in PICKING_METHODS or (method == "linear" and kind(q) != "f")
    require_kinds(a, "biufmM" if picks else "iufmM", "quantile")
    if (not skips_nan or (picks and kind(a) != "f")) and lane_size(a, axis) == 0:
        raise IndexError("cannot take a quantile of an empty array")
    if skips_nan and not is_number(q) and kind(a) in "biuf" and a.size == 0:
        # NumPy's result then lacks the axes of `q`.
        return np.nanmean(a, axis, keepdims=keepdims)
    weight_type = float if is_python(q) else dtype_of(q).type if kind(q) == "f" else np.float64

    def statistic(item: Function, count: int, fraction: Scalar) -> Scalar:
        exact = np.float64(exact_rank(method, fraction if kind(fraction) == "f" else int(fraction), count))
        place = whole_rank(method, exact)
        low, high = (item(max(min(int(place) + step, count - 1), 0)) for step in (0, 1))
        if picks:
            return low
        weight = exact - place
        if method in AVERAGING_METHODS:
            weight = select(weight > 0, *((0.5, 0.0) if method == "midpoint" else (1.0, 0.5)))
        return interpolated(low, high, weight_type(weight))

    dtype = a.dtype if picks or kind(a) in "mM" else dtype_of(cast(0, dtype_of(a)) * weight_type(0))
    return order_statistics(a, q, axis, keepdims, skips_nan, statistic, dtype)


def as_weak(q: Value) -> Value:
    """Before 2.4, NumPy takes a float64 for the Python float that it also is."""
    return float(q) if numpy_release() < 4 and isinstance(q, float) else q


def as_fractions(q: Value) -> Value:
    """A number, or an array with dimensions that nothing else can change."""
    if not is_number(q):
        q = np.array(q)
        require_kinds(q, "biuf", "quantile")
    return q if is_number(q) or q.ndim > 0 else get(q, ())


@implements("numpy.quantile")
def quantile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Value = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Value:
    """The value below which a fraction of the elements lie."""
    return deliver(quantiles(as_array(a), as_fractions(as_weak(q)), axis, method, keepdims, False), out, "same_kind")


@implements("numpy.percentile")
def percentile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Value = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Value:
    """The value below which a percentage of the elements lie."""
    return deliver(quantiles(as_array(a), as_fractions(q) / 100, axis, method, keepdims, False), out, "same_kind")


@implements("numpy.nanquantile")
def nanquantile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Value = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Value:
    """The value below which a fraction of the elements that are not NaN lie."""
    return deliver(quantiles(as_array(a), as_fractions(as_weak(q)), axis, method, keepdims, True), out, "same_kind")


@implements("numpy.nanpercentile")
def nanpercentile(
    a: Value,
    q: Value,
    axis: Value = None,
    out: Value = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Value:
    """The value below which a percentage of the elements that are not NaN lie."""
    return deliver(quantiles(as_array(a), as_fractions(q) / 100, axis, method, keepdims, True), out, "same_kind")
