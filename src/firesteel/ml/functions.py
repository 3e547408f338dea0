"""Column functions for ML. Given a Column of real Spark, each returns Spark's own."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.sql.whose import are_sparks

__all__ = ["array_to_vector", "predict_batch_udf", "vector_to_array"]


def _sparks() -> Any:
    import pyspark.ml.functions

    return pyspark.ml.functions


def vector_to_array(col: Any, dtype: str = "float64") -> Any:
    """Sparse or dense vectors as arrays of `float64` or `float32`."""
    if dtype not in ("float64", "float32"):
        raise IllegalArgumentException(f"dtype is {shown(dtype)}. Pass 'float64' or 'float32'.")
    if are_sparks(col):
        return _sparks().vector_to_array(col, dtype)
    from firesteel.sql.column import by_rule
    from firesteel.sql.rules.vectors import to_array

    return by_rule("UDF", lambda x: to_array(x, pa.type_for_alias(dtype)), col)


def array_to_vector(col: Any) -> Any:
    """Arrays of numbers as dense vectors."""
    if are_sparks(col):
        return _sparks().array_to_vector(col)
    from firesteel.sql.column import by_rule
    from firesteel.sql.rules.vectors import from_array

    return by_rule("UDF", from_array, col)


def predict_batch_udf(
    make_predict_fn: Callable[[], Callable[..., Any]],
    *,
    return_type: Any,
    batch_size: int,
    input_tensor_shapes: Sequence[Sequence[int] | None] | Mapping[int, Sequence[int]] | None = None,
) -> Callable[..., Any]:
    """A function of columns that scores them with your own model, at most `batch_size` rows at a time.

    `make_predict_fn` runs once in each process. What it returns gets a NumPy array for each column, with rows
    of the shapes given. It returns an array or, for a struct, a dict of arrays or a list of dicts.
    """
    from firesteel.sql.column import by_rule
    from firesteel.sql.rules.predictions import BatchModel
    from firesteel.sql.types import from_arrow_type, to_arrow_type

    if batch_size < 1:
        raise IllegalArgumentException(f"batch_size is {shown(batch_size)}. Pass 1 or more.")
    gives = to_arrow_type(return_type)
    model = BatchModel(make_predict_fn, gives, batch_size, input_tensor_shapes)

    @cache
    def on_spark() -> Any:
        from pyspark.sql.types import StructField

        field = {"name": "", "type": from_arrow_type(gives).jsonValue(), "nullable": True, "metadata": {}}
        options = {"batch_size": batch_size, "input_tensor_shapes": input_tensor_shapes}
        kind = StructField.fromJson(field).dataType
        return _sparks().predict_batch_udf(make_predict_fn, return_type=kind, **options)

    def predict(*cols: Any) -> Any:
        # A closure, since sqlglot would copy the model along with a bound method.
        return (
            on_spark()(*cols) if are_sparks(*cols) else by_rule("predict", lambda *x: model.call(*x), *cols)
        )

    return predict
