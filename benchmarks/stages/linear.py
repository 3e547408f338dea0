"""Linear and generalised linear regression. On flights, everyone starts from the text columns."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks import peers
from benchmarks.stages import Fitted, Job, Race
from benchmarks.stages.margins import on_spark
from benchmarks.stages.margins_tables import _correlated, _flights, _table
from benchmarks.stages.numbers import _array
from benchmarks.stages.shapes import either
from benchmarks.tables import Table
from firesteel.core.matrix import Matrix

CATEGORIES, NUMBERS = ["carrier", "origin", "dest"], ["distance_km", "hour", "weekday"]
TINY = 1e-8  # Without a penalty, the peers' Newton steps are singular on one-hot columns.


class Model(NamedTuple):
    power: float | None = 0.0  # of the variance, or None for Huber's loss
    strength: float = 0.0
    share: float = 0.0

    def stage(self, ml: Any) -> Any:
        if self.power:
            return ml.GeneralizedLinearRegression(family="tweedie", variancePower=self.power, linkPower=0.0)
        loss = "huber" if self.power is None else "squaredError"
        return ml.LinearRegression(loss=loss, regParam=self.strength, elasticNetParam=self.share)

    def pipeline(self, ml: Any) -> Any:
        codes, hots = ([f"{name}_{end}" for name in CATEGORIES] for end in ("code", "hot"))
        encoding = [
            ml.StringIndexer(inputCols=CATEGORIES, outputCols=codes),
            ml.OneHotEncoder(inputCols=codes, outputCols=hots, dropLast=False),
            ml.VectorAssembler(inputCols=[*NUMBERS, *hots], outputCol="features"),
        ]
        return ml.Pipeline(stages=[*encoding, self.stage(ml)])

    def penalty(self, labels: Any) -> dict[str, float]:
        """In the peers' terms, which leave the label as it is."""
        l1, l2 = self.strength * self.share, self.strength * (1 - self.share) / labels.std() + TINY
        return {"alpha": l1 + l2, "l1_ratio": l1 / (l1 + l2)}

    def quality(self, labels: Any, predictions: Any) -> str:
        from sklearn.metrics import mean_tweedie_deviance

        if self.power is None:
            return f"MAE {abs(labels - predictions).mean():.6g}"
        return f"deviance {mean_tweedie_deviance(labels, predictions, power=self.power):.7g}"

    def our_quality(self, fitted: Any, table: pa.Table) -> str:
        return self.quality(table["label"].to_numpy(), fitted.transform(table)["prediction"].to_numpy())


def flights(model: Model, rows: int) -> pa.Table:
    """Minutes of delay. Poisson and Tweedie count early as on time, and gamma starts 90 minutes early."""
    frame = _flights(rows)
    delays = frame["arrival_delay"]
    frame["label"] = delays + 90 if model.power == 2 else delays.clip(lower=0) if model.power else delays
    return pa.Table.from_pandas(frame[[*CATEGORIES, *NUMBERS, "label"]], preserve_index=False)


def dense(
    model: Model,
    rows: int,
) -> pa.Table:
    """Already standardised, so that the peers need not do it."""
    features, signal, random = _correlated(rows, either(50, 23), 1)
    cells, means = features.to_dense(), np.exp(signal[:, 0] / 2)
    if model.power == 2:
        labels = random.gamma(2, means)
    elif model.power:
        labels = random.poisson(means) * (1 if model.power == 1 else random.gamma(4, 0.25, rows))
    else:
        labels = signal[:, 0] + random.standard_t(3, rows)
    return _table(Matrix.from_dense((cells - cells.mean(axis=0)) / cells.std(axis=0)), label=labels)


def _glum(model: Model, labels: Any) -> Any:
    from glum import GeneralizedLinearRegressor, TweedieDistribution

    family = {0.0: "normal", 1.0: "poisson", 2.0: "gamma"}.get(model.power or 0.0)
    return GeneralizedLinearRegressor(
        family=family or TweedieDistribution(model.power),
        link="log" if model.power else "identity",
        scale_predictors=True,
        **model.penalty(labels),
    )


def _scikit(solver: str, model: Model, labels: Any) -> Any:
    from sklearn import linear_model

    penalty = model.penalty(labels)
    if model.power is None:
        return linear_model.HuberRegressor(alpha=0)
    if model.power:
        kind = {1.0: linear_model.PoissonRegressor, 2.0: linear_model.GammaRegressor}.get(model.power)
        return (kind or partial(linear_model.TweedieRegressor, power=model.power))(alpha=TINY, solver=solver)
    if model.share:
        return linear_model.ElasticNet(precompute=solver == "Gram", **penalty)
    return linear_model.Ridge(alpha=penalty["alpha"] * len(labels), solver=solver)


def _peer(make: Callable[[Model, Any], Any], model: Model, table: pa.Table) -> Job:
    labels = table["label"].to_numpy()
    if "features" in table.column_names:
        encode = partial(np.asarray, _array(table, "features"))
    else:
        frame = table.to_pandas().astype(dict.fromkeys(CATEGORIES, "string[pyarrow]"))
        prepare = peers._categorical if make is _glum else peers._standardised
        encode = lambda: prepare(Table(frame, frame, CATEGORIES, NUMBERS))[0]  # noqa: E731

    def fit() -> Callable[[], str]:
        with warnings.catch_warnings(action="ignore"):
            fitted = make(model, labels).fit(cells := encode(), labels)
        predict = partial(fitted.predict, cells)
        return Fitted(lambda: model.quality(labels, predict()), predict)

    return fit


def _races(name: str, model: Model, solvers: tuple[str, str], rows: int = 300_000) -> list[Race]:
    """`solvers` are scikit-learn's fastest on flights and on the dense table, separated by commas."""
    found = []
    for shape, table, make, names in zip(
        ("flights", "dense"), (flights, dense), (model.pipeline, model.stage), solvers
    ):
        makers = {f"scikit-learn ({each})": partial(_scikit, each) for each in names.split(", ")}
        makers |= {} if model.power is None else {"glum": _glum}
        distributed = shape == "dense" and (model.share or model.power == 1)
        found.append(
            Race(
                f"{name}, {shape}",
                partial(table, model),
                rows,
                make,
                {peer: partial(_peer, maker, model) for peer, maker in makers.items()},
                spark_rows=3_000_000 if distributed else 0,
                quality=model.our_quality,
                fit_only=True,
                spark_quality=on_spark("MSE", "pow(prediction - label, 2)"),
            )
        )
    return found


_NEWTON = ("newton-cholesky", "newton-cholesky, lbfgs")
RACES = [
    *_races("LinearRegression, ridge", Model(strength=0.1), ("sparse_cg, lsqr", "cholesky")),
    *_races("LinearRegression, elastic net", Model(strength=0.02, share=0.5), ("descent", "Gram")),
    *_races("LinearRegression, Huber", Model(None), ("lbfgs", "lbfgs"), 100_000),
    *_races("GeneralizedLinearRegression, Poisson", Model(1.0), _NEWTON),
    *_races("GeneralizedLinearRegression, gamma", Model(2.0), _NEWTON),
    *_races("GeneralizedLinearRegression, Tweedie", Model(1.5), _NEWTON),
]
