"""The perceptron and the factorization machines. Quality is on rows that the fit has not seen.

A peer gets its features scaled beforehand, and the quickest settings that we found to match our quality.
"""

import io
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.stages import Fitted, Job, Race
from benchmarks.stages.shapes import either, generator
from benchmarks.tables import FLIGHTS
from firesteel.core.groups import Dense, OneHot
from firesteel.core.matrix import Matrix
from firesteel.core.vector_columns import matrix_from_arrow, matrix_to_arrow

HELD_OUT, WIDTH = 50_000, either(20, 13)
Table = Callable[..., pa.Table]


def _table(features: Matrix, labels: Any) -> pa.Table:
    return pa.table({"features": matrix_to_arrow(features), "label": np.asarray(labels, np.float64)})


@cache
def _flights() -> tuple[Matrix, Any]:
    """One-hot carrier, origin, destination and month, and three numbers in their own units. Shuffled."""
    table = pq.read_table(FLIGHTS).drop_null()
    table = table.take(generator().permutation(len(table))).combine_chunks()
    coded = [table[name].chunk(0).dictionary_encode() for name in ("carrier", "origin", "dest", "month")]
    numbers = [table[name].to_numpy().astype(np.float64) for name in ("hour", "distance_km", "weekday")]
    groups = *(OneHot(each.indices.to_numpy(), len(each.dictionary)) for each in coded), Dense(numbers)
    return Matrix(len(table), groups, layout="sparse"), table["arrival_delay"].to_numpy()


def delays(rows: int, held_out: bool = False, late_after: float | None = None) -> pa.Table:
    """Rows repeat if there are too few."""
    features, minutes = _flights()
    picks = np.arange(rows) if held_out else HELD_OUT + np.arange(rows) % (len(minutes) - HELD_OUT)
    return _table(features.take(picks), minutes[picks] if late_after is None else minutes[picks] > late_after)


late = partial(delays, late_after=15)


def curved(rows: int, held_out: bool = False, classes: int = 4) -> pa.Table:
    """Numbers on different scales. Each class's score multiplies random mixtures of them."""
    fixed, random = generator(), generator(1 + held_out)
    cells = random.normal(size=(rows, WIDTH))
    mixed = (cells @ fixed.normal(0, 0.25, (WIDTH, 3 * max(classes, 2)))).reshape(rows, 3, -1)
    scores = mixed[:, 0] + mixed[:, 1] * mixed[:, 2]
    noisy = (2 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    labels = noisy if classes else 100 + 10 * scores.sum(axis=1) + random.normal(0, 5, rows)
    return _table(Matrix.from_dense((cells + fixed.normal(size=WIDTH)) * fixed.lognormal(size=WIDTH)), labels)


two_classes, amounts = partial(curved, classes=2), partial(curved, classes=0)


def digits(rows: int, held_out: bool = False) -> pa.Table:
    from sklearn.datasets import load_digits

    cells, labels = load_digits(return_X_y=True)
    order = generator().permutation(len(labels))
    picks = order[1200:] if held_out else np.resize(order[:1200], rows)
    return _table(Matrix.from_dense(cells[picks]), labels[picks])


def _score(predicted: Any, table: pa.Table) -> str:
    labels = table["label"].to_numpy()
    if predicted.ndim == 1:
        return f"RMSE {np.sqrt(np.mean((predicted - labels) ** 2)):.3f}"
    own = predicted[np.arange(len(labels)), labels.astype(int)]
    return (
        f"loss {-np.log(own.clip(1e-15)).mean():.4f}, accuracy {np.mean(predicted.argmax(1) == labels):.4f}"
    )


def _quality(make: Table, model: Any, _: pa.Table) -> str:
    scored = model.transform(test := make(HELD_OUT, held_out=True))
    if "probability" not in scored.column_names:
        return _score(scored["prediction"].to_numpy(), test)
    return _score(_matrix(scored, "probability").to_dense(), test)


def _spark_quality(make: Table, model: Any, _: Any) -> str:
    from benchmarks.cluster import cached

    scored = model.transform(frame := cached(make(HELD_OUT, held_out=True)))
    found = scored.select(
        "label", "probability" if "probability" in scored.columns else "prediction"
    ).collect()
    frame.unpersist()
    predicted = [value if isinstance(value, float) else value.toArray() for _, value in found]
    return _score(np.array(predicted), pa.table({"label": [label for label, _ in found]}))


def _matrix(table: pa.Table, name: str = "features") -> Matrix:
    return matrix_from_arrow(table[name].combine_chunks(), name)


def _scaled(table: pa.Table, test: pa.Table, dtype: Any, sparse: bool) -> list[Any]:
    """Both tables' features, with every column but the one-hot ones standardised."""
    from scipy.sparse import csr_matrix

    cells = [_matrix(each).to_dense() for each in (table, test)]
    binary = ((cells[0] == 0) | (cells[0] == 1)).all(axis=0)
    centre, spread = np.where(binary, 0, cells[0].mean(axis=0)), np.where(binary, 1, cells[0].std(axis=0))
    return [
        (csr_matrix if sparse else np.asarray)(((each - centre) / spread).astype(dtype)) for each in cells
    ]


def _scikit_learn(make: Table, settings: dict[str, Any], table: pa.Table) -> Job:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    cells, unseen = _scaled(table, test := make(HELD_OUT, held_out=True), np.float32, sparse=False)
    labels = table["label"].to_numpy().astype(int)

    def fit() -> Callable[[], str]:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = MLPClassifier(activation="logistic", random_state=0, **settings).fit(cells, labels)
        return Fitted(lambda: _score(model.predict_proba(unseen), test), lambda: model.predict_proba(cells))

    return fit


def _myfm(make: Table, classifier: bool, rounds: int, table: pa.Table) -> Job:
    from myfm import MyFMClassifier, MyFMRegressor

    cells, unseen = _scaled(table, test := make(HELD_OUT, held_out=True), np.float64, sparse=True)
    labels = table["label"].to_numpy()
    centre, spread = (0.0, 1.0) if classifier else (labels.mean(), labels.std())

    def fit() -> Callable[[], str]:
        model = (MyFMClassifier if classifier else MyFMRegressor)(rank=8, random_seed=0)
        with redirect_stderr(io.StringIO()):  # its progress bar
            model.fit(cells, (labels - centre) / spread, n_iter=rounds, n_kept_samples=-(-rounds // 2))
        if classifier:
            return lambda: _score(np.outer(model.predict_proba(unseen), [-1, 1]) + [1, 0], test)
        return lambda: _score(model.predict(unseen) * spread + centre, test)

    return fit


def _race(name: str, shape: str, make: Table, rows: int, peers: Any, on_spark: bool, **settings: Any) -> Race:
    return Race(
        f"{name}, {shape}",
        make,
        rows,
        lambda ml: getattr(ml, name)(seed=1, **settings),
        peers,
        spark_rows=3_000_000 if on_spark else 0,
        quality=partial(_quality, make),
        fit_only=True,
        spark_quality=partial(_spark_quality, make),
    )


def _perceptron(shape: str, make: Table, rows: int, layers: list[int], iterations: int, **peer: Any) -> Race:
    peers = {"scikit-learn": partial(_scikit_learn, make, {"hidden_layer_sizes": layers[1:-1], **peer})}
    name = "MultilayerPerceptronClassifier"
    return _race(name, shape, make, rows, peers, make is curved, layers=layers, maxIter=iterations)


def _machine(name: str, shape: str, make: Table, rows: int, rounds: int, **settings: Any) -> Race:
    peers = {"myFM": partial(_myfm, make, name == "FMClassifier", rounds)} if find_spec("myfm") else {}
    # MLlib's default step ends far from the optimum, which would make its quality too easy to beat.
    return _race(name, shape, make, rows, peers, shape == "flights", stepSize=0.05, **settings)


RACES = [
    _perceptron(
        "flights", late, 270_000, [138, 32, 2], 80, batch_size=512, learning_rate_init=0.03, max_iter=3
    ),
    _perceptron(
        "numbers", curved, 200_000, [WIDTH, 32, 4], 60, batch_size=512, learning_rate_init=0.01, max_iter=5
    ),
    _perceptron("digits", digits, 1_200, [64, 64, 10], 10, learning_rate_init=0.03, max_iter=15),
    _machine("FMClassifier", "flights", late, 270_000, 8, regParam=0.01),
    _machine("FMClassifier", "numbers", two_classes, 100_000, 25),
    _machine("FMRegressor", "flights", delays, 270_000, 8, regParam=0.02, maxIter=130),
    _machine("FMRegressor", "numbers", amounts, 100_000, 25),
]
