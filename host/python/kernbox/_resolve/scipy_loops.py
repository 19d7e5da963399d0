"""The order of the loops of `scipy.special`, which differs by release and decides the dtype for narrow integers."""

from __future__ import annotations

import sys

import numpy as np

# As in ` beta:ff erf:f `. The library asks for it by name, and it exists once someone else has imported SciPy.
FIRST_LOOPS: str


def __getattr__(name: str) -> str:
    special = sys.modules.get("scipy.special")
    if name != "FIRST_LOOPS" or special is None:
        raise AttributeError(name)
    ufuncs = ((key, each) for key, each in vars(special).items() if isinstance(each, np.ufunc))
    loops = "".join(f"{key}:{each.types[0].partition('-')[0]} " for key, each in ufuncs)
    return str(globals().setdefault(name, f" {loops}"))
