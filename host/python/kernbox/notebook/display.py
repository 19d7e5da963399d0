"""Arrays as tables, plots and images. Each function gives Jupyter's data by media type, with all text escaped."""

from __future__ import annotations

import base64
import html
import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Display = dict[str, str]

_ROWS, _COLUMNS, _CELL_CHARACTERS = 20, 12, 100
_WIDTH, _HEIGHT, _LEFT, _MARGIN = 640, 320, 72, 28
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_MAX_LINES, _MAX_POINTS = 24, 4000
_SHORTEST_SIDE, _LONGEST_SIDE = 256, 1024
# From dark to light, so that the order survives in grey.
_SCALE = np.array([[40, 10, 80], [55, 90, 140], [30, 145, 140], [95, 200, 100], [250, 230, 40]])


def of_result(text: str, value: object) -> Display:
    """A small array is a table, a long row a plot and a large matrix an image."""
    shown: Display = {}
    if isinstance(value, np.ndarray) and value.size:
        is_real, shape = value.dtype.kind in "biuf", value.shape
        if is_real and value.ndim == 1 and len(value) > _ROWS:
            shown = plot([value])
        elif is_real and (min(shape, default=0) > _COLUMNS and value.ndim == 2 or _has_colours(value) and shape[0] > 4):
            shown = image(value)
        elif value.ndim == 1 or (value.ndim == 2 and value.dtype.names is None):
            shown = table(value)
    return shown | {"text/plain": text}


def table(array: Array, rows: int = _ROWS) -> Display:
    if array.ndim not in (1, 2) or (array.ndim == 2 and array.dtype.names):
        raise ValueError(
            f"a table needs one or two dimensions, or one of records, and this has the shape {array.shape}"
        )
    labels: Sequence[Any] = array.dtype.names or (range(array.shape[1]) if array.ndim == 2 else [""])

    def cell(row: int, column: int) -> object:
        return array[row] if array.ndim == 1 and not array.dtype.names else array[row][column]

    def line(first: object, parts: Sequence[object], tag: str) -> str:
        texts = [f"{one:.6g}" if isinstance(one, np.inexact) else str(one)[:_CELL_CHARACTERS] for one in parts]
        return f"<tr><th>{first}</th>{''.join(f'<{tag}>{html.escape(text)}</{tag}>' for text in texts)}</tr>"

    columns = _ends(len(labels), max(_COLUMNS, rows // 2))
    heading = line("", ["…" if column is None else labels[column] for column in columns], "th")
    body = [
        line("…" if row is None else row, ["…" if row is None or at is None else cell(row, at) for at in columns], "td")
        for row in _ends(len(array), rows)
    ]
    caption = f"<small>{_title_of(array)}</small>"
    return {
        "text/html": f"<table><thead>{heading}</thead><tbody>{''.join(body)}</tbody></table>{caption}",
        "text/plain": repr(array),
    }


def _ends(count: int, most: int) -> list[int | None]:
    return list(range(count)) if count <= most else [*range(most - most // 2), None, *range(count - most // 2, count)]


def _title_of(array: Array) -> str:
    return f"{' × '.join(map(str, array.shape))} {'records' if array.dtype.names else array.dtype.name}"


def plot(series: Sequence[Array], title: str = "", points: bool = False) -> Display:
    """One array is drawn against its index. Of several, the first is the horizontal axis. A matrix is its columns."""
    x, ys = (None, series) if len(series) == 1 else (series[0], series[1:])
    if any(each.dtype.kind not in "biuf" or each.ndim not in (1, 2) for each in ys):
        raise TypeError("a plot needs real numbers, in one or two dimensions")
    x = np.arange(len(ys[0])) if x is None else x
    if x.ndim != 1 or x.dtype.kind not in "biufM" or any(len(each) != len(x) for each in ys):
        raise ValueError("the first of several arrays is a row of numbers or dates, as long as each of the others")
    if sum(math.prod(each.shape[1:]) for each in ys) > _MAX_LINES:
        raise ValueError(f"a plot has at most {_MAX_LINES} lines, one for each column; transpose it, or use `image`")
    lines = [column.astype(float) for each in ys for column in (each.T if each.ndim == 2 else [each])]
    across = np.where(np.isnat(x), np.nan, x.astype(np.int64)) if x.dtype.kind == "M" else x.astype(float)
    (left, right), (low, high) = _range_of([across]), _range_of(lines)

    def place_x(value: Any) -> Any:
        return _LEFT + _fraction(value, left, right) * (_WIDTH - _LEFT - _MARGIN)

    def place_y(value: Any) -> Any:
        return _HEIGHT - _MARGIN - _fraction(value, low, high) * (_HEIGHT - 2 * _MARGIN)

    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="white"/>', _label(_WIDTH / 2, 18, title[:80], "middle")]
    for tick, text in _ticks(low, high):
        parts.append(f'<path d="M{_LEFT} {place_y(tick):.1f}H{_WIDTH - _MARGIN}" stroke="#ddd"/>')
        parts.append(_label(_LEFT - 6, place_y(tick) + 4, text, "end"))
    if x.dtype.kind != "M":
        parts += [_label(place_x(tick), _HEIGHT - 10, text, "middle") for tick, text in _ticks(left, right)]
    elif len(known := x[~np.isnat(x)]):
        parts.append(_label(_LEFT, _HEIGHT - 10, str(known.min()), "start"))
        parts.append(_label(_WIDTH - _MARGIN, _HEIGHT - 10, str(known.max()), "end"))
    for number, line in enumerate(lines):
        chosen = _outline_of(line, points)
        path = _path(place_x(across[chosen]), place_y(line[chosen]), points)
        stroke = f'stroke="{_COLOURS[number % len(_COLOURS)]}" stroke-width="{4 if points else 1.5}"'
        parts.append(f'<path d="{path}" fill="none" stroke-linecap="round" stroke-linejoin="round" {stroke}/>')
    size = f'width="{_WIDTH}" height="{_HEIGHT}" font-family="sans-serif" font-size="12"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(parts)}</svg>'
    return {"image/svg+xml": svg, "text/plain": f"<plot of {len(lines)} × {len(x)} values>"}


def _range_of(arrays: Sequence[Array]) -> tuple[float, float]:
    finite = [kept for each in arrays if (kept := each[np.isfinite(each)]).size]
    low, high = (
        min((float(one.min()) for one in finite), default=0),
        max((float(one.max()) for one in finite), default=1),
    )
    pad = 0 if high / 2 > low / 2 else max(abs(low) / 1024, 0.5)
    return max(low - pad, -np.finfo(float).max), min(high + pad, np.finfo(float).max)


def _fraction(value: Any, low: float, high: float) -> Any:
    """In halves, since the difference of two floats may overflow."""
    return (value / 2 - low / 2) / (high / 2 - low / 2)


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    rough = max(high / 6 - low / 6, 1e-300)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough or factor == 10)
    digits = min(max(math.ceil(math.log10(max(abs(low), abs(high), step) / step)) + 1, 6), 17)
    counts = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(count * step, f"{count * step:.{digits}g}") for count in counts]


def _label(x: float, y: float, text: str, anchor: str) -> str:
    printable = html.escape("".join(filter(str.isprintable, text)))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="#333">{printable}</text>'


def _outline_of(line: Array, points: bool) -> Array:
    """The positions to draw. A long line keeps the lowest and the highest of each stretch, so no spike is lost."""
    if len(line) <= _MAX_POINTS or points:
        return np.arange(0, len(line), -(-len(line) // (5 * _MAX_POINTS)) or 1)
    length = -(-len(line) // (_MAX_POINTS // 2))
    stretches = np.pad(line, (0, -len(line) % length), "edge").reshape(-1, length)
    is_finite, starts = np.isfinite(stretches), np.arange(len(stretches)) * length
    lowest = np.where(is_finite, stretches, np.inf).argmin(axis=1)
    highest = np.where(is_finite, stretches, -np.inf).argmax(axis=1)
    return np.unique(np.minimum(np.concatenate([starts + lowest, starts + highest]), len(line) - 1))


def _path(xs: Array, ys: Array, points: bool) -> str:
    """A value that is not finite leaves a gap."""
    commands, is_drawing = [], False
    for x, y in zip(xs.tolist(), ys.tolist()):
        if is_known := math.isfinite(x + y):
            commands.append(f"L{x:.1f} {y:.1f}" if is_drawing else f"M{x:.1f} {y:.1f}h0")
        is_drawing = is_known and not points
    return "".join(commands)


def _has_colours(array: Array) -> bool:
    return array.ndim == 3 and array.shape[2] in (3, 4)


def image(array: Array) -> Display:
    """A matrix goes from its least value to its greatest. Colours are from 0 to 1, or to 255 if they are integers."""
    if array.dtype.kind not in "biuf" or not array.size or not (array.ndim == 2 or _has_colours(array)):
        raise ValueError(f"an image is a real matrix, or has a last axis of 3 or 4 colours; this is {_title_of(array)}")
    step = -(-max(array.shape[:2]) // _LONGEST_SIDE)
    sampled = array[::step, ::step].astype(float)
    is_known = np.isfinite(sampled)
    sampled[~is_known] = 0
    pixels = np.full((*sampled.shape[:2], 4), 255, np.uint8)
    if array.ndim == 2:
        fractions = _fraction(sampled, *_range_of([sampled[is_known]]))
        for channel, levels in enumerate(_SCALE.T):
            pixels[..., channel] = np.interp(fractions, np.linspace(0, 1, len(levels)), levels)
        pixels[~is_known] = 0
    else:
        most = 255 if array.dtype.kind in "iu" else 1
        pixels[..., : array.shape[2]] = np.rint(sampled.clip(0, most) * (255 / most))
    zoom = max(_SHORTEST_SIDE // max(pixels.shape[:2]), 1)
    png = _png(pixels.repeat(zoom, 0).repeat(zoom, 1))
    return {"image/png": base64.b64encode(png).decode(), "text/plain": f"<image of {_title_of(array)}>"}


def _png(pixels: Array) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    height, width, _ = pixels.shape
    # Each row starts with its filter, which is none.
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    heading = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + heading + chunk(b"IDAT", zlib.compress(rows.tobytes())) + chunk(b"IEND", b"")
