"""How a CSV file is laid out: its dialect, and where its header is."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from firesteel.core.errors import shown
from firesteel.sql.formats.csv.options import CsvOptions
from firesteel.sql.formats.csv.records import Dialect, Record
from firesteel.sql.formats.csv.sniffing import Sample
from firesteel.sql.formats.decoding import TextFile
from firesteel.sql.formats.files import UnreadableFile
from firesteel.store.location import Location


class Layout:
    def __init__(self, path: Location, options: CsvOptions) -> None:
        self.path, self.options = path, options
        self.file = TextFile(path, options.encoding, options.lineSep)
        self.skip = options.skipRows or 0  # the lines above the data
        start = next(self.file.texts(), "")
        separator = options.sep
        if excel := re.match(r'"?sep=(.)"?\1*\n', start):
            separator, self.skip = separator or excel[1], self.skip + 1
        escape = "\\" if options.escape is None else options.escape
        sample = Sample(path, start, self.skip)
        dialect = Dialect(
            separator or ",", options.quote, escape, options.comment, options.ignoreLeadingWhiteSpace
        )
        dialect = dialect if separator else sample.with_separator(dialect)
        self.dialect = sample.with_escape(dialect) if options.escape is None else dialect
        self.top = self.dialect.top(start, self.skip)
        self.header: list[str | None] = []
        if options.header and self.top:
            self.top[0] = _unwrapped(self.top[0], self.dialect)
            place = _header_place(self.top, path) if options.skipRows is None else 0
            self.header, self.skip = self.top[place].cells, self.top[place].last_line
            self.top = self.top[place + 1 :]
        elif not (self.top or options.header):  # Rows of nulls still tell the width.
            self.top = list(islice(self.records(), 1))

    def records(self, plain: re.Pattern[str] | None = None) -> Iterator[Record]:
        return self.dialect.records(self.file.texts(), self.skip, plain)

    @property
    def repeatable_header(self) -> list[str | None]:
        """Nothing if it is all numbers, since a row of data may well be the same."""
        return self.header if any(cell and not _is_number(cell) for cell in self.header) else []

    @property
    def names(self) -> list[str]:
        """Spark numbers the empty names, and those that occur twice."""
        cells = self.header or [None for row in self.top[:1] for _ in row.cells]
        header = [self.options.trimmed(cell or "") for cell in cells]
        uses = Counter(name.lower() for name in header)
        return [
            f"_c{n}"
            if name in ("", self.options.nullValue)
            else f"{name}{n}"
            if uses[name.lower()] > 1
            else name
            for n, name in enumerate(header)
        ]


def _unwrapped(header: Record, dialect: Dialect) -> Record:
    """A spreadsheet may save quoted names as one quoted cell. Spark splits it, and keeps the quotes."""
    names, quotes = header.text[:-1].split(dialect.sep), dialect.quote * 2
    is_wrapped = quotes and all(name.startswith(quotes) and name.endswith(quotes) for name in names)
    return header._replace(cells=[*names]) if is_wrapped and len(header.cells) == 1 < len(names) else header


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+ .,/:]*\d[-\d .,/:]*([eE][-+]?\d+)?", cell))


def _has_number(row: Record) -> bool:
    return any(map(_is_number, row.filled))


def _header_place(rows: Sequence[Record], path: Location) -> int:
    """The first row, unless it is a title: one that is mostly empty, and ends early or above a blank row."""
    usual = sorted(len(row.filled) for row in rows)[len(rows) * 3 // 4]
    full = next(place for place, row in enumerate(rows) if 2 * len(row.filled) > usual)
    if full and rows[full].line > rows[full - 1].last_line + 1 and not _has_number(rows[full]):
        return full
    place = next((n for n, row in enumerate(rows[:full]) if len(row.cells) > 1 and row.cells[-1]), full)
    if not place:
        return 0
    titles, header, below = rows[:place], rows[place], rows[place + 1 :]
    stands_out = len(header.filled) > 2 or any(map(_has_number, below))
    if all(len(title.filled) == 1 for title in titles) and stands_out and not _has_number(header):
        return place
    otherwise = "skipRows=0" if len(rows[0].cells) > 1 else "skipRows=0 and the file's `sep`, such as ','"
    raise UnreadableFile(
        f"line {rows[0].line} of {path}, which starts {shown(rows[0].filled[0])}, may be a title or the "
        f"header. Pass skipRows={header.line - 1} if line {header.line} is the header, or else {otherwise}."
    )
