"""Reads CSV as spreadsheets save it: finds its header and delimiter, and gives `cells` the text of each column."""

from __future__ import annotations

import codecs
import collections
import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kernbox.service.tables import File, cells
from kernbox.service.tables.columns import Batches

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
# Where several fit, the first: a comma is the likeliest to be within a cell.
_DELIMITERS = "\t;|,"
_SAMPLE_BYTES, _SAMPLE_ROWS = 4 << 20, 1200
# Notes may stand below a total.
_FOOTER_ROWS = 5
_TOTAL = re.compile(r"((grand )?total[se]?|sum|(gesamt)?summe|gesamt|somme|suma|soma|totaal|итого|合计|合計):?", re.I)
_NOT_DECODED = 'it is not {} text; save it as "CSV UTF-8", or give its `encoding`, such as "cp1252"'
_NULL_OR_GAP = "it has one column, where an empty row could be a null or no row; write `NA` there, or delete the row"


class _Layout(NamedTuple):
    encoding: str
    delimiter: str
    names: list[str]
    start: int
    """The byte at which the rows of data begin."""
    text_start: int
    """That after the byte order mark."""


def read(opened: BinaryIO, file: File) -> Batches:
    layout = _find_layout(opened, file)
    for name in set(file.text_columns) - set(layout.names):
        raise ValueError(f"`text_columns` has {name!r}, and the header does not")
    names = [name or f"column {position}" for position, name in enumerate(layout.names, 1)]
    surveys = [cells.Survey(name, file) for name in names]
    last_rows: collections.deque[tuple[str, ...]] = collections.deque(maxlen=_FOOTER_ROWS)
    for arrays in _texts(opened, layout):
        for survey, array in zip(surveys, arrays, strict=True):
            survey.add(array)
        last_rows.extend(zip(*(array[-_FOOTER_ROWS:].to_pylist() for array in arrays), strict=True))
    if any(survey.counts["has line break"] or re.search("[\r\n]", survey.name) for survey in surveys):
        _check_quotes(opened, layout)
    for row in last_rows:
        if _TOTAL.fullmatch(label := next(filter(None, row))) and names[row.index(label)] not in file.text_columns:
            way_out = "delete that row, or if it is data list its first column in `text_columns`"
            raise ValueError(f"a row at its end starts with {label!r}, and would be counted as data; {way_out}")
    # A spreadsheet saves empty columns if they have ever been formatted.
    kept = [position for position, survey in enumerate(surveys) if layout.names[position] or survey.filled]
    decimal = file.decimal or cells.decimal_mark_of(surveys, layout.delimiter)
    readers = {position: surveys[position].reader(decimal) for position in kept}
    schema = pa.schema([(names[position], reader.type) for position, reader in readers.items()])

    def batches() -> Iterator[list[pa.Array]]:
        for arrays in _texts(opened, layout):
            yield [reader.convert(arrays[position]) for position, reader in readers.items()]

    return Batches(schema, batches)


def _texts(opened: BinaryIO, layout: _Layout) -> Iterator[list[pa.Array]]:
    """The cells without the spaces around them, and without the rows in which all are empty."""
    if opened.seek(0, io.SEEK_END) <= layout.start:
        return
    opened.seek(layout.start)
    labels, rows, filled = list(map(str, range(len(layout.names)))), 0, 0
    try:
        for batch in pyarrow.csv.open_csv(
            opened,
            pyarrow.csv.ReadOptions(
                column_names=labels, encoding=layout.encoding, block_size=_SAMPLE_BYTES, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=len(labels) > 1,
                invalid_row_handler=lambda row: "error" if row.text.replace(layout.delimiter, "").strip() else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.string())),
        ):
            arrays = [pc.utf8_trim_whitespace(array) for array in batch.columns]
            lengths = sum(pc.binary_length(array).to_numpy() for array in arrays)
            if (is_filled := pa.array(lengths > 0)).true_count:
                filled += is_filled.true_count
                if len(labels) == 1 and rows + np.flatnonzero(lengths)[-1] >= filled:
                    raise ValueError(_NULL_OR_GAP)
                yield [array.filter(is_filled) for array in arrays]
            rows += len(batch)
    except (pa.ArrowInvalid, UnicodeError) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise ValueError(_NOT_DECODED.format(layout.encoding)) from None
        if "straddl" in str(error):
            raise ValueError(f"a row has over {_SAMPLE_BYTES >> 20} MiB; look for a quote that is not closed") from None
        if "Empty CSV" not in str(error):
            raise ValueError(f"{error}; each row below the header needs one cell for each column") from None


def _check_quotes(opened: BinaryIO, layout: _Layout) -> None:
    """pyarrow lets a stray quote take all the rows up to the next quote, or to the end, into one cell."""
    opened.seek(layout.text_start)
    text = io.TextIOWrapper(opened, layout.encoding, "replace", newline="")
    reader = csv.reader(text, delimiter=layout.delimiter, strict=True)
    try:
        while True:
            line = reader.line_num + 1
            try:
                if next(reader, None) is None:
                    return
            except csv.Error:
                # Within one line it loses nothing, as with a space after the closing quote.
                if reader.line_num > line:
                    cause = f"the row at line {line} has a quote that is not closed at the end of its cell"
                    raise ValueError(f'{cause}; close it, and write a quote within a quoted cell as ""') from None
    finally:
        text.detach()


def _find_layout(opened: BinaryIO, file: File) -> _Layout:
    opened.seek(0)
    sample = opened.read(_SAMPLE_BYTES)
    unmarked = b"", file.encoding or "utf-8"
    mark, encoding = next((pair for pair in _MARKS.items() if sample.startswith(pair[0])), unmarked)
    encoding = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le"}.get(encoding, encoding)
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(sample[len(mark) :])
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(_NOT_DECODED.format(encoding))
    lines = list(itertools.islice(io.StringIO(text, newline=""), _SAMPLE_ROWS))
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0]) if lines else None
    first = 1 if declared else 0
    candidates = file.delimiter or (declared[1] if declared else _DELIMITERS)
    delimiter = max(candidates, key=lambda each: _regularity(_rows(lines[first:], each)))
    if _usual_width(rows := _rows(lines[first:], delimiter)) == 1 and len(candidates) > 1:
        delimiter, rows = ",", _rows(lines[first:], ",")
    if delimiter == "," and len(candidates) > 1 and (number := _parted_number([row for row, _ in rows], file)):
        if file.decimal != ",":
            way_out = 'give `decimal = ","`, or else `delimiter = ","` and a name for each column'
            raise ValueError(f"its header has one name, and {number!r} could be one number or two; {way_out}")
        delimiter, rows = ";", _rows(lines[first:], ";")
    header, end = rows[_header_among([row for row, _ in rows], file)]
    width = max(_usual_width([(row, at) for row, at in rows if at > end]), 1)
    names = header + [""] * (width - len(header))
    names = names[:width] if rows[-1][1] > end and not any(names[width:]) else names
    start = len(mark) + len("".join(lines[: first + end]).encode(encoding))
    return _Layout(encoding, delimiter, names, start, len(mark))


# The cells of each, and the number of its last line.
_Rows = list[tuple[list[str], int]]


def _rows(lines: list[str], delimiter: str) -> _Rows:
    csv.field_size_limit(_SAMPLE_BYTES)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    return [([cell.strip() for cell in row], reader.line_num) for row in reader]


def _usual_width(rows: _Rows) -> int:
    widths = collections.Counter(len(row) for row, _ in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _regularity(rows: _Rows) -> float:
    width, widths = _usual_width(rows), [len(row) for row, _ in rows if any(row)]
    return widths.count(width) / len(widths) if width > 1 else 0.0


def _parted_number(rows: list[list[str]], file: File) -> str | None:
    """A sheet of one column is saved with no delimiter, so its decimal commas look like one. Gives such a number."""
    filled = [row for row in rows[(file.header_row or 1) - 1 :] if any(row)]
    parted = [",".join(row) for row in filled if len(row) > 1]
    return parted[0] if parted and len(filled[0]) == 1 and all(map(cells.has_decimal_comma, parted)) else None


def _header_among(rows: list[list[str]], file: File) -> int:
    """Titles and empty rows may stand above it."""
    if not any(map(any, rows)):
        raise ValueError("it is empty")
    if file.header_row:
        if file.header_row > len(rows) or not any(rows[file.header_row - 1]):
            raise ValueError(f"`header_row` is {file.header_row}, and that row is empty")
        return file.header_row - 1
    filled = [sum(map(bool, row)) for row in rows]
    # pandas leaves the name of its index empty.
    is_wide = lambda at: 2 * filled[at] > max(filled) or (max(filled) == 2 and rows[at][:1] == [""] and filled[at])
    position = next(filter(is_wide, range(len(rows))))
    if found := next(filter(cells.looks_like_data, rows[position]), None):
        way_out = "add a row of names, or give `header_row`"
        raise ValueError(f"row {position + 1} should name the columns, but has {found!r}; {way_out}")
    if any(count > 1 for count in filled[:position]) and not any(map(cells.looks_like_data, itertools.chain(*rows))):
        raise ValueError("it is not clear which row names the columns; give `header_row`")
    return position
