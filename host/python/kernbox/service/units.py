"""Sizes and times as people write them in a configuration."""

from __future__ import annotations

import contextlib
import re

from kernbox._native import byte_count

_SECONDS = {
    name: seconds
    for seconds, names in {
        0.001: "ms msec millisecond milliseconds",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86_400: "d day days",
        7 * 86_400: "w week weeks",
    }.items()
    for name in names.split()
}
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,12})?"
_AMOUNT = rf"({_NUMBER}) *([a-z]+) *"


def size(value: object) -> int:
    """A lone letter is a power of 1024, as it is for JupyterHub, Docker and systemd."""
    spelled = int(value) if isinstance(value, float) and value.is_integer() else value
    if isinstance(value, str):
        spelled = re.sub(r"([kmgt])i?$", r"\1ib", value.strip().lower())
    with contextlib.suppress(ValueError):
        if 0 < (count := byte_count(spelled)) <= 1 << 40:
            return count
    raise ValueError(f'must be a size such as "256MiB" or "1G", from 1 byte to 1 TiB, not {value!r}')


def size_or_zero(value: object) -> int:
    return 0 if value in (0, "0") and value is not False else size(value)


def seconds(value: object) -> object:
    """Anything but text is left to be checked as a number."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(_NUMBER, text := value.strip().lower()):
        return float(text)
    amounts = re.findall(_AMOUNT, text) if re.fullmatch(f"(?:{_AMOUNT})+", text) else []
    if not amounts or any(unit not in _SECONDS for _, unit in amounts):
        raise ValueError(f'must be a number of seconds or a time such as "500ms", "5m" or "1h30m", not {value!r}')
    return sum(float(number) * _SECONDS[unit] for number, unit in amounts)
