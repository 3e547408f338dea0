"""Boosted trees: 100 of depth 5, with 32 bins, beside LightGBM and XGBoost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks import tables
from benchmarks.stages import Fitted, Job, Race
from benchmarks.stages.shapes import either, generator
from firesteel.core.threads import thread_count
from firesteel.core.vector_columns import matrix_from_arrow

DEPTH, BINS = 5, 32


def _arrival_delays() -> tables.Table:
    frame = pd.read_parquet(tables.FLIGHTS).dropna(subset="arrival_delay")
    frame["label"] = frame["arrival_delay"].astype(float)
    categories, numbers = ["carrier", "origin", "dest"], ["distance_km", "hour", "weekday"]
    held_out = frame["month"] > 9
    return tables.Table(frame[~held_out], frame[held_out], categories, numbers)


def _distinct_rows() -> tables.Table:
    """No two rows share their bins, so none can be merged."""
    random = generator()
    frame = pd.DataFrame(random.normal(size=(3_100_000, either(12, 9)))).add_prefix("x")
    numbers = list(frame)
    frame["label"] = frame.x0 * frame.x1 + np.sin(2 * frame.x2) + frame.x3 + random.normal(size=len(frame))
    return tables.Table(frame[:3_000_000], frame[3_000_000:], [], numbers)


@dataclass(frozen=True)
class _Problem:
    """Every contender gets the categories as codes, and is scored on rows that it has not seen."""

    load: Callable[[], tables.Table]
    classify: bool
    step: float = 0.05  # which is about the peers' learning rate of 0.1
    trees: int = 100

    @cached_property
    def source(self) -> tables.Table:
        return self.load()

    @cached_property
    def arity(self) -> list[int]:
        return [self._coded[name].max() + 1 for name in self.source.categories]

    @cached_property
    def _coded(self) -> pd.DataFrame:
        source = self.source
        frame = pd.concat([source.train, source.test])[[*source.categories, *source.numbers, "label"]]
        return frame.assign(**{name: pd.factorize(frame[name])[0] for name in source.categories})

    def table(self, rows: int) -> pa.Table:
        """Beyond the rows that there are, they are drawn again with their first number jittered."""
        frame = self._coded[: min(rows, len(self.source.train))]
        if rows > len(frame):
            frame, name = frame.sample(rows, replace=True, random_state=0), self.source.numbers[0]
            frame[name] = frame[name] + generator().normal(0, frame[name].std() / 50, rows)
        return self._assembled(frame)

    def _assembled(self, frame: pd.DataFrame) -> pa.Table:
        from firesteel.core.matrix import Matrix
        from firesteel.core.schema import VECTOR, Field, Schema
        from firesteel.core.spark_schema import with_spark_schema
        from firesteel.core.vector_columns import matrix_to_arrow

        cells = frame.drop(columns="label").to_numpy(float)
        nominal = [{"idx": slot, "num_vals": int(size)} for slot, size in enumerate(self.arity)]
        about = {"ml_attr": {"num_attrs": cells.shape[1], "attrs": {"nominal": nominal}}}
        schema = Schema([Field.parse("features", VECTOR, True, about), Field("label", pa.float64())])
        columns = {"features": matrix_to_arrow(Matrix.from_dense(cells)), "label": frame["label"].to_numpy()}
        return with_spark_schema(pa.table(columns), schema)

    @cached_property
    def test(self) -> pa.Table:
        return self._assembled(self._coded[len(self.source.train) :])

    def make(self, ml: Any) -> Any:
        """With LightGBM's default of 20 rows a leaf."""
        kind = ml.GBTClassifier if self.classify else ml.GBTRegressor
        # MLlib refuses fewer bins than a column has categories.
        bins = max([BINS, *map(int, self.arity)]) if kind.__module__.startswith("pyspark") else BINS
        return kind(
            maxIter=self.trees, maxDepth=DEPTH, maxBins=bins, stepSize=self.step, minInstancesPerNode=20
        )

    def score(self, predicted: np.ndarray) -> str:
        from sklearn.metrics import log_loss, roc_auc_score

        labels = self.test["label"].to_numpy()
        if not self.classify:
            return f"RMSE {np.sqrt(np.mean((labels - predicted) ** 2)):.3f}"
        return f"AUC {roc_auc_score(labels, predicted):.4f}, log loss {log_loss(labels, predicted):.4f}"

    def quality(self, model: Any, _: pa.Table) -> str:
        scored = model.transform(self.test)
        return self.score(
            _cells(scored, "probability")[:, 1] if self.classify else scored["prediction"].to_numpy()
        )

    def lightgbm(self, table: pa.Table, quantised: bool = False) -> Job:
        import lightgbm

        x, y = _cells(table).astype(np.float32), table["label"].to_numpy()
        settings = {
            "objective": "binary" if self.classify else "l2",
            "max_depth": DEPTH,
            "num_leaves": 2**DEPTH,
            "max_bin": BINS,
            "bin_construct_sample_cnt": 10_000,
            "force_row_wise": True,
            "use_quantized_grad": quantised,
            "num_threads": thread_count(),
            "verbose": -1,
        }

        def fit() -> Callable[[], str]:
            data = lightgbm.Dataset(x, y, categorical_feature=list(range(len(self.arity))))
            model = lightgbm.train(settings, data, self.trees)
            return Fitted(
                lambda: self.score(np.asarray(model.predict(_cells(self.test)))), lambda: model.predict(x)
            )

        return fit

    def xgboost(self, table: pa.Table) -> Job:
        import xgboost

        x, y = _cells(table).astype(np.float32), table["label"].to_numpy()
        kinds = ["c" if slot < len(self.arity) else "q" for slot in range(x.shape[1])]
        shared: dict[str, Any] = {"max_bin": BINS, "nthread": thread_count()}
        objective = "binary:logistic" if self.classify else "reg:squarederror"

        def fit() -> Callable[[], str]:
            data = xgboost.QuantileDMatrix(x, y, feature_types=kinds, enable_categorical=True, **shared)
            model = xgboost.train(
                {"objective": objective, "max_depth": DEPTH, "eta": 0.1, **shared}, data, self.trees
            )
            return Fitted(
                lambda: self.score(model.inplace_predict(_cells(self.test))), lambda: model.inplace_predict(x)
            )

        return fit

    def race(self, name: str, rows: int, spark_rows: int = 0) -> Race:
        peers: dict[str, Callable[[pa.Table], Job]] = {
            "LightGBM": self.lightgbm,
            "LightGBM, quantised": partial(self.lightgbm, quantised=True),
            "XGBoost": self.xgboost,
        }
        return Race(
            name, self.table, rows, self.make, peers, spark_rows, self.quality, True, self.spark_quality
        )

    def spark_quality(self, model: Any, frame: Any) -> str:
        losses = model.evaluateEachIteration(frame, *([] if self.classify else ["squared"]))
        return f"training loss {losses[-1]:.4f}"


def _cells(table: pa.Table, name: str = "features") -> np.ndarray:
    return matrix_from_arrow(table[name].combine_chunks(), name).to_dense()


RACES = [
    _Problem(tables.flights, classify=True).race("GBTClassifier", 244_737, spark_rows=3_000_000),
    _Problem(tables.wide, classify=True, step=0.1).race("GBTClassifier-wide", 80_000),
    _Problem(_arrival_delays, classify=False).race("GBTRegressor", 244_737),
    _Problem(_distinct_rows, classify=False, step=0.1).race("GBTRegressor-distinct", 300_000, 3_000_000),
    # Few enough that both libraries finish with every level summed on the executors.
    _Problem(_distinct_rows, False, 0.1, trees=10).race("GBTRegressor-10-trees", 300_000, 3_000_000),
]
