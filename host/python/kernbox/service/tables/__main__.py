"""The process that reads one table. It prints JSON: the columns, or as text what is wrong with the file."""

from __future__ import annotations

import collections
import json
import os
import sys
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from kernbox.service import confinement
from kernbox.service.tables import File, formats


def read(opened: BinaryIO, kind: str, file: File, folder: Path | None) -> list[dict[str, Any]]:
    if kind == "npz":
        return formats.unpack_archive(opened, folder)
    if kind == "records":
        return formats.split_records(opened, folder)
    from kernbox.service.tables import columns, spreadsheets

    return columns.write(spreadsheets.read(opened, file) if kind == "csv" else columns.read(opened, kind), folder)


def main() -> None:
    parent, descriptor, kind, file, folder = json.loads(sys.argv[1])
    confinement.die_with(parent)
    answer: object
    try:
        answer = found = read(open(descriptor, "rb"), kind, File(*file), folder and Path(folder))
        if not found:
            raise ValueError("it has no columns")
        [(name, count)] = collections.Counter(column["name"] for column in found).most_common(1)
        if count > 1:
            raise ValueError(f"{count} columns are named {name!r}; give each a name of its own")
    except (ValueError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        answer = str(error)[:1000]
    print(json.dumps(answer), flush=True)
    # pyarrow's threads may still be reading ahead, and would abort a Python that is shutting down.
    os._exit(0)


if __name__ == "__main__":
    main()
