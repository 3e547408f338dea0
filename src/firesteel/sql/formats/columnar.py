"""What the readers of Parquet and ORC share: files that carry their own schema."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol, TypeVar

import pyarrow as pa

from firesteel.core.errors import shown
from firesteel.core.schema import Schema
from firesteel.core.threads import parallel_map
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.plan.relation import Output
from firesteel.sql.plan.sources import outputs_of, spark_type
from firesteel.sql.types import simple_name
from firesteel.store.filesystems.faults import explained
from firesteel.store.location import Location

T = TypeVar("T")


class TypedFile(Protocol):
    path: Location
    schema: Schema


def described(kind: Callable[[Location], T], paths: Sequence[Location]) -> list[T]:
    """The footer of a remote file is mostly a wait, so several are read at once."""
    pinned = (path.pinned() for path in paths)
    return list((map if all(path.is_local for path in paths) else parallel_map)(kind, pinned))


@contextmanager
def opened(path: Location, format: str) -> Iterator[pa.NativeFile]:
    try:
        with path.open() as stream:
            yield stream
    except UnreadableFile:
        raise
    except (OSError, pa.ArrowException) as error:
        raise UnreadableFile(f"{path} cannot be read as {format}: {explained(error)}") from None


def check_unchanged(path: Location) -> None:
    if path.has_changed():
        raise UnreadableFile(
            f"{path} has changed or gone since this frame was made. "
            "Read it again, or cache() and count() the frame before the file changes."
        )


def checked_outputs(files: Sequence[TypedFile], schema: Schema | None) -> tuple[Output, ...]:
    """The columns of the schema or, without one, of the first file. No file may store one as another type."""
    schema = files[0].schema if schema is None else schema
    for file in files:
        _check_types(file.path, file.schema, schema)
    return outputs_of(Schema(replace(field, nullable=True) for field in schema))


def _check_types(path: Location, stored: Schema, schema: Schema) -> None:
    for field in (field for field in schema if field.name in stored):
        found, wanted = (simple_name(spark_type(each.type)) for each in (stored[field.name], field))
        if found != wanted:
            raise UnreadableFile(
                f"column {shown(field.name)} of {path} is {found}, not {wanted}. "
                "Read it as it is stored, then cast it."
            )
