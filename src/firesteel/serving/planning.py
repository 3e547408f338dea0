"""A model's stages as one plan over blocks, for inputs of given types. No row is read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, cast

import numpy as np

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, blame, shown
from firesteel.core.operations import Operation, Plan
from firesteel.core.present import noting_readings
from firesteel.core.schema import Field, Schema
from firesteel.engine import Frame, Source
from firesteel.engine.embedded import EmbeddedSource
from firesteel.ml.pipeline import PipelineModel
from firesteel.ml.pipeline.running import apply_stages, is_ours


class NotRowWise(IllegalArgumentException):
    """A stage's result for one row depends on others."""


def _refuse(*_: Any) -> NoReturn:
    raise NotRowWise(
        "it does not map each row to a row by that row alone, so it cannot score one. It may aggregate, "
        "join, sort, use a window, draw at random or read the rows itself. Use `transform`, or move that "
        "work in front of the model."
    )


def series(model: Any) -> Iterator[Any]:
    """The stages that run, out of their pipelines and searches."""
    if is_ours(model) and (isinstance(model, PipelineModel) or hasattr(model, "bestModel")):
        for stage in model._stock_stages():
            yield from series(stage)
    else:
        yield model


@dataclass(frozen=True)
class Planned:
    """`plan` knows each column by its slot, which is its name unless SQL is involved."""

    plan: Plan
    inputs: Mapping[str, Field]  # by slot
    outputs: Mapping[str, Field]  # by name, each under its slot
    is_dated: bool  # whether it holds the time at which it was made

    @property
    def operations(self) -> list[Operation]:
        return [operation for operation, _ in self.plan.steps]

    def run(self, block: Block) -> Block | None:
        """From inputs by name to outputs by slot. The rows that are left keep their keys."""
        return self.plan(Block({slot: block.columns[f.name] for slot, f in self.inputs.items()}, block.keys))


class _NoRows:
    """A source that has only a schema. It becomes a DataFrame if SQL or a user's stage asks for one."""

    is_table = False

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.slots = {field.name: field for field in schema}

    def first(self, operations: Sequence[Operation], schema: Schema, name: str) -> None:
        return None

    def with_fixed_keys(self) -> "_NoRows":
        return self

    def trace(self, *_: Any) -> Any:
        return EmbeddedSource(self.apply((), self.schema)).trace(*_)

    def apply(self, operations: Sequence[Operation], schema: Schema) -> Any:
        from firesteel.sql.dataframe import DataFrame
        from firesteel.sql.plan.relation import Output, Relation

        columns = tuple(map(Output.new, self.schema))
        self.slots |= {column.slot: column.field for column in columns}
        return DataFrame(Relation(_refuse, columns))._apply(operations)

    def query(self, operations: Sequence[Operation], schema: Schema, statement: str) -> "_Query":
        return _Query(self.apply(operations, schema)._query(statement))


class _Query(EmbeddedSource):
    def first(self, operations: Sequence[Operation], schema: Schema, name: str) -> None:
        return None

    def query(self, operations: Sequence[Operation], schema: Schema, statement: str) -> "_Query":
        return _Query(super().query(operations, schema, statement).frame)


class Draft:
    """Some stages, applied to a frame without rows."""

    def __init__(self, schema: Schema) -> None:
        self._source, self._times = _NoRows(schema), list[Any]()
        self.frame = Frame(cast(Source, self._source), schema)

    def add(self, stage: Any) -> None:
        with blame(type(stage).__name__), noting_readings(self._times):
            frame = apply_stages([stage], self.frame) if is_ours(stage) else _apply_foreign(stage, self.frame)
            if frame.source is not self.frame.source:
                if not isinstance(frame.source, EmbeddedSource):
                    _refuse()
                relation = frame.source.frame._relation
                if relation.source is not _refuse or any(map(_is_random, relation.operations)):
                    _refuse()
                frame = Frame(_Query(frame.source.frame), frame.schema, frame.operations)
        self.frame = frame

    def planned(self, outputs: Sequence[str]) -> Planned:
        fields = [self.frame.schema[name] for name in outputs]
        if isinstance(source := self.frame.source, EmbeddedSource):
            relation = source.apply(self.frame.operations, self.frame.schema)._relation
            stored = [relation.find(field.name).stored for field in fields]
            plan = relation._plan([field.name for field in stored])
        else:
            stored, plan = fields, Plan(self.frame.operations, [field.name for field in fields])
        needed = {slot: field for slot, field in self._source.slots.items() if slot in plan.inputs}
        return Planned(
            plan, needed, {field.name: slot for field, slot in zip(fields, stored)}, bool(self._times)
        )


def _apply_foreign(stage: Any, frame: Frame) -> Frame:
    if hasattr(stage, "_to_java"):
        raise NotRowWise("it runs in Spark's JVM. Save the model and load the folder, or use `transform`.")
    try:
        return apply_stages([stage], frame)
    except (AttributeError, KeyError, TypeError, AssertionError) as error:
        raise IllegalArgumentException(
            f"it raised {shown(error, 200)} on a DataFrame of the columns {shown(frame.schema.names)}. "
            "Write it with the DataFrame API, and pass `schema` if it needs other columns or types."
        ) from error


def _is_random(operation: Operation) -> bool:
    """Whether it tells rows apart without reading a column, as `rand` and `sample` do."""
    if operation.inputs:
        return False
    made = operation.run(Block({}, np.arange(64, dtype=np.uint64)))
    columns = (made.arrow(field).to_pylist() for field in operation.outputs)
    return 0 < len(made) < 64 or any(len(set(map(repr, values))) > 1 for values in columns)


def plan_for(stages: Sequence[Any], schema: Schema, outputs: Sequence[str]) -> Planned:
    draft = Draft(schema)
    for stage in stages:
        draft.add(stage)
    return draft.planned(outputs)
