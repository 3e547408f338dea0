"""From a file's columns to the fields that a model reads."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from firesteel.core.errors import FiresteelError, IllegalArgumentException, MissingColumn, shown, suggestion
from firesteel.core.schema import Field, is_number, is_vector
from firesteel.serving.batches import in_row
from firesteel.serving.values import column_of
from firesteel.sql.formats.csv import values
from firesteel.sql.formats.csv.options import CsvOptions
from firesteel.sql.formats.read_options import GAP
from firesteel.sql.types import simple_name

# To Arrow's `\W`, the digits and letters of other scripts are punctuation.
_GAP = GAP.pattern.replace(r"\W", r"[^\pL\pN_]")


def place_of(name: str, names: Sequence[str], path: str) -> int:
    """A name matches in any letter case, and with spaces around it."""
    for spelled in (str, lambda text: text.strip().lower()):
        if places := [place for place, each in enumerate(names) if spelled(each) == spelled(name)]:
            return places[0]
    raise MissingColumn(f"{path} has no column {shown(name)}. {suggestion(name, names)}")


class Conversion:
    """Of one field, to the model's type. A value is never lost on the way."""

    def __init__(self, field: pa.Field, options: Mapping[str, str]) -> None:
        self._name, self._kind = field.name, field.type
        self._options = CsvOptions.parse({k: v for k, v in options.items() if k.endswith("format")}, None)

    def infer(self, columns: Iterable[pa.Array]) -> None:
        """For cells whose type the model leaves open: as `inferSchema` would, were the gaps empty."""
        for cells in map(pc.utf8_trim_whitespace, columns):
            filled = cells.filter(pc.invert(values.matches(cells, _GAP)))
            self._kind = values.inferred(filled, self._kind, self._options).type
            if self._kind == pa.string():
                break

    def of(self, column: pa.Array) -> pa.Array:
        kind = self._kind
        if kind in (column.type, pa.null()):
            return column
        if pa.types.is_nested(kind):
            return self._nested(column)
        if is_number(kind) and is_number(column.type) and not pa.types.is_integer(kind):
            return column.cast(kind, safe=False)
        if column.type == pa.string() or (is_number(kind) and is_number(column.type)):
            return self._parsed(column.cast(pa.string()))
        return column

    def _parsed(self, cells: pa.Array) -> pa.Array:
        parsed = values.parsed(cells, self._kind, self._options)
        if parsed.null_count == cells.null_count:
            return parsed
        tidy = pc.utf8_trim_whitespace(cells)
        if pa.types.is_floating(self._kind):  # pandas writes inf.
            tidy = pc.replace_substring_regex(tidy, "^([+-]?)inf$", r"\1Infinity")
        if pa.types.is_integer(self._kind):  # pandas writes 5.0 in a column that has gaps.
            tidy = pc.replace_substring_regex(tidy, r"(\d)\.0*$", r"\1")
        parsed = values.parsed(tidy, self._kind, self._options)
        is_lost = pc.and_(parsed.is_null(), pc.invert(values.matches(tidy, _GAP)))
        if (row := pc.index(is_lost, True).as_py()) >= 0:
            self._refuse(row, cells[row].as_py())
        return parsed

    def _nested(self, column: pa.Array) -> pa.Array:
        if column.type != pa.string() and not is_vector(self._kind):
            return column
        rows = column.to_pylist()
        for row, cell in enumerate(rows):
            try:
                rows[row] = json.loads(cell) if isinstance(cell, str) else cell
            except (ValueError, RecursionError):
                self._refuse(row, cell)
        field = Field(self._name, self._kind)
        try:
            return column_of(rows, field)
        except FiresteelError:
            for row, value in enumerate(rows):
                with in_row(row):
                    column_of([value], field)
            raise

    def _refuse(self, row: int, cell: str) -> NoReturn:
        kind = self._kind
        if pa.types.is_temporal(kind):
            fix = f"Give its pattern, as in --option {self._options.format_of(kind)[0]}=dd/MM/yyyy."
        elif pa.types.is_nested(kind):
            fix = "Write it as JSON, such as [1, 2]."
        elif pa.types.is_integer(kind) and values.matches(pa.array([cell]), r" *-?\d*\.\d+ *").true_count:
            fix = f"To allow fractions, pass --schema {shown(f'`{self._name}` double')}."
        elif is_number(kind):
            fix = "Write numbers as 1234.5, with no decimal comma, thousands separator or unit."
        else:
            fix = "Write true or false."
        text = f"column {shown(self._name)} holds {shown(cell)}, which is not {simple_name(kind)}. {fix}"
        with in_row(row):
            raise IllegalArgumentException(text) from None
