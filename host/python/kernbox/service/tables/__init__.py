"""Turns an operator's table into one `.npy` file for each column, which is all that a worker can map.

A process of its own does that (`__main__`), so that neither the server nor a worker loads the libraries or runs their
parsers. `formats` and `spreadsheets` read, and `columns` writes.
"""

from __future__ import annotations

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from kernbox import _system
from kernbox.sandbox import Dataset, read_npy_header

_BY_START = {b"PK": "npz", b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow stream"}
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


class File(NamedTuple):
    """A dataset's path, and what the operator has said of how to read it as CSV."""

    path: str
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    date_format: str | None = None
    text_columns: tuple[str, ...] = ()


def open_without_waiting(path: str) -> BinaryIO:
    return open(path, "rb", buffering=0, opener=_system.open_without_waiting)


def format_of(file: BinaryIO, path: str) -> str:
    """By the file's first bytes. It is "npy" for one that a worker can map as it is, or that is of no known format."""
    if path.lower().endswith(_SPREADSHEET_SUFFIXES):
        raise ValueError(f"{path} is a spreadsheet's own file; save its table as CSV")
    start = os.pread(file.fileno(), 8, 0)
    if start.startswith(b"\x93NUMPY"):
        file.seek(0)
        is_large_table = os.fstat(file.fileno()).st_size > Dataset.MAX_BYTES and read_npy_header(file)[1].names
        return "records" if is_large_table else "npy"
    # A header may begin as another format does.
    if path.lower().endswith(_TEXT_SUFFIXES) and not start.startswith(b"PK\3\4"):
        return "csv"
    return next((name for known, name in _BY_START.items() if start.startswith(known)), "npy")


def convert(opened: BinaryIO, file: File, folder: Path | None) -> list[dict[str, Any]]:
    """Writes the columns as `0.npy`, `1.npy` and so on. Without a `folder` it only reads them.

    Returns for each its `name`, and its `dtype` and `shape` or else the `problem` that keeps kernels from using it.
    A fault of the file is a `ValueError`.
    """
    kind = format_of(opened, file.path)
    if kind not in ("npz", "records") and importlib.util.find_spec("pyarrow") is None:
        raise ValueError(f"reading {file.path} needs pyarrow; install kernbox with its `tables` extra")
    order = [os.getpid(), opened.fileno(), kind, file, folder and str(folder)]
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, json.dumps(order)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        pass_fds=[opened.fileno()],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
    )
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(f"the process that read {file.path} ended with status {done.returncode}: {last_words}")
    if isinstance(answer := json.loads(done.stdout), str):
        raise ValueError(f"{file.path} cannot be a dataset: {answer}")
    return list(answer)
