"""The OpenAPI description of a model's server."""

from typing import Any

import pyarrow as pa

from firesteel import __version__
from firesteel.core.schema import is_number, is_vector
from firesteel.serving.categories import example_row
from firesteel.serving.http.bodies import ARROW, JSON, MOST_ROWS
from firesteel.serving.scorer import Scorer

Json = dict[str, Any]

_REFUSALS = {
    "400": "The body cannot be parsed, or is nested too deeply.",
    "408": "The body came too slowly.",
    "413": "The body is too large, or has too many rows.",
    "415": "The body is neither JSON nor a plain Arrow stream.",
    "422": "The model refuses a row. The message names the stage and the field.",
}


def description(scorer: Scorer) -> Json:
    error = {"error": {"type": "string"}, "row": {"type": "integer", "description": "Counted from 0."}}
    refusals = {
        status: {"description": text, "content": {JSON: {"schema": _named("Error")}}}
        for status, text in _REFUSALS.items()
    }
    score = {
        "operationId": "score",
        "summary": "Score a row, or several. Results come in the same form and order.",
        "requestBody": {"required": True, "content": _rows("Row")},
        "responses": {
            "200": {"description": "A result for each row.", "content": _rows("Result")},
            **refusals,
        },
    }
    health = {"operationId": "health", "responses": {"200": {"description": "The model is loaded."}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": type(scorer.model).__name__, "version": __version__},
        "paths": {"/score": {"post": score}, "/health": {"get": health}},
        "components": {
            "schemas": {
                "Row": _object(scorer.inputSchema) | {"examples": [example_row(scorer)]},
                "Result": _object(scorer.outputSchema),
                "Error": {"type": "object", "properties": error, "required": ["error"]},
            }
        },
    }


def _named(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _rows(name: str) -> Json:
    several = {"type": "array", "items": _named(name), "maxItems": MOST_ROWS}
    return {JSON: {"schema": {"oneOf": [_named(name), several]}}, ARROW: {}}


def _object(fields: pa.Schema | pa.StructType) -> Json:
    properties = {field.name: _value(field.type) for field in fields}
    return {"type": "object", "properties": properties, "required": list(properties)}


def _value(kind: pa.DataType) -> Json:
    """Any value may be null. The stages decide what that means."""
    types = pa.types
    if types.is_null(kind):
        return {}
    if is_vector(kind):
        parts = {"size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
        return {"oneOf": [_value(parts["values"]), _object(pa.struct(parts))]}
    if types.is_struct(kind):
        return _object(kind) | {"type": ["object", "null"]}
    if types.is_map(kind):
        return {"type": ["object", "null"], "additionalProperties": _value(kind.item_type)}
    if types.is_list(kind):
        return {"type": ["array", "null"], "items": _value(kind.value_type)}
    if types.is_boolean(kind):
        return {"type": ["boolean", "null"]}
    if is_number(kind):
        return {"type": ["integer" if types.is_integer(kind) else "number", "null"]}
    form = "date" if types.is_date(kind) else "date-time" if types.is_timestamp(kind) else None
    return {"type": ["string", "null"]} | ({"format": form} if form else {})
