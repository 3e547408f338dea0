"""Which manifests, files and row groups may hold a row that meets some conditions."""

import datetime as dt
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from typing import Any

from pyiceberg import expressions as exp
from pyiceberg.exceptions import ValidationError
from pyiceberg.expressions import visitors
from pyiceberg.manifest import DataFile, ManifestFile
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema

from firesteel.sql.plan.fusion.scans import Condition

Test = Callable[[Any], bool]

_PREDICATES: dict[str, Any] = {
    "<": exp.LessThan,
    "<=": exp.LessThanOrEqual,
    ">": exp.GreaterThan,
    ">=": exp.GreaterThanOrEqual,
    "isnull": exp.IsNull,
    "isnotnull": exp.NotNull,
    "isnan": exp.IsNaN,
}
_PACKED = {"INT32": "<i", "INT64": "<q", "FLOAT": "<f", "DOUBLE": "<d"}
# A transform or a bound that PyIceberg cannot judge rules nothing out.
_UNDECIDED = (ValueError, TypeError, ArithmeticError, AttributeError, struct.error, ValidationError)


def _expression(condition: Condition) -> exp.BooleanExpression:
    test, column, values = condition
    if test in ("and", "or"):
        return reduce(exp.And if test == "and" else exp.Or, map(_expression, values))
    if test in ("in", "not in"):
        return (exp.In if test == "in" else exp.NotIn)(column.name, values)
    return _PREDICATES[test](column.name, *values)


def _leaves(condition: Condition) -> list[Condition]:
    if condition.column is not None:
        return [condition]
    return [leaf for part in condition.values for leaf in _leaves(part)]


def _always(subject: Any) -> bool:
    return True


def _cautious(make: Callable[[], Test]) -> Test:
    try:
        test = make()
    except _UNDECIDED:
        return _always

    def may_match(subject: Any) -> bool:
        try:
            return test(subject)
        except _UNDECIDED:
            return True

    return may_match


class Pruner:
    """The conditions' columns are fields of the schema."""

    def __init__(
        self, conditions: Sequence[Condition], schema: Schema, specs: Mapping[int, PartitionSpec]
    ) -> None:
        self._whole, self._schema, self._specs = Condition("and", None, conditions), schema, specs
        self.columns = {leaf.column.field_id: leaf.column for leaf in _leaves(self._whole)}
        self._by_bounds = _cautious(
            lambda: visitors._InclusiveMetricsEvaluator(schema, _expression(self._whole)).eval
        )
        self._by_spec = cache(self._partition_tests)

    def _partition_tests(self, spec_id: int) -> tuple[Test, Test]:
        """Of a manifest, and of a partition's values."""
        spec, schema = self._specs[spec_id], self._schema
        if not spec.fields:
            return _always, _always
        values = (value for leaf in _leaves(self._whole) for value in leaf.values)
        if any(isinstance(value, dt.date) and value.year <= 1970 for value in values):
            return _always, _always  # Some writers put times before 1970 in a neighbouring partition.

        def projected() -> exp.BooleanExpression:
            return visitors.inclusive_projection(schema, spec)(_expression(self._whole))

        return (
            _cautious(lambda: visitors.manifest_evaluator(spec, schema, projected())),
            _cautious(
                lambda: visitors.expression_evaluator(
                    Schema(*spec.partition_type(schema).fields), projected(), True
                )
            ),
        )

    def keeps_manifest(self, manifest: ManifestFile) -> bool:
        return self._by_spec(manifest.partition_spec_id)[0](manifest)

    def keeps_file(self, file: DataFile) -> bool:
        return self._by_spec(file.spec_id)[1](file.partition) and self._by_bounds(file)

    def keeps_group(self, file: DataFile, rows: int, statistics: Mapping[int, Any]) -> bool:
        """`statistics` are Parquet's for a row group of the file, by field id."""
        lower, upper, nulls = {}, {}, {}
        for number, known in statistics.items():
            if known.has_null_count:
                nulls[number] = known.null_count
            if known.has_min_max and (packing := _PACKED.get(known.physical_type)):
                lower[number], upper[number] = (
                    struct.pack(packing, x) for x in (known.min_raw, known.max_raw)
                )
            elif known.has_min_max and known.logical_type.type == "STRING":
                lower[number], upper[number] = known.min_raw, known.max_raw
        group = DataFile.from_args(
            record_count=rows,
            value_counts=dict.fromkeys(statistics, rows),
            null_value_counts=nulls,
            nan_value_counts={n: 0 for n in statistics if (file.nan_value_counts or {}).get(n) == 0},
            lower_bounds=lower,
            upper_bounds=upper,
        )
        return self._by_bounds(group)
