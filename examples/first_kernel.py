"""Finds the mean great-circle distance from one city to a million places, with a kernel and with NumPy."""

import math
import time
from collections.abc import Callable
from timeit import repeat

import numpy as np
from numpy.typing import NDArray

import kernbox as kb

Floats = NDArray[np.float64]
EARTH_DIAMETER_KM = 12742.0
LISBON = math.radians(38.72), math.radians(-9.14)


@kb.njit
def mean_distance(latitudes: Floats, longitudes: Floats, origin: tuple[float, float]) -> float:
    total = 0.0
    for i in range(len(latitudes)):
        north = math.sin((latitudes[i] - origin[0]) / 2)
        east = math.sin((longitudes[i] - origin[1]) / 2)
        chord = math.sqrt(north**2 + math.cos(origin[0]) * math.cos(latitudes[i]) * east**2)
        total += EARTH_DIAMETER_KM * math.asin(chord)
    return total / len(latitudes)


def mean_distance_in_numpy(latitudes: Floats, longitudes: Floats, origin: tuple[float, float]) -> float:
    north = np.sin((latitudes - origin[0]) / 2)
    east = np.sin((longitudes - origin[1]) / 2)
    chord = np.sqrt(north**2 + np.cos(origin[0]) * np.cos(latitudes) * east**2)
    return float(np.mean(EARTH_DIAMETER_KM * np.arcsin(chord)))


def show(name: str, call: Callable[[], float]) -> None:
    print(f"{name:8}{call():.6f} km in {1000 * min(repeat(call, number=1, repeat=5)):.1f} ms")


def main() -> None:
    random = np.random.default_rng(0)
    places = random.uniform(-1.5, 1.5, 1_000_000), random.uniform(-math.pi, math.pi, 1_000_000)

    start = time.perf_counter()
    mean_distance(places[0][:1], places[1][:1], LISBON)
    print(f"The first call, which compiles, took {1000 * (time.perf_counter() - start):.0f} ms.")

    show("kernbox", lambda: mean_distance(*places, LISBON))
    show("NumPy", lambda: mean_distance_in_numpy(*places, LISBON))
    print(f"\n{mean_distance.explain()}")


if __name__ == "__main__":
    main()
