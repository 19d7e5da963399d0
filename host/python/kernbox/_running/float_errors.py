"""The modes of `np.errstate`, for a call that runs on another thread or machine."""

from __future__ import annotations

from typing import Any

import numpy as np


def checked_modes() -> dict[str, Any]:
    """The keywords for `np.errstate` that give the current modes, as far as a kernel tells them apart."""
    return {kind: mode for kind, mode in np.geterr().items() if mode in ("raise", "call", "log")}
