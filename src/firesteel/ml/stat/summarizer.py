"""Statistics of a vector column, as aggregate Columns. Given real Spark's Columns, they are Spark's own."""

from collections.abc import Callable, Sequence
from typing import Any

from firesteel.core.errors import IllegalArgumentException, blame, shown, suggestion
from firesteel.sql.whose import are_sparks


def _sparks() -> Any:
    from pyspark.ml.stat import Summarizer

    return Summarizer


def _aggregate(name: str, rule: Callable[..., Any], vectors: Any, weights: Any, named_by: int) -> Any:
    from firesteel.sql.column import by_rule
    from firesteel.sql.functions import lit

    weights = lit(1.0) if weights is None else weights
    return by_rule(name, rule, vectors, weights, aggregates=True, named_by=named_by)


def _columns(*columns: Any) -> list[Any]:
    """Spark's Summarizer takes no names."""
    from pyspark.sql.functions import col

    return [col(each) if isinstance(each, str) else each for each in columns]


def _single(metric: str, meaning: str) -> Any:
    def method(col: Any, weightCol: Any = None) -> Any:
        if are_sparks(col, weightCol):
            return getattr(_sparks(), metric)(*_columns(col, weightCol))
        from firesteel.sql.rules.summaries import single

        return _aggregate(metric, lambda *terms: single(metric, *terms), col, weightCol, named_by=1)

    method.__name__, method.__doc__ = metric, meaning
    return staticmethod(method)


class SummaryBuilder:
    """Made by `Summarizer.metrics`."""

    def __init__(self, metrics: Sequence[str]) -> None:
        self._metrics = tuple(metrics)

    def summary(self, featuresCol: Any, weightCol: Any = None) -> Any:
        """A struct with a field for each metric, all from one pass."""
        metrics = self._metrics
        if are_sparks(featuresCol, weightCol):
            return _sparks().metrics(*metrics).summary(*_columns(featuresCol, weightCol))
        from firesteel.sql.rules.summaries import summary

        return _aggregate("aggregate_metrics", lambda *x: summary(metrics, *x), featuresCol, weightCol, 2)


class Summarizer:
    """Use its columns in `select`, `agg` or `groupBy(...).agg`. A row of weight 0 is left out."""

    mean = _single("mean", "Each slot's weighted mean.")
    sum = _single("sum", "Each slot's weighted sum.")
    variance = _single("variance", "Each slot's unbiased weighted variance.")
    std = _single("std", "The square root of `variance`.")
    count = _single("count", "The number of rows, whatever their weights.")
    numNonZeros = _single("numNonZeros", "For each slot, the number of rows in which it is not 0.")
    max = _single("max", "Each slot's highest value.")
    min = _single("min", "Each slot's lowest value.")
    normL1 = _single("normL1", "Each slot's weighted sum of absolute values.")
    normL2 = _single("normL2", "The square root of each slot's weighted sum of squares.")

    @staticmethod
    def metrics(*metrics: str) -> SummaryBuilder:
        """Several metrics at once, by the names of the methods above."""
        known = [name for name in vars(Summarizer) if name[0] != "_" and name != "metrics"]
        with blame("Summarizer"):
            for name in metrics or [""]:
                if name not in known:
                    raise IllegalArgumentException(
                        f"there is no metric {shown(name)}. {suggestion(str(name), known)}"
                    )
        return SummaryBuilder(metrics)
