"""The figures as Markdown, and putting them between the markers of the manual."""

import re
from statistics import geometric_mean

from .cases import GROUPS
from .measure import PEERS

GROUP_TITLES = {
    "ufunc": "Ufuncs and gufuncs",
    "loops": "Explicit loops",
    "arrays": "Arrays and containers",
    "irregular": "Irregular loops",
    "tiny": "Tiny arrays",
    "masks": "Masks",
}
# A smaller loss is within the noise between runs.
LOSS = 1.1


def table(header, lines):
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))


def milliseconds(seconds):
    if seconds is None:
        return ""
    return f"{seconds * 1e3:.{2 if seconds < 0.01 else 1 if seconds < 0.1 else 0}f}"


def _mean(ratios, digits=2):
    ratios = list(ratios)
    return f"{geometric_mean(ratios):.{digits}f}" if ratios else ""


def against_numba(rows):
    run = (_mean(row.ratio() for row in rows if row.group == group) for group in GROUPS)
    compiling = _mean((row.compile["kernbox"] / row.compile["Numba"] for row in rows), 3)
    line = [str(len(rows)), *run, f"**{_mean(row.ratio() for row in rows)}**", compiling]
    return table(["Kernels", *GROUP_TITLES.values(), "All", "Compile time"], [line])


def against_peers(rows):
    lines = []
    for peer in PEERS:
        shared = [row for row in rows if peer in row.run]
        run = (_mean(row.ratio(peer) for row in shared if row.group == group) for group in GROUPS)
        compiling = _mean((row.compile["kernbox"] / row.compile[peer] for row in shared if peer in row.compile), 3)
        lines += [[peer, str(len(shared)), *run, compiling]] * bool(shared)
    best = (_mean(row.ratio(row.fastest_peer) for row in rows if row.group == group) for group in GROUPS)
    lines.append(["The fastest on each kernel", str(len(rows)), *best, ""])
    return table(["Peer", "Kernels", *GROUP_TITLES.values(), "Compile time"], lines)


def kernels(rows):
    tools = ["kernbox", *(peer for peer in PEERS if any(peer in row.run for row in rows))]

    def line(row):
        best = min(row.run, key=row.run.get)
        times = (
            f"**{milliseconds(row.run[tool])}**" if tool == best else milliseconds(row.run.get(tool)) for tool in tools
        )
        ratios = (f"{row.ratio(peer):.2f}" for peer in ("Numba", row.fastest_peer))
        compiling = (milliseconds(row.compile[tool]) for tool in ("kernbox", "Numba"))
        return [f"`{row.name}`", *times, milliseconds(row.copy), *ratios, " / ".join(compiling)]

    return table(["Kernel", *tools, "Copy", "To Numba", "To fastest", "Compiling, kernbox / Numba"], map(line, rows))


def losses(rows):
    def listed(peer_of, rows):
        lost = sorted(((row.ratio(peer_of(row)), row.name, peer_of(row)) for row in rows), reverse=True)
        return [(f"`{name}`", peer, f"{ratio:.2f}") for ratio, name, peer in lost if ratio > LOSS]

    to_numba = ", ".join(f"{name} {ratio}" for name, _, ratio in listed(lambda row: "Numba", rows))
    to_others = listed(lambda row: row.fastest_peer, (row for row in rows if row.fastest_peer != "Numba"))
    others = ", ".join(f"{name} {ratio} ({peer})" for name, peer, ratio in to_others)
    return f"- To Numba: {to_numba or 'none'}.\n- To another peer that is the fastest: {others or 'none'}."


def fill(path, sections):
    """Replaces what stands between `<!-- name -->` and `<!-- end -->` for each name."""
    text = path.read_text()
    for name, content in sections.items():
        marked = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if marked is None:
            raise ValueError(f"{path} has no marker for {name}")
        text = f"{text[: marked.start(1)]}\n{content}\n\n{text[marked.end(1) :]}"
    path.write_text(text)
