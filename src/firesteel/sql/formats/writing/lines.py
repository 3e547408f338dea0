"""Writing the formats that have a line for each row: text, JSON, CSV and LIBSVM."""

import codecs
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.core.schema import is_number, is_vector
from firesteel.core.scratch import scratch_folder
from firesteel.core.threads import parallel_map
from firesteel.core.vector_columns import matrix_from_arrow
from firesteel.sql import functions as F
from firesteel.sql.column import Column, bound
from firesteel.sql.formats.files import codec_of, flag
from firesteel.sql.formats.writing.format import Format
from firesteel.sql.plan import duck
from firesteel.sql.plan.relation import Output
from firesteel.sql.types import simple_name
from firesteel.store.location import Location


class Lines(Format):
    codecs = {"none": "", "gzip": ".gz", "bzip2": ".bz2"}

    @property
    def suffix(self) -> str:
        return f".{self.extension}{self.codecs[self.codec]}"

    def write(self, path: Location, tables: Iterable[pa.Table]) -> None:
        encoding = self.options.get("encoding") or self.options.get("charset") or "UTF-8"
        encoder = None if codec_of(encoding) == "utf-8-sig" else codecs.getincrementalencoder(encoding)()
        with path.create("detect") as file:  # Its name says how to compress it.
            for text in self._texts(tables):
                try:
                    file.write(encoder.encode(bytes(text).decode()) if encoder else text)
                except UnicodeEncodeError as error:
                    raise IllegalArgumentException(
                        f"{encoding} has no letter {shown(error.object[error.start])}. Write UTF-8."
                    ) from None

    def _texts(self, tables: Iterable[pa.Table]) -> Iterator[bytes]:
        return parallel_map(self._text, tables)

    def _text(self, table: pa.Table) -> bytes:
        return self._joined(table[0].combine_chunks())

    def _joined(self, lines: pa.Array) -> bytes:
        end = self.options.get("linesep", "\n")
        whole = pa.ListArray.from_arrays([0, len(lines)], lines.fill_null(""))
        return pc.binary_join(whole, end)[0].as_buffer().to_pybytes() + end.encode()


class Text(Lines):
    extension, known = "txt", "linesep encoding"

    def columns(self) -> list[Column]:
        if [field.type for field in self.schema] != [pa.string()]:
            raise AnalysisException(
                f"a text file holds one string column, not {shown(self.schema.names)}. Write CSV or JSON."
            )
        return [bound(self.outputs[0])]


class Json(Lines):
    extension, known = "json", "linesep encoding charset dateformat timestampformat ignorenullfields"

    def columns(self) -> list[Column]:
        names = ("dateFormat", "timestampFormat", "ignoreNullFields")
        options = {name: self.options[name.lower()] for name in names if name.lower() in self.options}
        return [F.to_json(F.struct(*map(bound, self.outputs)), options)]


class Csv(Lines):
    extension = "csv"
    known = """linesep encoding charset quote escape quoteall nullvalue dateformat timestampformat multiline
        emptyvalue ignoreleadingwhitespace ignoretrailingwhitespace"""

    def columns(self) -> list[Column]:
        return [self._filled(self._cells(output)) for output in self.outputs]

    def _filled(self, cell: Column) -> Column:
        """DuckDB writes nothing for null. Its option for that would stop it from quoting empty text."""
        nothing = "" if flag(self.options, "quoteAll") else None
        null, empty = self.options.get("nullvalue") or nothing, self.options.get("emptyvalue", '""')
        filled = cell if null is None else F.coalesce(cell, F.lit(null))
        return filled if empty == '""' else F.when(cell == "", F.lit(empty or nothing)).otherwise(filled)

    def _cells(self, output: Output) -> Column:
        column, kind = bound(output), output.field.type
        if pa.types.is_nested(kind) or kind == pa.binary():
            raise AnalysisException(
                f"column {shown(output.field.name)} is {simple_name(kind)}, which CSV cannot hold. "
                "Drop it, cast it to string, or write Parquet."
            )
        if pa.types.is_date(kind) and "dateformat" in self.options:
            return F.date_format(column, self.options["dateformat"])
        if pa.types.is_timestamp(kind):
            if "timestampformat" in self.options:
                return F.date_format(column, self.options["timestampformat"])
            text = F.date_format(column, "yyyy-MM-dd'T'HH:mm:ss.SSSSSS" + ("XXX" if kind.tz else ""))
            return F.regexp_replace(text, r"(\.\d{3})000", "$1")  # Spark would drop microseconds.
        column = column.cast("string")
        column = F.ltrim(column) if flag(self.options, "ignoreLeadingWhiteSpace") else column
        return F.rtrim(column) if flag(self.options, "ignoreTrailingWhiteSpace") else column

    @cached_property
    def _header(self) -> bytes:
        return self._text(pa.table({str(n): [name] for n, name in enumerate(self.schema.names)}))

    def _texts(self, tables: Iterable[pa.Table]) -> Iterator[bytes]:
        if flag(self.options, "header"):
            yield self._header
        yield from super()._texts(tables)

    def _text(self, table: pa.Table) -> bytes:
        import duckdb

        options = self.options
        settings = {
            "DELIMITER": (options.get("sep") or options.get("delimiter") or ",").replace("\\t", "\t"),
            "QUOTE": options.get("quote", '"') or "\0",
            "ESCAPE": options.get("escape") or "\\",
            "NEW_LINE": options.get("linesep", "\n"),
        }
        listed = "".join(f", {key} {duck.quoted(value)}" for key, value in settings.items())
        listed += ", FORCE_QUOTE *" * flag(options, "quoteAll")
        with (
            scratch_folder() as folder,
            duck.connection(1, "write.csv") as db,
        ):
            path = Path(folder, "rows")
            try:
                db.register("rows", table).execute(
                    f"COPY rows TO $1 (FORMAT csv, HEADER false{listed})", [str(path)]
                )
            except duckdb.IOException:
                raise OSError(f"{path.parent.parent} is full. Free some space, or set TMPDIR") from None
            return path.read_bytes()


class Libsvm(Lines):
    extension = "libsvm"

    def columns(self) -> list[Column]:
        kinds = [field.type for field in self.schema]
        if len(kinds) != 2 or not is_number(kinds[0]) or not is_vector(kinds[1]):
            raise AnalysisException(
                f"a libsvm file holds a label and a vector, not {shown(self.schema.names)}. Select those two."
            )
        label, features = map(bound, self.outputs)
        return [label.cast("double"), features]

    def _text(self, table: pa.Table) -> bytes:
        labels, vectors = (column.combine_chunks() for column in table.columns)
        for name, column in zip(self.schema.names, (labels, vectors)):
            if column.null_count:
                raise IllegalArgumentException(
                    f"column {shown(name)} holds null, which libsvm lacks. Use dropna."
                )
        rows = matrix_from_arrow(vectors, self.schema.names[1]).to_sparse()
        parts = (pa.array(rows.indices + 1).cast(pa.string()), pa.array(rows.values).cast(pa.string()))
        pairs = pa.ListArray.from_arrays(
            rows.starts.astype(np.int32), pc.binary_join_element_wise(*parts, ":")
        )
        lines = pc.binary_join_element_wise(labels.cast(pa.string()), pc.binary_join(pairs, " "), " ")
        return self._joined(pc.ascii_rtrim(lines, " "))
