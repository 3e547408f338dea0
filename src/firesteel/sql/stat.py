"""`df.stat`: statistics of whole columns."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.core.block import Block
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.operations import Operation
from firesteel.core.random import draws, uniform
from firesteel.core.schema import Field, is_number
from firesteel.sql import functions as F
from firesteel.sql.column import Column, bound, tree_of
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.dataframe.arguments import fixed_seed
from firesteel.sql.expressions.analysis import Scope
from firesteel.sql.expressions.casts import wrong_type
from firesteel.sql.expressions.terms import STRING
from firesteel.sql.plan import operators
from firesteel.sql.plan.relation import Output, Relation
from firesteel.sql.plan.sources import positions
from firesteel.sql.values import to_python


class DataFrameStatFunctions:
    def __init__(self, df: DataFrame) -> None:
        self.df = df

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        if method and method != "pearson":
            raise IllegalArgumentException(
                f"the method is {shown(method)}, but `corr` is Pearson's. Use ml.stat.Correlation for others."
            )
        return self._of_pair(F.corr, col1, col2, np.nan)

    def cov(self, col1: str, col2: str) -> float:
        return self._of_pair(F.covar_samp, col1, col2, 0.0)

    def _of_pair(self, function: Any, first: str, second: str, undefined: float) -> float:
        """As in Spark, a null counts as 0."""
        pair = (F.coalesce(self._numbers(name), F.lit(0.0)) for name in (first, second))
        found = self.df.agg(function(*pair))._relation.table()[0][0].as_py()
        return undefined if found is None else found

    def _numbers(self, name: str) -> Column:
        if not is_number((term := Scope(self.df._relation).term(tree_of(name))).type):
            raise wrong_type(term, "a number")
        return F.col(name).cast("double")

    def approxQuantile(
        self, col: str | Sequence[str], probabilities: Sequence[float], relativeError: float
    ) -> list[float] | list[list[float]]:
        """Exact, whatever the error allowed. Null and NaN are left out."""
        if not isinstance(relativeError, Real) or relativeError < 0:
            raise IllegalArgumentException(f"relativeError is {shown(relativeError)}. Pass 0 or more.")
        if not np.iterable(probabilities):
            raise IllegalArgumentException(f"the probabilities are {shown(probabilities)}. Pass a list.")
        shares = list(map(float, probabilities))
        columns = [self._numbers(name) for name in ([col] if isinstance(col, str) else col)]
        found: list[list[float]] = [[] for _ in columns]
        if shares and columns:
            quantiles = [F.percentile_approx(F.when(~F.isnan(each), each), shares) for each in columns]
            found = [each[0].as_py() or [] for each in self.df.agg(*quantiles)._relation.table().columns]
        return found[0] if isinstance(col, str) else found

    def crosstab(self, col1: str, col2: str) -> DataFrame:
        down, across = (
            F.when(x.isNull(), "null").otherwise(x.cast("string")) for x in map(F.col, (col1, col2))
        )
        groups = self.df.groupBy(down.alias(f"{col1}_{col2}"))
        counts = groups.pivot(F.regexp_replace(across, "`", "")).count()
        first, *cells = map(bound, counts._relation.outputs)
        return counts.select(first, *(F.coalesce(cell, F.lit(0)) for cell in cells)).toDF(*counts.columns)

    def freqItems(self, cols: Sequence[str], support: float | None = None) -> DataFrame:
        """The commonest 1 / support values of each column, which include all that have such a share."""
        if not 1e-4 <= (support := support or 0.01) <= 1:
            raise IllegalArgumentException(f"the support is {shown(support)}. Pass one from 0.0001 to 1.")
        tops: list[tuple[Output, Relation]] = []
        for name in [cols] if isinstance(cols, str) else cols:
            counts = self.df.groupBy(F.col(name).alias("item")).count()
            top = counts.orderBy(F.desc("count")).limit(int(1 / support)).select("item")._relation
            item = pa.field("element", top.outputs[0].field.type, top.outputs[0].field.nullable)
            tops.append((Output.new(Field(f"{name}_freqItems", pa.list_(item), nullable=False)), top))

        def source(slots: Sequence[str]) -> Iterator[Block]:
            lists = {}
            for output, top in tops:
                if output.slot in slots:
                    items = top.table()[0].combine_chunks()
                    lists[output.slot] = pa.ListArray.from_arrays([0, len(items)], items, output.field.type)
            yield Block(lists, positions(0, 1))

        return DataFrame(Relation(source, tuple(output for output, _ in tops), past=self.df._relation.past))

    def sampleBy(
        self, col: Column | str, fractions: Mapping[Any, float], seed: int | None = None
    ) -> DataFrame:
        relation = self.df._relation
        relation, [stratum] = operators.computed(relation, [Scope(relation).term(tree_of(col))])
        for key, fraction in (fractions := dict(fractions)).items():
            if not 0 <= fraction <= 1:
                raise IllegalArgumentException(
                    f"the fraction of {shown(key)} is {fraction}. Pass one from 0 to 1."
                )
            if key is not None and isinstance(key, str) != (stratum.type == STRING):
                raise wrong_type(
                    stratum, f"a column that can hold {shown(key)}", "Change the fractions' keys."
                )
        field, seed = stratum.inputs[stratum.slot], fixed_seed(seed)

        def run(block: Block) -> Block:
            coded = block.arrow(field).dictionary_encode(null_encoding="encode")
            shares = np.array([fractions.get(key, 0) for key in to_python(coded.dictionary)], float)
            kept = block.filter(uniform(block.keys, seed, "sampleBy") < shares[coded.indices.to_numpy()])
            return Block(kept.columns, draws(kept.keys, seed, "after sampleBy"))

        relation = relation.noting("sampleBy", column=stratum.name, seed=seed)
        return DataFrame(relation.then([Operation((field.name,), (), run, drops_rows=True)]))
