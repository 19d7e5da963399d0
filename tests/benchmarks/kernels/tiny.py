"""Arrays of a few elements, made and dropped in a loop."""

import numpy as np

import kernbox as kb
from benchmarks.comparison.cases import case


@case("tiny", 10_000, lambda rng, n: (rng.normal(size=(n, 4, 3)),), rtol=1e-6)
@kb.njit
def circumcentres(corners):
    """Meshing: the centre of each tetrahedron's sphere, from a system of three equations."""
    centres = np.empty((len(corners), 3))
    for t in range(len(corners)):
        edges = corners[t, 1:] - corners[t, 0]
        centres[t] = corners[t, 0] + np.linalg.solve(edges, 0.5 * (edges * edges).sum(axis=1))
    return centres


@case("tiny", 20_000, lambda rng, n: (rng.uniform(0.5, 1.0, n), rng.uniform(-0.01, 0.01, n)), rtol=1e-6)
@kb.njit
def ray_transfer(gaps, powers):
    """Optics: the product of the 2 by 2 matrices of a row of lenses."""
    system = np.eye(2)
    for k in range(len(gaps)):
        system = np.array([[1.0, gaps[k]], [-powers[k], 1.0 - gaps[k] * powers[k]]]) @ system
        system /= np.abs(system).max()
    return system


@case("tiny", 30_000, lambda rng, n: (rng.normal(size=(n, 3)), rng.normal(size=(n, 3))))
@kb.njit
def rotate_points(turns, points):
    """Robotics: turns each point about its own axis, by Rodrigues's formula."""
    out = np.empty_like(points)
    for i in range(len(points)):
        angle = np.sqrt((turns[i] * turns[i]).sum())
        axis = turns[i] / angle
        across = np.cross(axis, points[i])
        out[i] = points[i] + np.sin(angle) * across + (1 - np.cos(angle)) * np.cross(axis, across)
    return out
