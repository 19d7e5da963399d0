"""Runs a ufunc on a Dask cluster. Needs the `dask` extra.

    python examples/dask_cluster.py [SCHEDULER_ADDRESS]

Without an address it starts two workers on this machine. The kernel travels as text and is compiled where it runs, so
the workers need kernbox but not this file.
"""

import math
import sys

import dask.array as da
import numpy as np
from distributed import Client

import kernbox as kb

EARTH_DIAMETER_KM = 12742.0


@kb.vectorize
def distance(latitude, longitude):
    """Kilometres from the point where the equator meets the prime meridian. Angles are in radians."""
    half_chord = math.sin(latitude / 2) ** 2 + math.cos(latitude) * math.sin(longitude / 2) ** 2
    return EARTH_DIAMETER_KM * math.asin(math.sqrt(half_chord))


def main() -> None:
    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(sys.argv[1]) if len(sys.argv) > 1 else Client(**local):
        latitude, longitude = da.random.default_rng(0).uniform(-1.5, 1.5, (2, 4_000_000), chunks=(2, 500_000))
        mean = distance(latitude, longitude).mean().compute()
        expected = (EARTH_DIAMETER_KM / 2 * np.arccos(np.cos(latitude) * np.cos(longitude))).mean().compute()
    print(f"mean distance {mean:.1f} km; agrees with NumPy: {math.isclose(mean, expected)}")


if __name__ == "__main__":
    main()
