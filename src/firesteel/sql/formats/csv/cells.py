"""The cells of a CSV file, as text. DuckDB splits the file itself if it can, or else a mended copy."""

from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from firesteel.core.block import MAX_ROWS
from firesteel.core.errors import shown
from firesteel.sql.formats.csv.layout import Layout
from firesteel.sql.formats.csv.queries import Rejected, query, written
from firesteel.sql.formats.csv.records import Record
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.formats.read_options import MODE_ADVICE
from firesteel.sql.formats.read_results import warn
from firesteel.sql.refusals import Unsupported


def block_rows(layout: Layout, width: int) -> int:
    longest = max((len(row.text) for row in layout.top), default=1)
    return max(1, min(MAX_ROWS, (1 << 22) // width, (1 << 27) // longest))


class Cells:
    """With `keeps_text`, two more columns hold each row's text, and a mark if it is malformed."""

    def __init__(self, layout: Layout, width: int, keeps_text: bool) -> None:
        self.layout, self.options, self.width, self.keeps_text = layout, layout.options, width, keeps_text
        dialect = layout.dialect
        # DuckDB's separator has four bytes at most.
        self.is_respelled = keeps_text or len(dialect.sep.encode()) > 4 or dialect.sep == "\n"
        self.sep, self.quote = (",", '"') if self.is_respelled else (dialect.sep, dialect.quote)
        # A spreadsheet saves an empty row as its separators alone, but so does Spark a row of nulls.
        self.skips_empty = width > 1 and not layout.path.name.startswith("part-")
        self.has_loose_quotes = dialect.sep == "\t"  # Such files seldom quote their cells.
        self.header = layout.repeatable_header
        self.unclosed = 0  # the first line with such a quote
        named = [n + 1 for n, name in enumerate(layout.header) if name and len(layout.header) == width]
        self.needed = max(named, default=width)  # A row may end before the columns that have no name.

    def batches(self, in_place: bool) -> Iterator[pa.RecordBatch]:
        """In place, DuckDB may reject the file midway."""
        layout, dialect = self.layout, self.layout.dialect
        is_simple = layout.skip <= 1 and self.width > 1 and not (self.is_respelled or dialect.comment)
        if in_place and is_simple and layout.file.is_plain:
            misread = {*dialect.escapes, *["  " + self.quote] * dialect.trims}
            found = layout.file.holding([*misread, "\r", self.quote or '"'])
            if not found & misread:
                with layout.path.on_disk() as path:
                    yield from self._split(Path(path), layout.skip, {"\r", self.quote} <= found)
                return
        with written(self._mended()) as copy:
            try:
                yield from self._split(copy, max_line_size=1 << 24, buffer_size=1 << 25)
            except Rejected as error:
                raise Rejected(f"{layout.path} cannot be read as CSV: {error}") from None

    def _split(
        self, path: Path, skip: int = 0, has_returns: bool = False, **sizes: int
    ) -> Iterator[pa.RecordBatch]:
        options = self.options
        layout = {
            "auto_detect": False,
            "columns": {f"c{place}": "VARCHAR" for place in range(self.width + 2 * self.keeps_text)},
            "delim": self.sep,
            "quote": self.quote,
            "escape": self.quote,
            "skip": skip,
            "allow_quoted_nulls": not (options.nullValue or options.emptyValue),  # Otherwise "" is text.
        }
        for batch in query("read_csv", path, layout | sizes, block_rows(self.layout, self.width)):
            batch = self._data_rows(batch)
            columns = batch.columns
            columns[: self.width] = [self._cleaned(cells, has_returns) for cells in columns[: self.width]]
            yield pa.record_batch(columns, schema=batch.schema)

    def _data_rows(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Without empty rows, and without the headers of files that were joined."""
        if not self.skips_empty:
            return batch
        if all(cells.null_count for cells in batch.columns[: self.width]):
            batch = batch.filter(reduce(pc.or_, map(pc.is_valid, batch.columns[: self.width])))
        same = None
        for name, cells in zip(self.header[: self.width], batch.columns):
            here = pc.equal(cells, name) if name else cells.is_null()
            same = here if same is None else pc.and_(same, here)
            if not same.true_count:
                return batch
        if same is None:
            return batch
        warn(f"{self.layout.path} repeats its header among the rows. The repeats are skipped.")
        return batch.filter(pc.invert(same.fill_null(False)))

    def _cleaned(self, cells: pa.Array, has_returns: bool) -> pa.Array:
        options = self.options
        if has_returns and b"\r" in cells.buffers()[2].to_pybytes():
            cells = pc.replace_substring_regex(cells, "\r\n?", "\n")
        if options.ignoreLeadingWhiteSpace or options.ignoreTrailingWhiteSpace:
            was_filled = pc.not_equal(cells, "")
            cells = pc.ascii_ltrim(cells, " \t") if options.ignoreLeadingWhiteSpace else cells
            cells = pc.ascii_rtrim(cells, " \t") if options.ignoreTrailingWhiteSpace else cells
            cells = _replaced(cells, pc.and_(was_filled, pc.equal(cells, "")), None)
        if options.emptyValue:
            cells = _replaced(cells, pc.equal(cells, ""), options.emptyValue)
        return _replaced(cells, pc.equal(cells, options.nullValue), None) if options.nullValue else cells

    def _mended(self) -> Iterator[str]:
        """In UTF-8, with one kind of line end and of escape, and with rows of one width."""
        layout, quote = self.layout, self.quote
        for record in layout.records(None if self.is_respelled else layout.dialect.plain_rows(self.width)):
            if not record.cells:
                yield record.text
                continue
            if self.skips_empty and not any(record.cells) and len(record.cells) != self.width:
                continue
            if (fault := self._fault(record)) and not self.options.is_lenient:
                raise UnreadableFile(
                    f"line {record.line} of {layout.path} {fault}: {shown(record.text[:-1], 60)}. "
                    f"Fix it, set `sep`, `quote` or `skipRows`, or {MODE_ADVICE}."
                )
            if not fault or self.options.mode == "PERMISSIVE":
                cells = (record.cells + [None] * self.width)[: self.width]
                cells += [record.text[:-1], fault or None] if self.keeps_text else []
                quoted = ("" if c is None else quote + c.replace(quote, 2 * quote) + quote for c in cells)
                yield self.sep.join(quoted) + "\n"
        if self.unclosed:
            warn(f"line {self.unclosed} of {layout.path} has an unclosed quote. Its cell ends with the line.")

    def _fault(self, record: Record) -> str:
        layout, count, handling = self.layout, len(record.cells), self.options.unescapedQuoteHandling
        is_stray = record.quotes == "stray" and handling != "STOP_AT_DELIMITER"
        if is_stray and handling != "RAISE_ERROR":
            raise Unsupported(
                f"unescapedQuoteHandling={handling}, which line {record.line} of {layout.path} needs"
            )
        self.has_loose_quotes |= record.quotes == "stray"
        if record.quotes == "unclosed" and self.has_loose_quotes and count == self.width:
            self.unclosed = self.unclosed or record.line
        elif is_stray or record.quotes == "unclosed":
            return "has a stray or unclosed quote"
        if any(record.cells[self.width :]):
            return f"has more cells than {self.width}"
        if count >= self.needed:
            return ""
        if not self.options.mode and record.last_line == layout.file.unended_line:
            warn(
                f"{layout.path} seems cut off in line {record.line}. As in Spark, its missing cells are null."
            )
            return ""
        return f"has fewer cells than {self.width}"


def _replaced(cells: pa.Array, where: pa.Array, text: str | None) -> pa.Array:
    return pc.if_else(where, pa.scalar(text, pa.string()), cells) if where.true_count else cells
