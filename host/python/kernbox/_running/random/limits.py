"""Parameters for which a draw would take very long or for ever. Once begun, a draw cannot be stopped.

NumPy's `Generator` has no such parameters. Its legacy streams and Python's `random` do, and a sandbox refuses them.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence, Sized
from typing import Any

import numpy as np

from kernbox._running.limits import BeyondLimit

_LONGEST_SEED = 10_000

# For each method, a test of its parameters for trouble, and the words for what it needs instead.
_Table = dict[str, tuple[Callable[..., Any], str]]
_LEGACY: _Table = {
    "zipf": (lambda a, *_: ((a > 1) & (a < 1.001)) | (a > 1000), "`a` from 1.001 to 1000"),
    "vonmises": (lambda _mu, kappa, *_: kappa > 1e12, "`kappa` up to 1e12"),
    "hypergeometric": (
        lambda good, bad, sample, *_: (np.maximum(good, bad) >= 10**9) | (sample > 0.99 * good + 0.99 * bad + 10**4),
        "`ngood` and `nbad` below 10**9, and an `nsample` of at most 99% of them plus 10,000",
    ),
}
_PYTHON: _Table = dict.fromkeys(
    ("betavariate", "gammavariate", "vonmisesvariate"),
    (lambda *parameters: not all(abs(each) <= 1e300 for each in parameters), "numbers up to 1e300"),
)


def check_seed(seed: object) -> None:
    if (seed.size if isinstance(seed, np.ndarray) else len(seed) if isinstance(seed, Sized) else 1) > _LONGEST_SEED:
        raise BeyondLimit(f"a seed in a kernel can have at most {_LONGEST_SEED} items")
    for part in seed if isinstance(seed, list | tuple) else ():
        if np.ndim(part):
            raise BeyondLimit("a seed in a kernel must be flat")


def check_draw(generator: object, method: str, arguments: Sequence[Any]) -> None:
    if method == "seed" and arguments:
        check_seed(arguments[0])
    elif not isinstance(generator, np.random.Generator):
        is_trouble, need = (_PYTHON if isinstance(generator, random.Random) else _LEGACY).get(method, (None, ""))
        if is_trouble and np.any(is_trouble(*arguments)):
            raise BeyondLimit(f"in a sandbox `{method}` takes {need}, since it could not be stopped otherwise")
