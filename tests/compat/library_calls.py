"""A call of each public function of five libraries that were written for Numba.

Each function here takes a length and returns the calls by name. It imports its library, so the caller chooses first
what `import numba` gives.
"""

from functools import partial

import numpy as np


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def walk(*shape, seed=0):
    return noise(*shape, seed=seed).cumsum(axis=-1)


def with_gaps(values):
    return np.where(np.random.default_rng(9).random(values.shape) < 0.1, np.nan, values)


def resampy(length):
    import resampy

    sound, stereo = noise(length * 20), noise(2, length * 5).astype(np.float32)
    times = np.sort(np.random.default_rng(1).random(length * 5)) * (len(sound) - 1) / 8000
    return {
        "resample": lambda: (resampy.resample(sound, 44100, 16000), resampy.resample(stereo, 8000, 11025)),
        "resample_nu": lambda: resampy.resample_nu(sound, 8000, times, parallel=True),
    }


def antropy(length):
    import antropy

    short, long = noise(length), noise(length * 20)
    calls = {name: partial(getattr(antropy, name), short) for name in ("app_entropy", "sample_entropy")}
    fractal = ("detrended_fluctuation", "higuchi_fd", "katz_fd", "petrosian_fd")
    for name in (*fractal, "hjorth_params", "num_zerocross", "perm_entropy", "svd_entropy"):
        calls[name] = partial(getattr(antropy, name), long)
    calls["lziv_complexity"] = partial(antropy.lziv_complexity, long[: length * 5] > 0, normalize=True)
    calls["spectral_entropy"] = partial(antropy.spectral_entropy, long, sf=100)
    return calls


def numbagg(length):
    import numbagg

    table, other = with_gaps(noise(8, length * 20)), noise(8, length * 20, seed=1)
    labels = np.random.default_rng(2).integers(-1, 12, length * 20)

    def call(name):
        function = getattr(numbagg, name)
        if name.startswith("group_"):
            return partial(function, table, labels, axis=-1)
        if name.startswith("move_"):
            operands = (table, other) if name.endswith(("corr", "cov")) else (table,)
            operands = (table[:4, :length].T,) if name.endswith("matrix") else operands
            return partial(function, *operands, **({"alpha": 0.1} if "exp" in name else {"window": 20, "min_count": 5}))
        if name == "nanquantile":
            return partial(function, table, [0.25, 0.9], axis=-1)
        return partial(function, table) if name.endswith("matrix") else partial(function, table, axis=-1)

    return {name: call(name) for name in numbagg.__all__ if not name.startswith("_")}


def stumpy(length):
    import stumpy

    m = 16
    series, other, several = walk(length), walk(length, seed=1), walk(3, length // 2, seed=2)
    # What one function takes from another is made up, so that each is compiled by its own call.
    generator = np.random.default_rng(3)
    count, fewer = length - m + 1, length // 2 - m + 1
    profile, nearest = generator.random(count) * 4, generator.integers(0, count, count)
    profiles, neighbours = np.sort(generator.random((3, fewer)), axis=0), generator.integers(0, fewer, (3, fewer))
    left = np.arange(count) - np.minimum(np.arange(count) + 1, 20)
    right = np.where(np.arange(count) + 20 < count, np.arange(count) + 20, -1)
    here, there = np.array([3, 3, 3]), np.array([40, 41, 42])

    def streamed(stream, *attributes):
        for value in other[:5]:
            stream.update(value)
        return [getattr(stream, name) for name in attributes]

    def refined(make, attribute, *arguments, **keywords):
        np.random.seed(0)
        approximation = make(*arguments, **keywords)
        for _ in range(3):
            approximation.update()
        return getattr(approximation, attribute)

    def seeded(function, *arguments):
        np.random.seed(0)
        return function(*arguments)

    calls = {
        "stump": lambda: stumpy.stump(series, m),
        "aamp": lambda: stumpy.aamp(series, m, other, ignore_trivial=False, k=2),
        "mass": lambda: stumpy.mass(other[:m], series),
        "allc": lambda: stumpy.allc(left, right),
        "atsc": lambda: stumpy.atsc(left, right, 2),
        "fluss": lambda: stumpy.fluss(nearest, 5, 2),
        "floss": lambda: streamed(stumpy.floss(stumpy.stump(series, m), series, m, 5), "cac_1d_", "P_", "I_"),
    }
    # Each exists with and without normalisation.
    for names, run in {
        "match aamp_match": lambda f: f(other[:m], series, max_matches=4),
        "motifs aamp_motifs": lambda f: f(series, profile, max_distance=np.inf, max_motifs=2),
        "mmotifs aamp_mmotifs": lambda f: f(several, profiles, neighbours, max_distance=np.inf),
        "mstump maamp": lambda f: f(several, m),
        "subspace maamp_subspace": lambda f: f(several, m, 3, 40, 1),
        "mdl maamp_mdl": lambda f: f(several, m, here, there),
        "mpdist aampdist": lambda f: f(series, other, m),
        "ostinato aamp_ostinato": lambda f: f(list(several), m),
        "snippets aampdist_snippets": lambda f: f(series[:200], 25, 2),
        "stumpi aampi": lambda f: streamed(f(series, m), "P_", "I_"),
        "prescrump prescraamp": lambda f: seeded(f, series, m),
        "scrump scraamp": lambda f: refined(f, "P_", series, m, percentage=0.4),
        "stimp aamp_stimp": lambda f: refined(f, "PAN_", series, min_m=8, max_m=16, percentage=1.0),
    }.items():
        calls |= {name: lambda name=name, run=run: run(getattr(stumpy, name)) for name in names.split()}
    return calls


def pynndescent(length):
    import pynndescent
    from pynndescent import distances

    points = noise(length, 8).astype(np.float32)
    weights = np.random.default_rng(4).random((3, 24)).astype(np.float32)
    weights[:2] *= weights[:2] > 0.3
    x, y, scales = weights
    cost = np.abs(np.subtract.outer(np.arange(24.0), np.arange(24.0)))
    special = {
        "standardised_euclidean": (x, y, scales),
        "weighted_minkowski": (x, y, scales, 3),
        "minkowski": (x, y, 3),
        "mahalanobis": (x, y, np.diag(scales)),
        "haversine": (x[:2], scales[:2]),
        "kantorovich": (x, y, cost),
        "sinkhorn": (x, y, cost),
        "bit_hamming": (x.view(np.uint8), y.view(np.uint8)),
        "bit_jaccard": (x.view(np.uint8), y.view(np.uint8)),
    }
    functions = {function.__name__: function for function in distances.named_distances.values()}
    calls = {name: partial(function, *special.get(name, (x, y))) for name, function in functions.items()}

    def index():
        found = pynndescent.NNDescent(points, n_neighbors=30, random_state=0)
        return found.neighbor_graph[1][:, :3], found.query(points[:20] + 0.01, k=3, epsilon=0.3)

    def transformer():
        graph = pynndescent.PyNNDescentTransformer(n_neighbors=30, random_state=0).fit_transform(points)
        return np.sort(graph.data.reshape(length, -1))[:, :3]

    return calls | {"NNDescent": index, "PyNNDescentTransformer": transformer}


LIBRARIES = {make.__name__: make for make in (resampy, antropy, numbagg, stumpy, pynndescent)}
