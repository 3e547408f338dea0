"""What a model knows of its training."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from firesteel.core.errors import StorageError
from firesteel.core.provenance import VERSION, Source
from firesteel.core.schema import Schema
from firesteel.core.spark_schema import schema_from_json, type_name


@dataclass(frozen=True, repr=False)
class Provenance:
    estimator: str
    sources: tuple[Source, ...]
    steps: list[dict[str, Any]]  # what was done to the rows, in order
    schema: dict[str, Any]  # of the frame that `fit` was given, as Spark's `schema.jsonValue()`
    rowCount: int | None
    params: list[dict[str, Any]]  # each stage's class and parameters
    versions: dict[str, str]
    timestamp: int  # epoch milliseconds

    @property
    def trainedAt(self) -> datetime:
        return datetime.fromtimestamp(self.timestamp / 1000, UTC)

    @property
    def columns(self) -> Schema:
        return schema_from_json(self.schema)

    def asDict(self) -> dict[str, Any]:
        return {"version": VERSION, **vars(self), "sources": [each.asDict() for each in self.sources]}

    @staticmethod
    def parse(text: bytes) -> "Provenance":
        try:
            fields = json.loads(text)
            if fields["version"] != VERSION:
                raise StorageError("the model's provenance has a newer format. Upgrade Firesteel to read it.")
            fields["sources"] = tuple(map(Source.fromDict, fields["sources"]))
            record = Provenance(**{name: fields[name] for name in Provenance.__dataclass_fields__})
            str(record)  # It reads every part.
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise StorageError(
                f"the model's provenance is damaged ({type(error).__name__}). Restore the model's folder."
            ) from None
        return record

    def lines(self) -> Iterator[str]:
        rows = "an unknown number of" if self.rowCount is None else f"{self.rowCount:,}"
        yield f"{self.estimator} fitted on {rows} rows at {self.trainedAt:%Y-%m-%d %H:%M:%S} UTC"
        yield from _tree(self.sources, "Source: ", 0)
        yield from (f"Step: {_described(step)}" for step in self.steps)
        columns = [f"{field.name} {type_name(field.type)}" for field in self.columns]
        yield f"Columns: {', '.join(columns[:50])}{', ...' * (len(columns) > 50)}"
        yield f"Versions: {', '.join(f'{name} {number}' for name, number in self.versions.items())}"

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def _tree(sources: tuple[Source, ...], title: str, depth: int) -> Iterator[str]:
    for source in sources:
        yield f"{'  ' * depth}{title}{source}"
        yield from _tree(source.sources, "made from ", depth + 1)


def _described(step: Mapping[str, Any]) -> str:
    details = [str(v) if k == "condition" else f"{k}={v}" for k, v in step.items() if k not in ("kind", "of")]
    return " ".join([step["kind"], *details, *([f"of {', '.join(step['of'])}"] if "of" in step else [])])
