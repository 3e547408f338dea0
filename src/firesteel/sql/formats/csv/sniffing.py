"""The separator and the escape of a CSV file, as DuckDB finds them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from firesteel.core.errors import shown
from firesteel.sql.formats.csv.queries import Rejected, query, written
from firesteel.sql.formats.csv.records import Dialect
from firesteel.sql.formats.read_results import warn
from firesteel.store.location import Location

_SAMPLE_ROWS = 200
# DuckDB's answer depends on what it may pass over: a title, or else ragged rows and stray quotes.
_LENIENCES: list[dict[str, Any]] = [{}, {"quote": "", "null_padding": True}]


class Sample(NamedTuple):
    path: Location
    text: str
    skip: int

    def with_separator(self, commas: Dialect) -> Dialect:
        """Commas, unless the separator that DuckDB finds without them splits the rows more evenly."""
        if not any(sep in self.text for sep in ";|\t"):
            return commas
        best, evenness = commas, self._evenness(commas)
        for found in self._guesses(self._rows(commas).replace(",", "_"), quote=commas.quote):
            other = replace(commas, sep=found["Delimiter"])
            if other != best and self._may_replace(commas, other):
                if self._fitness(other) > self._fitness(best):
                    best, evenness = other, self._evenness(other)
                elif self._evenness(other) == 1:
                    warn(
                        f"{self.path} splits evenly at ',' and at {shown(other.sep)}. "
                        "It is read at ',', as in Spark. Pass `sep` to choose."
                    )
            if evenness == 1:
                break
        return best

    def with_escape(self, dialect: Dialect) -> Dialect:
        """In a file that doubles its quotes, a backslash is plain text."""
        quote = dialect.quote
        if not quote or quote * 2 not in self.text:
            return dialect
        found = next(self._guesses(self._rows(dialect), quote=quote, delim=dialect.sep), {})
        return replace(dialect, escape=quote) if found.get("Escape") == quote else dialect

    def _rows(self, dialect: Dialect) -> str:
        rows = (row.text for row in dialect.records([self.text], self.skip))
        sample = "".join(islice(rows, _SAMPLE_ROWS))
        for row in islice(rows, _SAMPLE_ROWS):  # The sample must not end inside a cell.
            if not dialect.quote or sample.count(dialect.quote) % 2 == 0:
                break
            sample += row
        return sample

    @staticmethod
    def _guesses(rows: str, **known: str) -> Iterator[dict[str, Any]]:
        with written([rows]) as path:
            for lenience in _LENIENCES:
                with suppress(Rejected):
                    layout = {"all_varchar": True, **known, **lenience}
                    yield from pa.Table.from_batches(query("sniff_csv", path, layout)).to_pylist()

    def _widths(self, dialect: Dialect) -> list[int]:
        return [len(row.cells) for row in dialect.top(self.text, self.skip)] or [1]

    def _evenness(self, dialect: Dialect) -> float:
        """The share of the first rows that have the usual number of cells, if that is several."""
        widths = self._widths(dialect)
        return max(count * (width > 1) for width, count in Counter(widths).items()) / len(widths)

    def _fitness(self, dialect: Dialect) -> tuple[float, bool]:
        """In a tie, the second row decides, since it is the header if the first is a title."""
        return self._evenness(dialect), self._widths(dialect)[1:2] != [1]

    def _may_replace(self, commas: Dialect, other: Dialect) -> bool:
        """Not if it splits few rows, or if it would make a title of a header that commas split well."""
        first, *below = self._widths(commas)
        is_header = first > 1 and first in below and below[0] > 1 and self._widths(other)[0] == 1
        return self._evenness(other) >= 0.5 and not is_header
