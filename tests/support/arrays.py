"""Seeded sample arrays over dtypes and layouts."""

import numpy as np

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("float32", "float64")
COMPLEXES = ("complex64", "complex128")
REALS = ("bool", *INTEGERS, *FLOATS)
DTYPES = REALS + COMPLEXES
# One of each kind, for tests that would take too long over all of them.
TYPICAL = ("bool", "uint8", "int64", "float32", "float64", "complex128")

LAYOUTS = ("C", "F", "stepped", "reversed", "broadcast", "read-only")
FOREIGN_LAYOUTS = ("swapped", "unaligned")


def special_values(dtype):
    """The values of a dtype at which mistakes show: limits, zeros of both signs, infinities and NaN."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 7, -1, -2, -7, limits.min, limits.min + 1, limits.max - 1, limits.max, limits.max // 2 + 1]
        return np.array([value for value in dict.fromkeys(values) if value >= limits.min], dtype)
    if dtype.kind == "c":
        return np.array([0, 1, -1j, 2.5 - 1.5j, complex(-0.0, 0.0), complex(np.inf, 1), complex(1, np.nan)], dtype)
    limits = np.finfo(dtype)
    tiny = limits.smallest_subnormal
    return np.array([0.0, -0.0, 1, -1, 0.5, 2.5, -7.5, limits.max, limits.min, tiny, np.inf, -np.inf, np.nan], dtype)


def sample(dtype="float64", shape=37, layout="C", *, seed=0, special=False):
    """Small values of both signs; with `special`, about one in five is from `special_values`."""
    dtype, random = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "b":
        values = random.random(shape) < 0.5
    elif dtype.kind in "iu":
        values = random.integers(-20 if dtype.kind == "i" else 0, 21, shape)
    elif dtype.kind == "c":
        values = random.uniform(-4, 4, shape) + 1j * random.uniform(-4, 4, shape)
    else:
        values = random.uniform(-4, 4, shape)
    values = np.asarray(values).astype(dtype)
    if special:
        values = np.where(random.random(shape) < 0.2, random.choice(special_values(dtype), shape), values)
    return with_layout(values, layout)


def with_layout(values, layout):
    """A new array of the same values in another layout; `broadcast` repeats the first row."""
    if layout in ("C", "F"):
        return values.copy(layout)
    if layout == "read-only":
        array = values.copy()
        array.flags.writeable = False
        return array
    if layout == "broadcast":
        return np.broadcast_to(values[:1].copy() if values.ndim else values.copy(), values.shape)
    if layout == "swapped":
        return values.astype(values.dtype.newbyteorder())
    if layout == "unaligned":
        array = np.ndarray(values.shape, values.dtype, np.zeros(values.nbytes + 1, np.uint8), offset=1)
    else:
        step = {"stepped": 2, "reversed": -1}[layout]
        whole = np.zeros([abs(step) * length for length in values.shape], values.dtype)
        array = whole[(slice(None, None, step),) * values.ndim + (...,)]
    array[...] = values
    return array


def samples(dtypes=TYPICAL, shapes=(0, 1, 37), layouts=LAYOUTS, *, seed=0, special=False):
    """Yields a sample for every combination of dtype, shape and layout."""
    for dtype in dtypes:
        for shape in shapes:
            for layout in layouts:
                yield sample(dtype, shape, layout, seed=seed, special=special)
