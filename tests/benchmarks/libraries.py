"""Published libraries on kernbox and on Numba: their times, and as a script, which of their functions match.

Each engine runs each library in a new process, with empty caches and one thread, and the times are of the processor.
Numba needs several minutes to compile everything.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "compat"))

from library_calls import LIBRARIES  # noqa: E402
from library_runs import difference, run_library  # noqa: E402

TIMED = {
    "resampy": ["resample"],
    "antropy": ["sample_entropy", "higuchi_fd", "detrended_fluctuation", "lziv_complexity"],
    "numbagg": ["move_mean", "ffill", "move_exp_nanmean"],
    "stumpy": ["stump"],
}


def problem(ours, theirs):
    return ours.error or theirs.error or difference(ours.value, theirs.value)


def section(length=2000):
    lines = [
        "| Function | First result, kernbox | Numba | Steady, kernbox | Numba | Ratio |",
        "|---" + "|--:" * 5 + "|",
    ]
    for library in TIMED:
        (our_import, ours, _), (their_import, theirs, _) = (
            run_library(engine, library, TIMED[library], length, repeats=7) for engine in ("kernbox", "numba")
        )
        for name, a in ours.items():
            b = theirs[name]
            if found := problem(a, b):
                raise RuntimeError(f"{library}.{name}: {found}")
            first = f"{our_import + a.first:.2f} s | {their_import + b.first:.1f} s"
            steady = f"{a.steady * 1e3:.2f} ms | {b.steady * 1e3:.2f} ms | {a.steady / b.steady:.2f}"
            lines.append(f"| `{library}.{name}` | {first} | {steady} |")
    return "\n".join(lines)


def print_matches(libraries):
    print("| Library | Functions that match | The others |\n|---|--:|---|")
    for library in libraries:
        ours, theirs = (run_library(engine, library)[1] for engine in ("kernbox", "numba"))
        others = [f"`{name}`" for name in ours if problem(ours[name], theirs[name])]
        print(f"| {library} | {len(ours) - len(others)} of {len(ours)} | {', '.join(others)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", action="append", choices=LIBRARIES, help="the default is all of them")
    print_matches(parser.parse_args().library or LIBRARIES)
