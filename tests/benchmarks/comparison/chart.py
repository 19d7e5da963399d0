"""The README's chart: one dot for each kernel, at the factor by which kernbox is ahead of a peer.

It has no background, and its colours are middle tones, because an image cannot know the theme of the page around it.
"""

import math
from statistics import geometric_mean

from .measure import PEERS

WIDTH, LEFT, RIGHT = 760, 84, 650
LINE = 32
SLOWEST, FASTEST = 1 / 12, 2048
TICKS = {1 / 4: "4× slower", 1: "same", 4: "4× faster", 16: "16×", 64: "64×", 256: "256×", 1024: "1024×"}
INK, AHEAD, BEHIND = "#78818c", "#2f81f7", "#d9772b"


def _x(factor):
    shown = min(max(factor, SLOWEST), FASTEST)
    return round(LEFT + (RIGHT - LEFT) * math.log(shown / SLOWEST) / math.log(FASTEST / SLOWEST), 1)


def _text(x, y, words, anchor="start", style=""):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{style}>{words}</text>'


def _colour(factor):
    return AHEAD if factor >= 1 else BEHIND


def _strip(y, peer, factors):
    yield _text(LEFT - 14, y + 4.5, peer, "end")
    # Neighbours take different heights, so that they do not hide each other.
    for i, factor in enumerate(sorted(factors)):
        height = y + (i * 2 % 5 - 2) * 3.5
        yield f'<circle cx="{_x(factor)}" cy="{height}" r="3" fill="{_colour(factor)}" opacity=".65"/>'
    mean = geometric_mean(factors)
    yield f'<rect x="{_x(mean) - 1.5:.1f}" y="{y - 13}" width="3" height="26" rx="1.5" fill="{_colour(mean)}"/>'
    size = max(mean, 1 / mean)
    words = f"{size:.{1 if size < 10 else 0}f}× {'faster' if mean >= 1 else 'slower'}"
    yield _text(WIDTH - 4, y + 4.5, words, "end", f' font-weight="600" fill="{_colour(mean)}"')


def draw(rows):
    panels = {"Running": [row.run for row in rows], "Compiling": [row.compile for row in rows]}
    parts, y = [], 16
    for title, times in panels.items():
        factors = {peer: [each[peer] / each["kernbox"] for each in times if peer in each] for peer in PEERS}
        factors = {peer: found for peer, found in factors.items() if found}
        parts.append(_text(4, y, f"{title}: kernbox against", style=' font-weight="600"'))
        for tick in TICKS:
            opacity = 0.9 if tick == 1 else 0.22
            parts.append(f'<path d="M{_x(tick)} {y + 9}v{LINE * len(factors)}" stroke="{INK}" opacity="{opacity}"/>')
        for i, (peer, found) in enumerate(factors.items()):
            parts += _strip(y + 9 + LINE * i + LINE // 2, peer, found)
        y += LINE * len(factors) + 38
    parts += (_text(_x(tick), y - 12, words, "middle", ' font-size="12"') for tick, words in TICKS.items())
    parts.append(_text(WIDTH - 4, 16, "geometric mean", "end", ' font-size="12"'))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y - 4}" width="{WIDTH}" role="img" '
        f'font-family="system-ui, sans-serif" font-size="14" fill="{INK}">\n'
        "<title>Run time and compile time of kernbox against its peers, with a dot for each kernel</title>\n"
        + "\n".join(parts)
        + "\n</svg>\n"
    )
