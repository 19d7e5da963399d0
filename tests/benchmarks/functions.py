"""Times the library's whole-array functions beside NumPy's, at three sizes, and prints kernbox's time over NumPy's.

The operands are those of `operands`. Both sides have their default number of threads: for one core, set
OPENBLAS_NUM_THREADS and KERNBOX_NUM_THREADS to 1.
"""

import argparse
import itertools
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

import kernbox as kb

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.source import returning  # noqa: E402

SIDES = (10, 100, 600)
# Each side of a comparison is timed for about this long, and at least twice.
SECONDS = 0.01


def along_each_axis(*calls: str) -> list[str]:
    return [f"np.{call}, axis={axis})" for call in calls for axis in (None, 0, 1)]


def each(text: str) -> list[str]:
    return [expression.strip() for expression in re.split(r"[;\n]", text) if expression.strip()]


FAMILIES = {
    "reductions": along_each_axis(
        *("sum(a", "sum(a32", "prod(a", "max(a", "max(a32", "argmax(a", "argmin(a32", "std(a", "cumsum(a"),
        *("any(none", "count_nonzero(mask", "nansum(a", "nanmax(a", "nanmean(a", "max(pixels", "sum(pixels"),
    )
    + each("""
        x32.mean(); x32.var(); k.sum(); k.max(); k.argmax(); k32.min(); pixels.argmax(); z.sum(); np.ptp(x); mask.sum()
        np.all(~none); np.nanargmax(x); np.nanstd(x); np.cumprod(x); np.maximum.accumulate(x); np.average(x, weights=y)
        np.array_equal(x, x); np.allclose(x, x); np.linalg.norm(x); np.linalg.norm(a, axis=0); np.linalg.norm(a32)
        points.sum(0); points.sum(1); points.max(0); points.max(1); points.argmin(1); cube.sum(1); cube.max((0, 2))
        x[::2].sum(); x[::2].max(); np.add.reduceat(x, np.arange(0, len(x), 10)); np.count_nonzero(x); np.trace(a)
    """),
    "sorting": along_each_axis("sort(a", "argsort(a", "partition(a, 5", "median(a")
    + each("""
        np.sort(x32); np.sort(k); np.sort(k32); np.sort(few); np.sort(pixels, None); np.sort(z); np.sort(points)
        np.sort(x, stable=True); np.sort(ordered); np.argsort(x32); np.argsort(k); np.argsort(ordered, stable=True)
        np.partition(x32, len(x32) // 2); np.argpartition(x, len(x) // 2); np.median(x32); np.percentile(x, [5, 50, 95])
        np.nanmedian(x); np.lexsort((x, few)); np.unique(x); np.unique(few); np.unique(k, return_counts=True)
        np.unique(few, return_inverse=True); np.searchsorted(ordered, x); np.searchsorted(ordered, ordered)
        np.isin(few, few[:50]); np.isin(k, k[::2]); np.isin(x, y); np.intersect1d(k, k[::2])
        np.digitize(x, ordered[::50])
    """),
    "statistics": each("""
        np.cov(a); np.corrcoef(a.T); np.histogram(x, 50); np.histogram(x, ordered[::10]); np.histogram2d(x, y, 20)
        np.bincount(few); np.bincount(few, x); np.diff(a, axis=0); np.diff(a); np.gradient(a); np.trapezoid(x)
        np.interp(x, ordered, y); np.interp(ordered, ordered, y); np.convolve(x, y[:5]); np.convolve(x, y[:100])
        np.correlate(v, v, "full"); np.convolve(x32, x32[:64]); np.polyval(v[:6], x); np.polyfit(x, y, 3); np.unwrap(x)
    """),
    "products": each("""
        a @ b; a32 @ a32; c @ c; a.T @ b; a @ b.T; a @ a.T; a.T @ a; a @ v; v @ a; a32 @ a32[0]; a32[0] @ a32; c @ c[0]
        a[:4] @ b; a @ b[:, :4]; a[:4] @ b.T; a[:, :4] @ b[:4]; points @ a[:3, :3]; points.T @ points; points @ v[:3]
        a[:, None] @ b; cube @ cube.mT; x @ y; x32 @ x32; np.vdot(z, z); np.outer(v, v)
        np.kron(a[:10, :10], b[:60, :60]); np.vecdot(a, b); np.einsum("ij,jk->ik", a, b); np.einsum("ij,ij->i", a, b)
        np.einsum("ij,i->j", a, v); np.einsum("ij,jk->ik", a, b, optimize=True)
        np.tensordot(cube, cube, ([1, 2], [1, 2])); np.cross(points, points)
    """),
    "decompositions": each("""
        np.linalg.solve(a, v); np.linalg.solve(a, b); np.linalg.solve(c, c[0]); np.linalg.inv(a); np.linalg.slogdet(a)
        np.linalg.cholesky(definite); np.linalg.qr(a); np.linalg.eigh(definite[:200, :200])
        np.linalg.svd(a[:200, :200]); np.linalg.eigvalsh(definite[:200, :200]); np.linalg.svdvals(a[:200, :200])
        np.linalg.eigvals(a[:100, :100]); np.linalg.lstsq(a[:, :50], v)[0]; np.linalg.pinv(a[:, :50])
        np.linalg.matrix_power(a, 3)
    """),
    "transforms": each("""
        np.fft.fft(z); np.fft.rfft(x); np.fft.rfft(x32); np.fft.irfft(z); np.fft.fft(z[1:]); np.fft.fft(c, axis=0)
        np.fft.fft(c); np.fft.rfft(a); np.fft.fft2(c); np.fft.rfft2(a); np.fft.fftn(cube); np.fft.fftshift(a)
    """),
    "arrays": each("""
        a.copy(); a.T.copy(); pixels.copy(); a.astype(np.float32); x.astype(np.int64); pixels.astype(np.float32)
        np.zeros_like(a); np.ones_like(a); np.full_like(pixels, 7); np.arange(len(x)); np.linspace(0, 1, len(x))
        np.eye(len(a)); np.concatenate((a, b)); np.concatenate((a, b), 1); np.stack((x, y), 1); np.tile(v, (len(v), 2))
        np.repeat(x, 3); np.repeat(a, 2, 0); np.repeat(x, few & 3); np.roll(x, 7); np.roll(a, 3, 0); np.roll(a, 3, 1)
        np.pad(a, 2); np.pad(a, 2, "reflect"); np.flip(a).copy(); np.triu(a); np.diag(v); np.meshgrid(v, v); x[places]
        np.take(x, places); a[places[: len(a)] % len(a)]; a[:, places[: len(a)] % len(a)]; a[mask]
        np.take_along_axis(a, few.reshape(a.shape) % len(a), 1); np.where(mask, a, b); np.nonzero(mask)
        np.flatnonzero(mask); np.flatnonzero(none); np.argwhere(mask); np.compress(mask[0], a, 1); np.clip(x, 0.2, 0.8)
        np.select([mask, ~mask], [a, b]); np.choose(few & 1, (x, y)); np.delete(x, 5); np.insert(x, 5, 1.0)
        np.append(x, y); np.packbits(mask); np.unpackbits(pixels); np.nan_to_num(x); np.round(x, 2); x.byteswap()
        np.unravel_index(places, a.shape); np.triu_indices(len(a)); np.indices(a.shape); np.vander(v)
    """),
}


def operands(side: int) -> dict[str, Any]:
    """Most have `side` squared elements."""
    random, count = np.random.default_rng(0), side * side
    a, b = random.random((2, side, side))
    c = a + 1j * b
    k = random.integers(-(2**31), 2**31, count)
    return {
        **{"a": a, "b": b, "c": c, "a32": a.astype(np.float32), "definite": a + a.T + side * np.eye(side)},
        **{"x": a.ravel(), "y": b.ravel(), "z": c.ravel(), "x32": a.ravel().astype(np.float32), "v": b[0].copy()},
        **{"k": k << 20, "k32": k.astype(np.int32), "few": k % 100, "places": k % count, "ordered": np.sort(a, None)},
        **{"mask": a < 0.5, "none": a < 0, "pixels": (a * 255).astype(np.uint8)},
        **{"points": random.random((count // 3, 3)), "cube": b.ravel()[: count - count % 100].reshape(-1, 10, 10)},
    }


def ratio(kernel: Callable[..., Any], plain: Callable[..., Any], arguments: list[Any]) -> float:
    def seconds(function: Callable[..., Any], calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            function(*arguments)
        return (time.perf_counter() - start) / calls

    kernel(*arguments)
    once = seconds(plain, 1)
    calls, rounds = max(int(SECONDS / 5 / once), 1), min(max(int(SECONDS / once), 2), 5)
    ours, theirs = map(min, zip(*((seconds(kernel, calls), seconds(plain, calls)) for _ in range(rounds)), strict=True))
    return ours / theirs


def measure(pattern: str = "") -> Iterator[tuple[str, str, list[float]]]:
    """The family, the expression and the ratio at each size, for those that match."""
    sized = [operands(side) for side in SIDES]
    for family, expressions in FAMILIES.items():
        for expression in expressions:
            if re.search(pattern, f"{family} {expression}"):
                names = sorted(sized[0].keys() & re.findall(r"\w+", expression))
                plain = returning(expression, ", ".join(names))
                kernel = kb.njit(plain)
                with np.errstate(all="ignore"):
                    ratios = [ratio(kernel, plain, [values[name] for name in names]) for values in sized]
                yield family, expression, ratios


def table(rows: Iterable[tuple[str, str, list[float]]]) -> str:
    """In Markdown: each family's geometric mean at each size, and its slowest expression at the largest."""
    sizes = " | ".join(f"{side * side:,} elements" for side in SIDES)
    lines = [f"| Family | Expressions | {sizes} | Slowest when large |", f"|---|{'--:|' * (len(SIDES) + 1)}---|"]
    for family, group in itertools.groupby(rows, lambda row: row[0]):
        ratios = {expression: each for _, expression, each in group}
        means = " | ".join(f"{geometric_mean(column):.2f}" for column in zip(*ratios.values(), strict=True))
        slowest = max(ratios, key=lambda expression: ratios[expression][-1])
        lines.append(f"| {family.capitalize()} | {len(ratios)} | {means} | `{slowest}`, {ratios[slowest][-1]:.2f} |")
    return "\n".join(lines)


def section() -> str:
    return table(measure())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the families or expressions that match it")
    parser.add_argument("--above", type=float, default=0.0, help="list only the expressions with a greater ratio")
    options, rows = parser.parse_args(), []
    for family, expression, ratios in measure(options.pattern):
        rows.append((family, expression, ratios))
        if max(ratios) > options.above:
            print(f"{expression:60}" + "".join(f"{each:8.2f}" for each in ratios), flush=True)
    print(f"\n{table(rows)}")


if __name__ == "__main__":
    main()
