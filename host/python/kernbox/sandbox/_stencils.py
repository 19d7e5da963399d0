"""`stencil` for a text, which CPython must not parse to find the offsets."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from typing import Any

from kernbox import _stencils
from kernbox._stencils import Neighborhood
from kernbox.errors import CompileError

_HINT = "give the least and greatest offset on each axis, as in `neighborhood=((-1, 1), (-1, 1))`"
# The text has been parsed, so every quote is closed. Comments and strings match only to be passed over.
_SUBSCRIPTS = re.compile(
    r"""\#.*+ | ('{3}|"{3}|'|") (?:\\[\s\S] | (?!\1)[^\\])*+ \1? | \.\w++
    | (?P<name>\w++) (?= [\s\\]*+ \[ (?P<index>[^\[\]]*+) | )""",
    re.VERBOSE,
)
_OFFSET = re.compile(r"([-+]?\d{1,9})(?::([-+]?\d{1,9}))?", re.ASCII)


def forwarder(text: str, signature: inspect.Signature, options: Mapping[str, Any], target: str) -> str:
    """The text of the function of whole arrays. `target` names the pair of the function of offsets and its `cval`."""
    names = list(signature.parameters)
    if any(each.kind > each.POSITIONAL_OR_KEYWORD for each in signature.parameters.values()):
        raise TypeError("a stencil cannot have `*` among its parameters")
    standard = _stencils.standard_names(names, options)
    neighborhood = _stencils.checked(options.get("neighborhood") or _neighborhood(text, set(names) - set(standard)))
    listed, positions = ", ".join(names), tuple(map(names.index, standard))
    settings = f"neighborhood={neighborhood}, cval={target}[1], standard_indexing={positions}"
    return (
        f"def entry({listed}, *, out=None):\n"
        "    from kernbox import stencil as _kernbox_stencil\n"
        f"    return _kernbox_stencil({target}[0], {settings})({listed}, out=out)"
    )


def _neighborhood(text: str, relative: set[str]) -> Neighborhood:
    """The extremes of the offsets, which must be literals. The library checks each access against the result."""
    accesses = []
    for found in _SUBSCRIPTS.finditer(text):
        if found["name"] in relative and found["index"] is not None:
            axes = []
            for part in re.sub(r"\s", "", found["index"]).removesuffix(",").split(","):
                if not (offset := _OFFSET.fullmatch(part)):
                    written = f"{found['name']}[{found['index'][:100]}]"
                    raise CompileError(f"the offsets in `{written}` are not written as numbers", _HINT)
                axes.append((int(offset[1]), int(offset[2]) - 1 if offset[2] else int(offset[1])))
            accesses.append(axes)
    if len(set(map(len, accesses))) != 1:
        raise CompileError("a stencil must index its arrays, with the same number of offsets everywhere", _HINT)
    return _stencils.enclosing(accesses)
