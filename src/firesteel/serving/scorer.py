"""A fitted model as a function of rows."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, overload

import numpy as np
import pyarrow as pa

from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.errors import (
    FiresteelError,
    IllegalArgumentException,
    MissingColumn,
    StorageError,
    shown,
    suggestion,
)
from firesteel.core.schema import Field, Schema
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.engine import open_frame
from firesteel.engine.tables import TableSource
from firesteel.ml.columns import WrongType, examples_from
from firesteel.ml.util.foreign import copy_stage
from firesteel.ml.util.reading import load_part
from firesteel.ml.util.training import training_schema
from firesteel.serving.batches import as_dicts, in_halves, in_row, scored_table
from firesteel.serving.interface import interface_of
from firesteel.serving.planning import Planned, plan_for, series
from firesteel.serving.rows.programs import Programs
from firesteel.serving.values import Types, as_fields, column_of, getter, types_of
from firesteel.store.atomic import current

SKIPPED = "skipped"
_MOST_PLANS = 64  # one for each combination of types that the fields have come in

Row = dict[str, Any]


def load(model: Any, outputs: Sequence[str] | str | None = None, *, schema: Any = None) -> "Scorer":
    """A scorer for a saved model's path, or for a fitted model.

    `outputs` names the columns to compute. `schema` gives the types of the inputs, where the model does not
    record them: as DDL text, a StructType, an Arrow schema, or a frame like the one that it was fitted on.
    """
    if isinstance(model, str | os.PathLike):
        model = load_part(current(model))
    if not hasattr(model, "transform"):
        fix = "Fit it first." if hasattr(model, "fit") else "Pass a fitted model, or the path of a saved one."
        raise IllegalArgumentException(f"a {type(model).__name__} cannot score rows. {fix}")
    known = _recorded(model).with_fields(() if schema is None else _as_schema(schema))
    return Scorer(model, [outputs] if isinstance(outputs, str) else outputs, known)


def _recorded(model: Any) -> Schema:
    with suppress(StorageError):  # A damaged record leaves the model as sound as one that Spark saved.
        return training_schema(model) or Schema(())
    return Schema(())


def _as_schema(schema: Any) -> Schema:
    if isinstance(schema, pa.Schema):
        return schema_from_arrow(schema)
    if isinstance(schema, str) or hasattr(type(schema), "jsonValue"):
        from firesteel.sql.types import to_schema

        return to_schema(schema)
    return open_frame(schema).schema


class Scorer:
    """Made by `firesteel.load`. Any number of threads may share one."""

    def __init__(self, model: Any, outputs: Sequence[str] | None, known: Schema) -> None:
        self.model, self._arguments = model, (outputs, known)
        self._stages = [copy_stage(stage, None) for stage in series(model)]  # The user may change the model.
        self._interface = found = interface_of(self._stages, known, outputs)
        self._inputs = list(found.planned.inputs.values())
        self._declared = [(field, field.name in found.loose) for field in self._inputs]
        self._plan = lru_cache(0 if found.planned.is_dated else _MOST_PLANS)(self._plan_for)
        self._flag = {SKIPPED: False} if any(each.drops_rows for each in found.planned.operations) else {}
        if self._flag and SKIPPED in found.made.names:
            raise IllegalArgumentException(
                f"an output is named {SKIPPED!r}, which marks skipped rows. Rename it."
            )

        self._pick = getter([field.name for field in self._inputs])
        self._programs = Programs(self._plan, self._declared, self._flag, not found.planned.is_dated)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scorer, (self.model, *self._arguments)

    def __repr__(self) -> str:
        return f"Scorer({shown(self.inputSchema.names, 300)} -> {shown(self.outputSchema.names, 300)})"

    @property
    def inputSchema(self) -> pa.Schema:
        """The fields that a row must have. The null type stands for one that nothing in the model settles."""
        return pa.schema((field.name, field.type) for field in self._inputs)

    @property
    def outputSchema(self) -> pa.Schema:
        """The fields of a result. It ends with `skipped` if the model may drop a row."""
        flags = [pa.field(name, pa.bool_(), nullable=False) for name in self._flag]
        return pa.schema([*(pa.field(field.name, field.type) for field in self._interface.made), *flags])

    @overload
    def score(self, rows: Mapping[str, Any]) -> Row: ...
    @overload
    def score(self, rows: Sequence[Mapping[str, Any]]) -> list[Row]: ...
    @overload
    def score(self, rows: Any) -> Any: ...
    def score(self, rows: Any) -> Any:
        """A dict for a dict, a list for a list of them, and a table for a pandas, Polars or Arrow table."""
        if type(rows) is dict:
            try:
                values: Sequence[Any] = self._pick(rows)
                usual, program = self._programs.usual
                if (classes := [*map(type, values)]) != usual:
                    program = self._programs.by_classes[tuple(classes)]
            except KeyError:
                pass
            else:
                return program.score(values) or self._score_blocks({0: values}, numbered=False)[0]
        if (fields := as_fields(rows)) is not None:
            return self._score_unusual(fields)
        if isinstance(rows, list | tuple | Iterator):
            return self._score_list(rows)
        return self._score_table(pa.Table.from_batches([rows]) if isinstance(rows, pa.RecordBatch) else rows)

    def _score_unusual(self, row: Mapping[str, Any]) -> Row:
        if self._programs.usual[1] is None:
            # A caller's rows mostly share their keys, and a dict finds that object sooner than its equal.
            keys = {key: key for key in row}
            self._pick = getter([keys.get(field.name, field.name) for field in self._inputs])
        found = self._programs.find(values := self._values(row), learn=True)
        return (found and found.score(values)) or self._score_blocks({0: values}, numbered=False)[0]

    def _plan_for(self, types: Types) -> Planned:
        found = self._interface
        if types == tuple(field.type for field in self._inputs) and not found.planned.is_dated:
            return found.planned
        changed = (Field(old.name, kind) for old, kind in zip(self._inputs, types) if kind != old.type)
        return plan_for(self._stages, found.schema.with_fields(changed), found.made.names)

    def _values(self, given: Any) -> Sequence[Any]:
        if (row := as_fields(given)) is None:
            raise IllegalArgumentException(f"got {shown(given)}, where a dict of fields is needed.")
        return [row[f.name if f.name in row else _spelled(f.name, row)] for f in self._inputs]

    def _score_list(self, rows: Iterable[Any]) -> list[Row]:
        """Row by row where every stage is traced, which is quicker than building columns."""
        results, left = list[Any](), {}
        for place, row in enumerate(rows):
            try:
                values = self._pick(row) if type(row) is dict else self._values(row)
            except (KeyError, FiresteelError):
                with in_row(place):
                    values = self._values(row)
            program = self._programs.find(values, learn=place < 2)
            results.append(program and not program.untraced and program.score(values))
            if not results[-1]:
                left[place] = values
        for place, result in self._score_blocks(left).items():
            results[place] = result
        return results

    def _score_blocks(self, rows: Mapping[int, Sequence[Any]], numbered: bool = True) -> dict[int, Row]:
        """Rows go together only with those of the same types, so that none changes how another is read."""
        alike = defaultdict[Types, list[int]](list)
        for place, values in rows.items():
            with in_row(place if numbered else None):
                alike[types_of(values, self._declared)].append(place)
        results: dict[int, Row] = {}
        for types, places in alike.items():
            with in_row(places[0] if numbered else None):
                planned = self._plan_showing(types, rows[places[0]])
            for block in in_halves(partial(self._run, planned, types, rows), np.array(places), numbered):
                results.update(zip(block.keys.tolist(), as_dicts(planned, block)))
        skipped = dict.fromkeys(self._interface.made.names) | {SKIPPED: True}
        return {row: results[row] | self._flag if row in results else dict(skipped) for row in rows}

    def _plan_showing(self, types: Types, example: Sequence[Any]) -> Planned:
        try:
            return self._plan(types)
        except WrongType as error:
            error.add_example(dict(zip(self.inputSchema.names, example)).get(error.field.name))
            raise

    def _run(
        self, planned: Planned, types: Types, rows: Mapping[int, Sequence[Any]], some: Array
    ) -> Block | None:
        columns = zip(self._inputs, types, zip(*(rows[place] for place in some.tolist())))
        arrays = {field.name: column_of(values, Field(field.name, kind)) for field, kind, values in columns}
        return planned.run(Block(arrays, some.astype(np.uint64)))

    def _score_table(self, data: Any) -> Any:
        forms = "Pass a dict, a list of dicts, or a pandas, Polars or Arrow table."
        if not hasattr(data, "columns"):
            raise IllegalArgumentException(f"got {shown(data)}, which names no fields. {forms}")
        source = (frame := open_frame(data)).source
        if not isinstance(source, TableSource):
            raise IllegalArgumentException(
                f"got a DataFrame. {forms} For a DataFrame, use the model's `transform`."
            )
        given = [frame.schema[field.name] for field in self._inputs]
        with examples_from(frame):
            planned = self._plan(tuple(field.type for field in given))
        table = pa.table({"": pa.nulls(len(data))})
        if given:
            table = source._read([field.name for field in given]).rename_columns(self.inputSchema.names)
        made, skipped = scored_table(planned, table)
        fields = [replace(f, type=made[f.name].type, nullable=True) for f in self._interface.made]
        if self._flag:
            made = made.append_column(SKIPPED, pa.array(skipped))
            fields.append(Field(SKIPPED, pa.bool_(), nullable=False))
        return source._restore(made, Schema(fields), None)


def _spelled(name: str, keys: Iterable[Any]) -> str:
    """As in `transform`, names match in any letter case."""
    lower = name.lower()
    if len(alike := [key for key in keys if isinstance(key, str) and key.lower() == lower]) == 1:
        return alike[0]
    given = Schema(Field(key, pa.null()) for key in keys if isinstance(key, str))
    if name not in given:
        near = suggestion(name, given.names)
        hint = near if near.startswith("Did") else "Add it, with null if its value is not known."
        error = MissingColumn(f"there is no field {shown(name)}. {hint}")
        error.column = name
        raise error
    return given[name].name
