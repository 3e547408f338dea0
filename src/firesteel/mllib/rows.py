"""Between RDDs of vectors, embedded or Spark's, and frames of one vector column."""

from typing import Any

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.schema import VECTOR, Field
from firesteel.core.spark_schema import schema_to_json
from firesteel.core.vectors import as_vector, vector_to_struct
from firesteel.engine import Frame, open_frame
from firesteel.engine.embedded import LocalSource
from firesteel.ml.columns import vector_field
from firesteel.ml.util.foreign import inherits
from firesteel.mllib.linalg import Vectors
from firesteel.sql.rdd import RDD, one_partition
from firesteel.sql.rdd.base import not_an_rdd
from firesteel.sql.values import to_python
from firesteel.sql.vector_objects import from_vectors

COLUMN = "rows"


def is_rdd(rows: Any) -> bool:
    return inherits(type(rows), "RDD")


def items_of(rdd: Any) -> list[Any]:
    if not is_rdd(rdd):
        raise not_an_rdd(rdd)
    return rdd.collect()


def vector_column(items: list[Any]) -> pa.Array:
    vectors = list(map(as_vector, items))
    return from_vectors(vectors) or pa.array(map(vector_to_struct, vectors), VECTOR)


def frame_of(rows: Any) -> Frame:
    """A frame whose last column holds the vectors. An embedded RDD is read now."""
    if isinstance(rows, RDD):
        return open_frame(pa.table({COLUMN: vector_column(rows.collect())}))
    if is_rdd(rows):
        from pyspark.sql import SparkSession
        from pyspark.sql.types import StructField, StructType

        stored = StructType.fromJson(schema_to_json(Field(each.name, each.type) for each in VECTOR))
        structs = rows.map(lambda row: (tuple(vector_to_struct(row).values()),))
        schema = StructType([StructField(COLUMN, stored)])
        return open_frame(
            SparkSession.builder.getOrCreate().createDataFrame(structs, schema, verifySchema=False)
        )
    frame = open_frame(rows)
    if len(frame.schema) != 1:
        raise IllegalArgumentException(
            f"the frame has {len(frame.schema)} columns. Select the one with the vectors."
        )
    vector_field(frame.schema, frame.schema.names[0])
    return frame


def rdd_of(frame: Frame) -> Any:
    """The last column. On Spark it comes as Spark's own vectors, which `toDF` and MLlib take."""
    field = frame.schema.fields[-1]
    if isinstance(frame.source, LocalSource):
        blocks: Any = frame.dataset([field.name])
        return as_vectors(one_partition(lambda: (v for b in blocks for v in to_python(b.arrow(field)))))
    from firesteel.engine.spark.expressions import column

    return as_vectors(frame.native().select(column(field.name)).rdd.map(lambda row: row[0]))


def as_vectors(rdd: Any) -> Any:
    return rdd.map(Vectors.fromML if isinstance(rdd, RDD) else _sparks_vector)


def _sparks_vector(value: Any) -> Any:
    from pyspark.mllib import linalg

    given: Any = as_vector(value)
    if hasattr(given, "indices"):
        return linalg.SparseVector(given.size, given.indices, given.values)
    return linalg.DenseVector(given.array)
