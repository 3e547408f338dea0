"""A small table of results, which is the same whatever kind of frame they came from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from firesteel.core.errors import MissingColumn, shown, suggestion
from firesteel.core.markup import Html, cell, grid, tag
from firesteel.sql.row import Row, named_row

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 50


class Table:
    def __init__(self, columns: Mapping[str, Sequence[Any] | np.ndarray]) -> None:
        self._columns = {n: v.tolist() if isinstance(v, np.ndarray) else list(v) for n, v in columns.items()}

    @property
    def columns(self) -> list[str]:
        return list(self._columns)

    def __len__(self) -> int:
        return len(next(iter(self._columns.values()), ()))

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._columns:
            raise MissingColumn(f"the table has no column {shown(name)}. {suggestion(name, self._columns)}")
        return list(self._columns[name])

    def __iter__(self) -> Iterator[Row]:
        return (named_row(self.columns, row) for row in zip(*self._columns.values()))

    def collect(self) -> list[Row]:
        return list(self)

    def toArrow(self) -> pa.Table:
        return pa.table(self._columns)

    def toPandas(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns)

    def show(self, n: int = _SHOWN) -> None:
        print(self._text(n))

    def __repr__(self) -> str:
        return self._text(_SHOWN)

    def _text(self, rows: int) -> str:
        from firesteel.sql.display import table_text

        cells = {
            name: pa.array(map(_cell, values[: rows + 1]), pa.string())
            for name, values in self._columns.items()
        }
        return table_text(pa.table(cells), rows, 80, vertical=False).rstrip("\n")

    def _cells(self, rows: int) -> tuple[list[str], list[tuple[str, ...]]]:
        """The names, and the first rows as text."""
        return self.columns, list(zip(*(map(_cell, values[:rows]) for values in self._columns.values())))

    def _html(self, rows: int = _SHOWN) -> Html:
        more = tag("p", f"The first {rows} of {len(self):,} rows.") if len(self) > rows else ""
        return Html(grid(*self._cells(rows)) + more)

    def _repr_html_(self) -> str:
        return str(cell(self._html()))


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
