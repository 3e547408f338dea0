"""The Spark side of `engine.derived`: frames that are made of blocks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from firesteel.core.block import Block, table_blocks
from firesteel.core.schema import Field
from firesteel.core.spark_schema import schema_from_arrow, schema_to_json
from firesteel.core.text import backticked
from firesteel.engine.derived import Expand, made_fields
from firesteel.engine.spark import worker
from firesteel.engine.spark.dataset import SparkDataset
from firesteel.engine.spark.shipping import shipped
from firesteel.engine.spark.source import SparkSource


def paired_frame(sides: Mapping[str, Any], last: Field, data: Any, expand: Expand) -> Any:
    structs = [StructField(name, _schema_of(side), False) for name, side in sides.items()]
    return _frame(data, expand, StructType([*structs, *_spark_schema([last])]))


def expanded_frame(data: Any, expand: Expand, fields: Sequence[Field]) -> Any:
    return _frame(data, expand, _spark_schema(fields))


def with_lookup(frame: Any, key: str, table: Any, name: str) -> Any:
    """Add the second column of the table's row whose first column is the key, or null."""
    found = table.toDF(known := f"{name}_key", name)
    wanted = F.expr(f"try_cast({backticked(key)} AS long)")
    return frame.join(found, wanted == found[known], "left").drop(known)


def frame_like(frame: Any, blocks: Sequence[Block]) -> Any:
    """The blocks as a frame with this one's schema."""
    return _from_blocks(frame.source.frame.sparkSession, blocks, _schema_of(frame))


def no_blocks(session: Any) -> SparkDataset[Block]:
    return SparkSource(session.range(0)).dataset([])


def from_table(session: Any, table: pa.Table) -> Any:
    return _from_blocks(session, list(table_blocks(table)), _spark_schema(schema_from_arrow(table.schema)))


def _spark_schema(fields: Iterable[Field]) -> Any:
    return StructType.fromJson(schema_to_json(fields))


def _schema_of(frame: Any) -> Any:
    """The user's columns keep Spark's own description, which may name types of the user's."""
    known = {field.name: field for field in (*frame.source.frame.schema, *_spark_schema(made_fields(frame)))}
    return StructType([known[name] for name in frame.schema.names])


def _from_blocks(session: Any, blocks: Sequence[Block], schema: Any) -> Any:
    data = no_blocks(session).tasks(lambda block: block, blocks)
    return _frame(data, lambda block, names: [block], schema)


def _frame(data: SparkDataset[Any], expand: Expand, schema: Any) -> Any:
    task = partial(_batches, data.read, data.steps, expand, schema.names)
    return data.frame.mapInArrow(shipped(data.frame.sparkSession, task), schema)


def _batches(
    read: worker.Reader, steps: Sequence[worker.Step], expand: Expand, names: Sequence[str], given: Any
) -> Iterator[pa.RecordBatch]:
    for record in worker.stream(read, steps, given):
        for block in expand(record.value, names):
            yield pa.record_batch([block.columns[name] for name in names], names=names)
