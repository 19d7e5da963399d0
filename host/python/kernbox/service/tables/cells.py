"""Decides from all the text of a CSV's column what it holds. What could be read in two ways is refused."""

from __future__ import annotations

import collections
import datetime
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from kernbox.service.tables import File

_NULLS = pa.array(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None"])
_MINUS = "\u2212"
# What may stand between thousands, beside a point or a comma.
_SPACES = " '\u00a0\u202f\u2019"


def _number(mark: str, other: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{other}{_SPACES}]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}})"
    return rf"[+\-{_MINUS}]?(({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?|[Ii]nf(inity)?)"


_CLOCK = r"\d{1,2}:\d\d(:\d\d(\.\d{1,9})?)?"
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_ISO_TIME = rf"{_ISO_DATE}([ T]\d\d:\d\d(:\d\d(\.\d{{1,9}})?)?)?"
_DATE = r"\d{1,4}[/-]\d{1,2}[/-]\d{1,4}|\d{1,2}\.\d{1,2}\.(\d\d)?\d\d|\d{4}\.\d\d\.\d\d"
_DATE += rf"|\d{{1,2}}[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d{{1,2}},? \d{{4}}"
# Each of these counts the cells that it matches.
_PATTERNS = {
    "integer": r"[+-]?\d+",
    "code": r"0\d+|\d{20,}",
    ".": _number(".", ","),
    ",": _number(",", "."),
    "has point": r".*\..*",
    "has comma": ".*,.*",
    "has fraction .": r".*[.eEf].*",
    "has fraction ,": r".*[,eEf].*",
    "amount": rf"[(+\-{_MINUS}]?[$€£¥]? ?-?[.,]?\d[\d.,{_SPACES}]*([eE][+-]?\d+)? ?[%$€£¥]?[)-]?",
    "failed formula": r"#(DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!|#{2,})|Err:\d{3}",
    "bool": "TRUE|FALSE|True|False|true|false",
    "date": _ISO_DATE,
    "time": _ISO_TIME,
    "has nanoseconds": r".*:\d\d\.\d{7}.*",
    "zoned time": rf"{_ISO_TIME}(Z|[+-]\d\d:?\d\d)",
    "any date": rf"({_DATE})(,?[ T]{_CLOCK}( ?[AaPp][Mm])?(Z|[+-]\d\d:?\d\d)?)?",
}


def looks_like_data(cell: str) -> bool:
    return any(re.fullmatch(_PATTERNS[kind], cell) for kind in ("amount", "any date"))


def has_decimal_comma(cell: str) -> bool:
    return "," in cell and bool(re.fullmatch(_PATTERNS[","], cell))


class Reader(NamedTuple):
    type: pa.DataType
    convert: Callable[[pa.Array], pa.Array]


class Survey:
    def __init__(self, name: str, file: File) -> None:
        self.name, self._file = name, file
        self.filled = self._rows = 0
        self.counts: collections.Counter[str] = collections.Counter()
        # For each pattern, the first row that it does not match and its cell.
        self._exceptions: dict[str, tuple[int, str]] = {}
        self.example = ""
        """A cell with a point or a comma."""

    def add(self, texts: pa.Array) -> None:
        present = _without_nulls(texts)
        self.filled += len(present) - present.null_count
        self.counts["has line break"] += pc.match_substring_regex(texts, r"[\r\n]").true_count
        for kind, pattern in _PATTERNS.items() if self.name not in self._file.text_columns else ():
            matches = pc.match_substring_regex(present, f"^({pattern})$")
            self.counts[kind] += matches.true_count
            if matches.false_count and kind not in self._exceptions:
                position = pc.indices_nonzero(pc.invert(matches))[0].as_py()
                self._exceptions[kind] = self._rows + position + 1, texts[position].as_py()
            if kind in ("has point", "has comma") and matches.true_count and not self.example:
                self.example = texts.filter(matches)[0].as_py()
        self._rows += len(texts)

    def is_all(self, kind: str) -> bool:
        return 0 < self.filled == self.counts[kind]

    def reader(self, decimal: str) -> Reader:
        counts = self.counts
        if self.name in self._file.text_columns or (self.is_all("integer") and counts["code"]):
            return Reader(pa.string(), lambda texts: texts)
        if not self.filled:
            return Reader(pa.null(), lambda texts: pa.nulls(len(texts)))
        if self.is_all(decimal):
            ty = pa.float64() if counts[f"has fraction {decimal}"] else pa.int64()
            return self._casting(ty, lambda texts: _as_plain_numbers(texts, decimal))
        if self.is_all("bool"):
            return self._casting(pa.bool_(), pc.utf8_lower)
        if self.is_all("date"):
            return self._casting(pa.date32())
        if self.is_all("time") or self.is_all("zoned time"):
            zone = None if self.is_all("time") else "UTC"
            return self._casting(pa.timestamp("ns" if counts["has nanoseconds"] else "us", zone))
        # However many formulas have failed, they do not make a column text.
        telling = max(self.filled - counts["failed formula"], 1)
        if 2 * counts["any date"] >= telling:
            return self._reader_of_dates()
        if 2 * max(counts["amount"], counts[decimal]) >= telling:
            way_out = f"write plain numbers with {decimal!r} as their decimal mark, or give `decimal`"
            raise self._refusal(*self._exceptions[decimal], "a plain number", way_out)
        if 2 * counts["bool"] > telling:
            raise self._refusal(*self._exceptions["bool"], "true or false", "correct it")
        return Reader(pa.string(), lambda texts: texts)

    def _casting(self, ty: pa.DataType, prepare: Callable[[pa.Array], pa.Array] = lambda texts: texts) -> Reader:
        def convert(texts: pa.Array) -> pa.Array:
            try:
                return prepare(_without_nulls(texts)).cast(ty)
            except ValueError as error:
                raise ValueError(f"column {self.name!r}: {error}; correct it, or list it in `text_columns`") from None

        return Reader(ty, convert)

    def _reader_of_dates(self) -> Reader:
        if (spelling := self._file.date_format) is None:
            way_out = 'give `date_format`, such as "%d/%m/%Y" or "%m/%d/%Y"'
            raise self._refusal(*self._exceptions["time"], "a date that is written as 2024-12-31", way_out)
        has_clock = bool(re.search("%[HIXc]", spelling))

        def rewritten(texts: pa.Array) -> pa.Array:
            known = texts.dictionary_encode()
            moments = (datetime.datetime.strptime(text, spelling) for text in known.dictionary.to_pylist())
            written = [(moment if has_clock else moment.date()).isoformat() for moment in moments]
            return pa.array(written, pa.string()).take(known.indices)

        zone = "UTC" if "%z" in spelling else None
        return self._casting(pa.timestamp("us", zone) if has_clock else pa.date32(), rewritten)

    def _refusal(self, row: int, cell: str, wanted: str, way_out: str) -> ValueError:
        place = f"column {self.name!r} has {cell[:60]!r} in row {row} of its data"
        return ValueError(f"{place}, which is not {wanted}; {way_out}, or list the column in `text_columns`")


def decimal_mark_of(surveys: Iterable[Survey], delimiter: str) -> str:
    """`1,234` alone does not tell, but a file has one mark for all its columns."""
    marked = [survey for survey in surveys if survey.example and (survey.is_all(".") or survey.is_all(","))]
    for mark, other in (".,", ",."):
        if any(survey.is_all(mark) and not survey.is_all(other) for survey in marked):
            return mark
    for survey in marked:
        # Where a comma is the decimal mark, spreadsheets part their cells with something else.
        if delimiter != "," or survey.counts["has comma"]:
            way_out = 'give `decimal = "."` or `decimal = ","`'
            raise ValueError(
                f"{survey.example!r} in column {survey.name!r} could be a fraction or thousands; {way_out}"
            )
    return "."


def _without_nulls(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(texts, _NULLS), pa.scalar(None, pa.string()), texts)


def _as_plain_numbers(texts: pa.Array, decimal: str) -> pa.Array:
    texts = pc.replace_substring_regex(texts, rf"^\+|[{'.' if decimal == ',' else ','}{_SPACES}]", "")
    return pc.replace_substring(pc.replace_substring(texts, _MINUS, "-"), ",", ".")
