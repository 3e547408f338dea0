"""The two private stages with which Spark hides a recipe's scratch columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import pyarrow as pa

from firesteel.core.attributes import Attribute, Names, Run
from firesteel.core.errors import FiresteelError
from firesteel.core.operations import Operation
from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.param import TypeConverters
from firesteel.ml.stage import FrameTransformer, RowTransformer
from firesteel.ml.util import sql_text
from firesteel.store.folder import Folder


class Renaming:
    """Replaces pieces of text, to turn the names of scratch columns back into the user's own."""

    def __init__(self, pieces: Mapping[str, str]) -> None:
        self.pieces = dict(pieces)
        self._pattern = re.compile("|".join(map(re.escape, pieces)))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: self.pieces.get(found[0], ""), text)

    def of_run(self, run: Run) -> Run:
        """The same slots, with new names both for Spark and for people."""
        origin = run
        while origin.origin:
            origin = origin.origin
        if source := origin.attribute.source:
            origin = replace(origin, attribute=replace(origin.attribute, source=self(source)))
        else:
            origin = Run(Attribute(), run.size, self._names(origin))
        if run.size and run.suffixes is not None and self(first := str(run.suffixes[0])) == first:
            prefix = self(f"{run.attribute.name or ''}_").removesuffix("_")  # Categories stay as they are.
            return Run(replace(run.attribute, name=prefix or None), run.size, run.suffixes, origin)
        return Run(replace(run.attribute, name=None), run.size, self._names(run), origin)

    def _names(self, run: Run) -> Names:
        return Names(run.size, lambda index: self(run.name(index) or ""))

    @contextmanager
    def in_errors(self, *, anonymous: bool = False) -> Iterator[None]:
        """With `anonymous`, an error also loses the inner stage's name, and so gets the outer one's."""
        try:
            yield
        except FiresteelError as error:
            error.args = (self(str(error.args[0])),)
            error.stage = None if anonymous else error.stage
            raise


class VectorAttributeRewriter(RowTransformer):
    """Renames the slots of a vector column."""

    def __init__(self, column: str, renaming: Renaming) -> None:
        super().__init__()
        self.column, self.renaming = column, renaming

    def _reads(self) -> list[str]:
        return [self.column]

    def _operations(self, schema: Schema) -> list[Operation]:
        field = columns.vector_field(schema, self.column)
        if not field.slots:
            return []
        slots = replace(field.slots, runs=tuple(map(self.renaming.of_run, field.slots.runs)))
        return [Operation((field.name,), (replace(field, slots=slots),), lambda block: block)]

    def _save_data(self, folder: Folder) -> None:
        pieces = pa.map_(pa.string(), pa.string()), list(self.renaming.pieces.items())
        folder.write_row([("vectorCol", pa.string(), self.column), ("prefixesToRewrite", *pieces)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        row = folder.read_row()
        return cls(row["vectorCol"], Renaming({old: new or "" for old, new in row["prefixesToRewrite"]}))


class ColumnPruner(FrameTransformer):
    """Drops columns."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names = list(names)

    def _apply(self, frame: Frame) -> Frame:
        kept = (sql_text.name(name) for name in frame.schema.names if name not in self.names)
        return frame.query(f"SELECT {', '.join(kept)} FROM __THIS__")

    def _save_data(self, folder: Folder) -> None:
        folder.write_row([("columnsToPrune", pa.list_(pa.string()), self.names)])

    @classmethod
    def _load_data(cls, folder: Folder, metadata: Mapping[str, Any]) -> Self:
        return cls(TypeConverters.toListString(folder.read_row()["columnsToPrune"]))
