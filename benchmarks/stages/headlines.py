"""Logistic regression, trees, forests and searches alone, on assembled vectors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.stages import Fitted, Job, Race
from benchmarks.stages.margins import SPARK_ACCURACY, _accuracy, _error, _standardised, our_accuracy
from benchmarks.stages.margins_tables import classes
from benchmarks.stages.networks import amounts, two_classes
from firesteel.core.threads import thread_count

PENALTIES, FOLDS, TREES, DEPTH = [0.001, 0.01, 0.1], 3, 20, 6


def _our_error(model: Any, table: pa.Table) -> str:
    return _error(model.transform(table)["prediction"], table)


def _peer(make: Callable[[int], Any], classify: bool, dtype: type, table: pa.Table) -> Job:
    cells, labels, _ = _standardised(table)
    cells, peer = cells.astype(dtype), make(len(table))

    def fit() -> Fitted:
        predict = partial(peer.fit(cells, labels).predict, cells)
        return Fitted(lambda: _accuracy(predict(), labels) if classify else _error(predict(), table), predict)

    return fit


def _logistic(solver: str, rows: int) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=1 / (PENALTIES[0] * rows), solver=solver)


def _search(folds: int, rows: int) -> Any:
    """With one fold, a quarter of the rows is held out."""
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.model_selection import ShuffleSplit

    cuts = folds if folds > 1 else ShuffleSplit(1, test_size=0.25, random_state=0)
    return LogisticRegressionCV(Cs=[1 / (each * rows) for each in PENALTIES], cv=cuts, scoring="roc_auc")


def _scikit_trees(name: str, _: int) -> Any:
    from sklearn import ensemble, tree

    if name.startswith("DecisionTree"):
        return getattr(tree, name)(max_depth=DEPTH)
    share = "sqrt" if name.endswith("Classifier") else 1 / 3
    return getattr(ensemble, name)(TREES, max_depth=DEPTH, max_features=share, n_jobs=thread_count())


def _lightgbm(name: str, _: int) -> Any:
    import lightgbm

    classify = name.endswith("Classifier")
    forest = {"n_estimators": TREES, "subsample": 0.632, "subsample_freq": 1, "boosting_type": "rf"}
    forest["feature_fraction_bynode"] = 0.25 if classify else 1 / 3
    settings: Any = forest if name.startswith("RandomForest") else {"n_estimators": 1, "learning_rate": 1}
    return (lightgbm.LGBMClassifier if classify else lightgbm.LGBMRegressor)(
        max_depth=DEPTH,
        num_leaves=2**DEPTH,
        max_bin=32,
        subsample_for_bin=10_000,
        n_jobs=thread_count(),
        verbose=-1,
        **settings,
    )


def _our_search(name: str, settings: dict[str, Any], ml: Any) -> Any:
    learner = ml.LogisticRegression()
    grid = ml.ParamGridBuilder().addGrid(learner.regParam, PENALTIES).build()
    return getattr(ml, name)(
        estimator=learner, estimatorParamMaps=grid, evaluator=ml.BinaryClassificationEvaluator(), **settings
    )


def _linear_race(name: str, table: Any, rows: int, make: Any, peers: dict[str, Any]) -> Race:
    ready = {title: partial(_peer, peer, True, np.float64) for title, peer in peers.items()}
    return Race(name, table, rows, make, ready, rows, our_accuracy, True, SPARK_ACCURACY)


def _tree_race(name: str) -> Race:
    classify, size = name.endswith("Classifier"), {"numTrees": TREES} if "Forest" in name else {}
    peers = {
        title: partial(_peer, partial(peer, name), classify, np.float32)
        for title, peer in {"LightGBM": _lightgbm, "scikit-learn": _scikit_trees}.items()
    }
    make = lambda ml: getattr(ml, name)(maxDepth=DEPTH, seed=0, **size)  # noqa: E731
    table, quality = (two_classes, our_accuracy) if classify else (amounts, _our_error)
    return Race(name, table, 300_000, make, peers, 300_000, quality, True)


_SOLVERS = {f"scikit-learn ({each})": partial(_logistic, each) for each in ("lbfgs", "newton-cholesky")}
_SEARCHES = {"CrossValidator": {"numFolds": FOLDS, "seed": 0}, "TrainValidationSplit": {"seed": 0}}

RACES = [
    *(
        _linear_race(name, table, rows, lambda ml: ml.LogisticRegression(regParam=PENALTIES[0]), _SOLVERS)
        for name, table, rows in [
            ("LogisticRegression", classes, 500_000),
            ("LogisticRegression, five classes", partial(classes, count=5), 200_000),
        ]
    ),
    *(
        _linear_race(
            name,
            classes,
            200_000,
            partial(_our_search, name, settings),
            {"scikit-learn": partial(_search, settings.get("numFolds", 1))},
        )
        for name, settings in _SEARCHES.items()
    ),
    *(
        _tree_race(kind + job)
        for job in ("Classifier", "Regressor")
        for kind in ("DecisionTree", "RandomForest")
    ),
]
