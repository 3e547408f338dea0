"""Row operations as Spark columns.

Each output is a UDF of its own. Unlike `mapInArrow`, that keeps the frame's columns and their identity, lets
filters push down, and lets Spark drop the outputs that nobody selects. Outputs that are made `together` share
one, so that their model travels once.
"""

import json
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StructField, StructType

from firesteel.core.operations import Operation
from firesteel.core.schema import VECTOR, Field, Schema, is_vector
from firesteel.core.spark_schema import schema_to_json
from firesteel.core.text import backticked
from firesteel.engine.spark import batches
from firesteel.engine.spark.jobs import context_of
from firesteel.engine.spark.shipping import shipped

_FEW_SLOTS, _FEW_CATEGORIES = 4, 256


def column(name: str) -> Any:
    return F.col(backticked(name))


def with_operations(frame: Any, schema: Schema, operations: Sequence[Operation], key: str | None) -> Any:
    """`key` names the column of row keys, if the operations need them."""
    udfs = _Udfs(frame.sparkSession, schema, operations, key)
    read = [name for operation in operations for name in operation.inputs if name in schema]
    if read and hasattr(F, "arrow_udf"):
        # Spark 4.3 cannot add a vector straight to a columnar scan. A filter that keeps all makes it rows.
        frame = frame.where(F.hash(column(read[0])) >= -(2**31))
    if any(operation.drops_rows for operation in operations):
        frame = frame.where(udfs.call(batches.KEPT))
    outputs = {output.name: output for operation in operations for output in operation.outputs}
    names, structs, parts = frame.columns, list[str](), {}
    for operation in (each for each in operations if each.together):
        structs.append(struct := f"{udfs.token}_{len(structs)}")
        # Spark would copy a bare UDF into each part's column, and take seconds to plan a few hundred.
        boxed = F.array(udfs.call(*batches.as_struct(struct, operation.outputs)))
        frame = frame.withColumn(struct, F.element_at(boxed, 1))
        parts.update({each.name: column(struct)[f"_{n}"] for n, each in enumerate(operation.outputs)})
    new = {
        name: (parts[name] if name in parts else udfs.column(each)).alias(name, metadata=each.metadata())
        for name, each in outputs.items()
    }
    replaces = any(name in new for name in schema.names)
    old = [new.pop(name) if name in new else column(name) for name in names] if replaces else ["*"]
    result = frame.select(*old, *new.values())
    return result.drop(*structs) if structs else result


@dataclass(frozen=True)
class _Udfs:
    session: Any
    schema: Schema
    operations: Sequence[Operation]
    key: str | None
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    def call(self, output: Field, *further: Operation) -> Any:
        """A UDF for the output. Before Spark 4.1, a vector comes as a plain struct inside another."""
        operations, keys = (
            [*self.operations, *further],
            column(self.key) if self.key else F.lit(0).cast("long"),
        )
        program = batches.Program.of(self.token, operations, output, self.schema, keyed=bool(self.key))
        given = [(each, keys if each is batches.KEY else column(each.name)) for each in program.inputs]
        kind = _spark_type(output)
        if hasattr(F, "arrow_udf"):
            return F.arrow_udf(shipped(self.session, program), kind)(*(values for _, values in given))
        function = shipped(self.session, partial(batches.through_pandas, program))
        if batches.holds_vectors(output.type):
            plain = kind.sqlType() if is_vector(output.type) else ArrayType(kind.elementType.sqlType())
            kind = StructType([StructField("value", plain)])
        return F.pandas_udf(function, kind)(*(part for pair in given for part in _for_pandas(*pair)))

    def column(self, output: Field) -> Any:
        """The JVM reads nested Arrow data slowly, so simple vectors cross as plain numbers."""
        if not batches.holds_vectors(output.type):
            return self.call(output)
        size, name = output.slots.size if output.slots else 0, output.name
        if output.form == "one-hot" and size <= _FEW_CATEGORIES:
            return F.element_at(
                _one_hot_vectors(size, _spark_type(output)), self.call(*batches.hot_slot(name)) + 1
            )
        if hasattr(F, "arrow_udf"):
            return self.call(output)
        if not (context := context_of(self.session)) or not context.version.startswith("3."):
            boxed = StructType([StructField("value", _spark_type(output))])
            return F.from_json(F.to_json(self.call(output)), boxed)["value"]
        if output.form == "dense" and 0 < size <= _FEW_SLOTS:
            values = F.array(*(self.call(*batches.dense_slot(name, slot)) for slot in range(size)))
            absent = F.lit(None).cast("int"), F.lit(None).cast("array<int>")
            return _unboxed(context, output, F.struct(F.struct(F.lit(1).cast("byte"), *absent, values)))
        return _unboxed(context, output, self.call(output))


def _one_hot_vectors(size: int, vector: Any) -> Any:
    """A constant array: the vector of each slot, and last the empty one."""
    hot = [[slot] for slot in range(size)] + [[]]
    vectors = [{"type": 0, "size": size, "indices": each, "values": [1.0] * len(each)} for each in hot]
    return F.from_json(F.lit(json.dumps(vectors)), ArrayType(vector))


def _unboxed(context: Any, output: Field, boxed: Any) -> Any:
    """Spark has no cast from a struct to a vector, but a method call has whatever type it declares."""
    spark, sequence = context._jvm.org.apache.spark, context._jvm.PythonUtils.toSeq
    method, numbers = ("getStruct", [0, VECTOR.num_fields]) if is_vector(output.type) else ("getArray", [0])
    call = boxed._jc.expr(), method, spark.sql.types.DataType.fromJson(_spark_type(output).json())
    arguments = sequence([F.lit(n)._jc.expr() for n in numbers]), sequence([])
    vector = spark.sql.catalyst.expressions.objects.Invoke(*call, *arguments, True, True, True)
    return Column(spark.sql.Column(vector))


def _spark_type(output: Field) -> Any:
    return StructType.fromJson(schema_to_json([Field("value", output.type)]))["value"].dataType


def _for_pandas(given: Field, values: Any) -> list[Any]:
    """The values and, where pandas would lose them, their nulls."""
    if not batches.has_null_mask(given):
        return [values]
    if pa.types.is_list(given.type):  # Null items are rare, so only their rows get a list of marks.
        gappy = F.exists(values, F.isnull)
        filled = F.transform(values, lambda item: F.coalesce(item, F.lit(0).cast("byte")))
        return [F.when(gappy, filled).otherwise(values), F.when(gappy, F.transform(values, F.isnull))]
    numbers = F.unix_micros(values) if pa.types.is_timestamp(given.type) else values
    return [F.coalesce(numbers, F.lit(0).cast("byte")), values.isNull()]
