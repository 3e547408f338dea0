"""Naive Bayes, isotonic regression, LinearSVC, survival and OneVsRest. Peers standardise off the clock."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.stages import Fitted, Job, Race
from benchmarks.stages import margins_tables as tables
from benchmarks.stages.numbers import _array

SPARK_ROWS = 3_000_000


def _arrays(table: pa.Table) -> tuple[Any, Any]:
    return _array(table, "features"), table["label"].to_numpy()


def _standardised(table: pa.Table) -> tuple[Any, Any, Any]:
    from sklearn.preprocessing import StandardScaler

    features, labels = _arrays(table)
    scaler = StandardScaler(with_mean=isinstance(features, np.ndarray)).fit(features)
    return scaler.transform(features), labels, scaler.scale_


def _job(fit: Callable[[], Any], quality: Callable[[Any], str], inputs: Any = None) -> Job:
    """`inputs` are those of the model's `predict`, if it has one."""

    def job() -> Any:
        judge = partial(quality, model := fit())
        return judge if inputs is None else Fitted(judge, lambda: model.predict(inputs))

    return job


def _accuracy(predictions: Any, labels: Any) -> str:
    return f"accuracy {np.mean(np.asarray(predictions) == np.asarray(labels)):.4f}"


def our_accuracy(model: Any, table: pa.Table) -> str:
    return _accuracy(model.transform(table)["prediction"], table["label"])


def on_spark(name: str, expression: str) -> Callable[[Any, Any], str]:
    """The mean of an expression over the rows."""

    def quality(model: Any, frame: Any) -> str:
        scored = model.transform(frame)
        return f"{name} {scored.selectExpr(f'avg({expression})').first()[0]:.4f}"

    return quality


SPARK_ACCURACY = on_spark("accuracy", "double(prediction = label)")


def sklearn_bayes(kind: str, table: pa.Table) -> Job:
    from sklearn import naive_bayes

    (features, labels), settings = _arrays(table), {"binarize": None} if kind == "bernoulli" else {}
    peer = getattr(naive_bayes, f"{kind.title()}NB")(**settings)
    return _job(
        lambda: peer.fit(features, labels), lambda model: _accuracy(model.predict(features), labels), features
    )


def bayes_race(name: str, kind: str, table: Any, rows: int, **more: Any) -> Race:
    peers = {"scikit-learn": partial(sklearn_bayes, kind)}
    make = lambda ml: ml.NaiveBayes(modelType=kind)  # noqa: E731
    return Race(f"NaiveBayes, {name}", table, rows, make, peers, quality=our_accuracy, fit_only=True, **more)


def _error(predictions: Any, table: pa.Table) -> str:
    return f"RMSE {np.sqrt(np.mean((np.asarray(predictions) - table['label'].to_numpy()) ** 2)):.6f}"


def sklearn_isotonic(table: pa.Table) -> Job:
    from sklearn.isotonic import IsotonicRegression

    x, y = (column.to_numpy() for column in table.columns)
    return _job(lambda: IsotonicRegression().fit(x, y), lambda model: _error(model.predict(x), table), x)


def scipy_isotonic(table: pa.Table) -> Job:
    from scipy.optimize import isotonic_regression

    x, y = (column.to_numpy() for column in table.columns)

    def fit() -> Any:
        _, places, counts = np.unique(x, return_inverse=True, return_counts=True)
        return isotonic_regression(np.bincount(places, y) / counts, weights=counts).x, places

    return _job(fit, lambda found: _error(found[0][found[1]], table))


def isotonic_race(name: str, table: Any, rows: int, **more: Any) -> Race:
    return Race(
        f"IsotonicRegression, {name}",
        table,
        rows,
        lambda ml: ml.IsotonicRegression(),
        {"scikit-learn": sklearn_isotonic, "SciPy": scipy_isotonic},
        quality=lambda model, table: _error(model.transform(table)["prediction"], table),
        fit_only=True,
        **more,
    )


def _hinge(margins: Any, labels: Any, coefficients: Any, penalty: float) -> str:
    loss = np.maximum(1 - (2 * labels - 1) * margins, 0).mean()
    return f"objective {loss + penalty * (coefficients @ coefficients) / 2:.6f}"


def our_hinge(penalty: float, model: Any, table: pa.Table) -> str:
    (features, labels), found = _arrays(table), model.coefficients.toArray()
    return _hinge(features @ found + model.intercept, labels, found * _standardised(table)[2], penalty)


def sklearn_hinge(penalty: float, descent: bool, table: pa.Table) -> Job:
    from sklearn.linear_model import SGDClassifier
    from sklearn.svm import LinearSVC

    features, labels, _ = _standardised(table)
    if descent:  # Averaging from the second epoch on comes nearest to the optimum.
        peer = SGDClassifier(alpha=penalty, average=len(labels), max_iter=10, tol=None, random_state=0)
    else:
        peer = LinearSVC(loss="hinge", C=1 / (penalty * len(labels)), tol=0.1, random_state=0)
    return _job(
        lambda: peer.fit(features, labels),
        lambda model: _hinge(model.decision_function(features), labels, model.coef_[0], penalty),
        features,
    )


def svc_race(
    name: str, table: Any, rows: int, penalty: float, stop: dict[str, Any], sgd: bool = True, **more: Any
) -> Race:
    peers = {"liblinear": partial(sklearn_hinge, penalty, False)}
    peers |= {"SGD": partial(sklearn_hinge, penalty, True)} if sgd else {}
    return Race(
        f"LinearSVC, {name}",
        table,
        rows,
        lambda ml: ml.LinearSVC(regParam=penalty, **stop),
        peers,
        quality=partial(our_hinge, penalty),
        fit_only=True,
        **more,
    )


def _likelihood(locations: Any, scale: float, table: pa.Table) -> str:
    z = (np.log(table["label"].to_numpy()) - locations) / scale
    return f"objective {np.mean(np.exp(z) - table['censor'].to_numpy() * (z - np.log(scale))):.7f}"


def our_likelihood(model: Any, table: pa.Table) -> str:
    return _likelihood(np.log(model.transform(table)["prediction"].to_numpy()), model.scale, table)


def lifelines_weibull(table: pa.Table) -> Job:
    import pandas as pd
    from lifelines import WeibullAFTFitter

    features, times, _ = _standardised(table)
    frame = pd.DataFrame(features if isinstance(features, np.ndarray) else features.toarray()).add_prefix("x")
    rows = frame.assign(time=times, event=table["censor"].to_numpy())

    def quality(model: Any) -> str:
        found, shape = model.params_["lambda_"], np.exp(model.params_["rho_"]["Intercept"])
        return _likelihood(frame @ found[frame.columns] + found["Intercept"], 1 / shape, table)

    return _job(lambda: WeibullAFTFitter().fit(rows, "time", "event"), quality)


def survival_race(name: str, table: Any, rows: int, **more: Any) -> Race:
    make, peers = (lambda ml: ml.AFTSurvivalRegression()), {"lifelines": lifelines_weibull}
    name = f"AFTSurvivalRegression, {name}"
    return Race(name, table, rows, make, peers, quality=our_likelihood, fit_only=True, **more)


def sklearn_rest(solver: str, table: pa.Table) -> Job:
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    features, labels, _ = _standardised(table)
    peer = OneVsRestClassifier(LogisticRegression(C=1 / (0.001 * len(labels)), solver=solver), n_jobs=-1)
    return _job(
        lambda: peer.fit(features, labels), lambda model: _accuracy(model.predict(features), labels), features
    )


def rest_race(name: str, table: Any, rows: int, **more: Any) -> Race:
    return Race(
        f"OneVsRest, {name}",
        table,
        rows,
        lambda ml: ml.OneVsRest(classifier=ml.LogisticRegression(regParam=0.001)),
        {solver: partial(sklearn_rest, solver) for solver in ("lbfgs", "newton-cholesky")},
        quality=our_accuracy,
        fit_only=True,
        **more,
    )


_CLASSIFIES = {"spark_rows": SPARK_ROWS, "spark_quality": SPARK_ACCURACY}
_SQUARED_ERROR = on_spark("MSE", "pow(prediction - label, 2)")
_LOG_ERROR = on_spark("log error", "abs(ln(prediction / label))")

RACES = [
    bayes_race("words", "multinomial", tables.documents, 200_000),
    bayes_race("flights", "bernoulli", tables.carriers, 327_000, **_CLASSIFIES),
    bayes_race("gaussian", "gaussian", partial(tables.classes, count=5), 500_000),
    isotonic_race("scores", tables.scores, 1_000_000, spark_rows=SPARK_ROWS, spark_quality=_SQUARED_ERROR),
    isotonic_race("flights", tables.delays, 327_000),
    svc_race("dense", tables.classes, 300_000, 0.001, {}, **_CLASSIFIES),
    # These two stop near liblinear's objective, which falls short of the optimum.
    svc_race("flights", tables.late_flights, 327_000, 0.001, {"tol": 3e-3}),
    # Here SGD ends at three times the others' objective, so it has not done the same job.
    svc_race("words", partial(tables.documents, count=2), 50_000, 0.1, {"tol": 1e-2}, sgd=False),
    survival_race("dense", tables.lifetimes, 50_000, spark_rows=SPARK_ROWS, spark_quality=_LOG_ERROR),
    survival_race("flights", tables.waits, 50_000),
    rest_race("dense", partial(tables.classes, count=10), 200_000, **_CLASSIFIES),
    rest_race("flights", tables.carriers, 100_000),
]
