"""The flight pipeline and 100 trees of depth 10, as each library fits and runs them."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.tables import Table, flights, wide
from firesteel.core.threads import thread_count
from firesteel.ml import Pipeline
from firesteel.ml.classification import LogisticRegression, RandomForestClassifier
from firesteel.ml.feature import OneHotEncoder, StandardScaler, StringIndexer, VectorAssembler

TREES, DEPTH = 100, 10


@cache
def flight_table() -> Table:
    table = flights()
    table.train = table.train.sample(60_000, random_state=0)
    table.test = table.test.sample(frac=1, random_state=0, ignore_index=True)
    return table


@cache
def numeric_tables() -> dict[str, Table]:
    """For the trees, which every library then grows on the same numbers."""
    table = flight_table()
    known = {name: pd.Index(table.train[name].value_counts().index) for name in table.categories}

    def coded(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(**{name: each.get_indexer(frame[name]) for name, each in known.items()}).astype(
            float
        )

    numbers = [*table.categories, *table.numbers]
    return {
        "flights": Table(coded(table.train), coded(table.test), [], numbers),
        "40 numbers": wide(18_000, 40),
    }


def our_pipeline(table: Table, last: Any = None) -> Any:
    indices, vectors = ([f"{name}_{end}" for name in table.categories] for end in ("id", "hot"))
    stages = [
        StringIndexer(inputCols=table.categories, outputCols=indices, handleInvalid="keep"),
        OneHotEncoder(inputCols=indices, outputCols=vectors),
        VectorAssembler(inputCols=[*table.numbers, *vectors], outputCol="unscaled", handleInvalid="skip"),
        StandardScaler(inputCol="unscaled", outputCol="features"),
        last or LogisticRegression(regParam=0.001),
    ]
    return Pipeline(stages=stages).fit(table.train)


def scikit_pipeline(table: Table) -> Any:
    from sklearn import compose, linear_model, pipeline, preprocessing

    columns = compose.make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), table.categories),
        (preprocessing.StandardScaler(), table.numbers),
    )
    model = pipeline.make_pipeline(columns, linear_model.LogisticRegression(max_iter=300))
    return model.fit(table.train[[*table.categories, *table.numbers]], table.train["label"])


def onnx_pipeline(table: Table, model: Any) -> bytes:
    from skl2onnx.common.data_types import FloatTensorType, StringTensorType

    inputs = [(name, StringTensorType([None, 1])) for name in table.categories]
    return _converted(model, [*inputs, *((name, FloatTensorType([None, 1])) for name in table.numbers)])


def onnx_columns(table: Table, frame: pd.DataFrame) -> dict[str, Any]:
    kinds = dict.fromkeys(table.categories, object) | dict.fromkeys(table.numbers, np.float32)
    return {name: frame[name].to_numpy(kind)[:, None] for name, kind in kinds.items()}


@cache
def our_forest(name: str) -> Any:
    table = numeric_tables()[name]
    forest = RandomForestClassifier(numTrees=TREES, maxDepth=DEPTH, maxBins=255)
    assembler = VectorAssembler(inputCols=table.numbers, outputCol="features")
    return Pipeline(stages=[assembler, forest]).fit(table.train)


@cache
def scikit_forest(name: str) -> Any:
    from sklearn.ensemble import RandomForestClassifier

    table = numeric_tables()[name]
    forest = RandomForestClassifier(TREES, max_depth=DEPTH, n_jobs=thread_count(), random_state=0)
    return forest.fit(table.train[table.numbers].to_numpy(), table.train["label"])


@cache
def onnx_forest(name: str) -> bytes:
    from skl2onnx.common.data_types import FloatTensorType

    forest = scikit_forest(name)
    return _converted(forest, [("x", FloatTensorType([None, forest.n_features_in_]))])


def _converted(model: Any, inputs: list[Any]) -> bytes:
    """It gives the probabilities as one array, which is quicker than a dict for each row."""
    from skl2onnx import convert_sklearn

    return convert_sklearn(model, initial_types=inputs, options={"zipmap": False}).SerializeToString()


def onnx_runtime(graph: bytes, threads: int) -> Callable[[dict[str, Any]], Any]:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    return lambda columns: session.run(["probabilities"], columns)[0]


@cache
def lightgbm_forest(name: str) -> Any:
    """Its default of 20 rows a leaf stays, which makes its trees the smallest."""
    import lightgbm

    table = numeric_tables()[name]
    settings = {"boosting": "rf", "objective": "binary", "bagging_freq": 1, "bagging_fraction": 0.632}
    settings |= {"max_depth": DEPTH, "num_leaves": 2**DEPTH, "num_threads": thread_count(), "verbose": -1}
    settings |= {"feature_fraction_bynode": len(table.numbers) ** -0.5}
    return lightgbm.train(settings, lightgbm.Dataset(table.train[table.numbers], table.train["label"]), TREES)


def lightgbm_single_row(booster: Any) -> Callable[[Any], Any]:
    """Its quickest entry, which only its C interface has. It takes the address of a row of doubles."""
    from lightgbm.basic import _LIB

    settings, length, out = ctypes.c_void_p(), ctypes.byref(ctypes.c_int64()), (ctypes.c_double * 1)()
    normal, doubles, width = 0, 1, booster.num_feature()
    _LIB.LGBM_BoosterPredictForMatSingleRowFastInit(
        booster._handle, normal, 0, -1, doubles, width, b"num_threads=1", ctypes.byref(settings)
    )
    predict = _LIB.LGBM_BoosterPredictForMatSingleRowFast

    def score(address: Any) -> float:
        predict(settings, address, length, out)
        return out[0]

    score.keeps = booster
    return score
