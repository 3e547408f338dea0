"""One stage's directory: a line of JSON in `metadata/`, and Parquet tables beside it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from firesteel.core.errors import FiresteelError, StorageError
from firesteel.core.memory import check_fits
from firesteel.core.spark_schema import PARQUET_KEY, with_spark_schema
from firesteel.store.location import Location

# What code that expects a sound file raises when it meets anything else.
_DAMAGE = (
    OSError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    OverflowError,
    RecursionError,
    pa.ArrowException,
)


class Folder(Location):
    def _parts(self, name: str) -> list[Location]:
        folder = self / name
        parts: list[Location] = [
            each for each in folder.inside() if each.is_file() and each.name[0] not in "._"
        ]
        if not parts:
            raise StorageError(f"{folder} is missing or empty. Give the folder that `save` wrote, whole.")
        return parts

    def _write_part(self, name: str, part: str, content: bytes | pa.Buffer) -> None:
        (self / name).mkdir()
        (self / name / part).write_bytes(content)
        (self / name / "_SUCCESS").write_bytes(b"")

    def read_metadata(self, *, mllib: bool = False) -> dict[str, Any]:
        """A model of the older `spark.mllib` has no uid and no parameters."""
        part = self._parts("metadata")[0]
        with reading(part):
            with part.reaching(), part.stream() as stream:
                metadata = json.loads(stream.read())
            for key, kind in (("class", str), ("uid", str), ("paramMap", dict))[: 1 if mllib else None]:
                if not isinstance(metadata[key], kind):
                    raise ValueError(f"its {key!r} is of the wrong type")
            return metadata

    def write_metadata(self, metadata: dict[str, Any]) -> None:
        self._write_part(
            "metadata", "part-00000", json.dumps(metadata, separators=(",", ":")).encode() + b"\n"
        )

    def table_bytes(self, name: str) -> int:
        return sum(part.known().size for part in self._parts(name))

    def table_rows(self, name: str) -> int:
        from pyarrow import parquet

        return sum(
            parquet.read_metadata(part.path, filesystem=self.files).num_rows for part in self._parts(name)
        )

    def spark_path(self, name: str) -> str:
        """Spark would look for a path without a scheme on the cluster's file system."""
        return f"file://{self.path}/{name}" if self.is_local else str(self / name)

    def read_table(self, name: str = "data") -> pa.Table:
        from pyarrow import parquet

        tables = []
        for part in self._parts(name):
            # Apart from the parsing, so that a fault of the network is not taken for damage.
            content = pa.BufferReader(part.read_buffer())
            with reading(part):
                file = parquet.ParquetFile(content, page_checksum_verification=True)
                check_fits(_least_bytes(file.metadata), "its values", "Load it on a larger machine.")
                tables.append(table := file.read())
                table.validate(full=True)  # Kernels trust Arrow's offsets, and that its text is UTF-8.
        with reading(self / name):
            return pa.concat_tables(tables)

    def read_row(self, name: str = "data") -> dict[str, Any]:
        """The single row in which most models keep their numbers."""
        if len(table := self.read_table(name)) != 1:
            raise ValueError(f"its {name} has {len(table)} rows, where one is expected")
        (row,) = table.to_pylist()
        if empty := [key for key, value in row.items() if value is None]:
            raise ValueError(f"its {empty[0]} is null")
        return row

    def write_table(self, table: pa.Table, name: str = "data", *, mllib: bool = False) -> None:
        """Vector and matrix structs are marked, so that Spark reads them as its own types, or `mllib`'s."""
        from pyarrow import parquet

        sink, table = pa.BufferOutputStream(), with_spark_schema(table)
        if mllib:
            marks = table.schema.metadata[PARQUET_KEY].replace(b".ml.linalg.", b".mllib.linalg.")
            table = table.replace_schema_metadata({PARQUET_KEY: marks})
        parquet.write_table(table, sink, store_schema=True, write_page_checksum=True)
        self._write_part(name, "part-00000.snappy.parquet", sink.getvalue())

    def write_row(self, cells: Sequence[tuple[str, pa.DataType, Any]], name: str = "data") -> None:
        self.write_table(pa.table({key: pa.array([value], kind) for key, kind, value in cells}), name)


def _least_bytes(footer: Any) -> int:
    """A small file may state billions of equal values, or of nulls. Each takes 4 bytes or more once read."""
    groups = map(footer.row_group, range(footer.num_row_groups))
    return 4 * sum(group.column(place).num_values for group in groups for place in range(group.num_columns))


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn whatever goes wrong while a stored model is read into one error that names the file."""
    try:
        yield
    except StorageError:
        raise
    except FiresteelError as error:
        raise StorageError(f"cannot load {path}: {error}") from error
    except _DAMAGE as error:
        cause = (
            f"it lacks {str(error)[:200]}" if isinstance(error, KeyError) else str(error)[:200].rstrip(". \n")
        )
        raise StorageError(
            f"cannot load {path}: {cause}. It may be damaged or cut short, so copy or save it again."
        ) from error
