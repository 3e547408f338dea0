"""The texts that a model knows in each input field, and a row that it should accept."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from firesteel.core.spark_schema import schema_from_arrow
from firesteel.core.vocabulary import Vocabulary
from firesteel.ml.inspection.checking.knowledge import known_categories
from firesteel.serving.planning import series
from firesteel.serving.scorer import Scorer


def known_texts(scorer: Scorer) -> dict[str, Vocabulary]:
    """For each field that an encoder reads as it is given. Numbers are as Spark would print them."""
    found = known_categories(list(series(scorer.model)), schema_from_arrow(scorer.inputSchema))
    return {
        each.column: each.known if isinstance(each.known, Vocabulary) else Vocabulary(each.known.texts())
        for each in found
        if each.place == 0 and each.column in scorer.inputSchema.names
    }


def example_row(scorer: Scorer) -> dict[str, Any]:
    known = known_texts(scorer)
    return {field.name: _example(field.type, known.get(field.name, ())) for field in scorer.inputSchema}


def _example(kind: pa.DataType, known: Sequence[str]) -> Any:
    types = pa.types
    if types.is_string(kind):
        return known[0] if known else "text"
    if types.is_boolean(kind):
        return True
    if types.is_temporal(kind):
        return dt.date(2024, 1, 31).isoformat()
    if types.is_nested(kind):
        return []
    return (
        pa.array([known[0] if known else "1"]).cast(kind if types.is_integer(kind) else "double")[0].as_py()
    )
