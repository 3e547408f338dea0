"""A frame in a notebook."""

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.markup import Html, cell, grid, tag
from firesteel.sql.dataframe.results import Results, display

_SETTINGS = "spark.sql.repl.eagerEval"


class Displaying(Results):
    def _cells(self, rows: int) -> tuple[list[str], list[tuple[str, ...]]]:
        """The names, and the first rows as text."""
        table = self.limit(rows)._to_run().table()
        columns = (
            ["NULL" if text is None else text for text in display.column_text(c)] for c in table.columns
        )
        return self.columns, list(zip(*columns))

    def _repr_html_(self) -> str:
        header = [Html(tag("div", name) + tag("small", display.cut(kind, 40))) for name, kind in self.dtypes]
        if str(self.sparkSession.conf.get(f"{_SETTINGS}.enabled", "true")).lower() != "true":
            return str(cell(grid(header, [])))
        count, width = self._size_setting("maxNumRows", 20), self._size_setting("truncate", 50)
        rows = self._cells(count + 1)[1]
        more = [tag("p", f"Only the first {count:,} rows are shown.")] if len(rows) > count else []
        return str(
            cell(grid(header, ([display.cut(text, width) for text in row] for row in rows[:count])), *more)
        )

    def _size_setting(self, name: str, default: int) -> int:
        text = str(self.sparkSession.conf.get(f"{_SETTINGS}.{name}", str(default)))
        if not text.isdecimal():
            raise IllegalArgumentException(f"{_SETTINGS}.{name} is {shown(text)}. Give a whole number.")
        return int(text)
