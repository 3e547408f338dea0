"""A million rows at once, with equal threads. Each library gets them in the form that it reads soonest."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
from sklearn.metrics import roc_auc_score

import firesteel
from benchmarks.serving import models
from benchmarks.serving.timing import Contender, header, latencies, report
from benchmarks.tables import Table
from firesteel.core.threads import thread_count

ROWS = 1_000_000


def _race(work: str, contenders: Mapping[str, Contender], labels: np.ndarray) -> None:
    times, aucs = {}, {}
    for name, (call, (few, many), read) in contenders.items():
        aucs[name] = roc_auc_score(labels[: len(scores := read(call(few)))], scores)
        times[name] = latencies(call, [many] * 9, 2)
    report(work, times, 1e3, aucs)


def _ours(model: object, frames: list) -> Contender:
    def read(result: pa.Table) -> list[float]:
        return [shares[1] for shares in firesteel.serving.plain_values(result["probability"])]

    return firesteel.load(model).score, [pa.Table.from_pandas(frame) for frame in frames], read


def _frames(table: Table) -> tuple[list, np.ndarray]:
    many = table.test.sample(ROWS, replace=True, random_state=0, ignore_index=True)
    labels = many.pop("label").to_numpy()
    return [many[:20_000], many], labels


def _pipeline(table: Table) -> None:
    (frames, labels), scikit = _frames(table), models.scikit_pipeline(table)
    onnx = models.onnx_runtime(models.onnx_pipeline(table, scikit), thread_count())
    contenders = {
        "Firesteel": _ours(models.our_pipeline(table), frames),
        "scikit-learn": (scikit.predict_proba, frames, _second),
        "ONNX Runtime": (onnx, [models.onnx_columns(table, frame) for frame in frames], _second),
    }
    _race("flight pipeline", contenders, labels)


def _forest(name: str, table: Table) -> None:
    frames, labels = _frames(table)
    cells = [np.ascontiguousarray(frame[table.numbers].to_numpy(np.float32)) for frame in frames]
    onnx = models.onnx_runtime(models.onnx_forest(name), thread_count())
    contenders = {
        "Firesteel": _ours(models.our_forest(name), frames),
        "scikit-learn": (models.scikit_forest(name).predict_proba, cells, _second),
        "ONNX Runtime": (onnx, [{"x": each} for each in cells], _second),
        "LightGBM": (models.lightgbm_forest(name).predict, cells, np.asarray),
    }
    _race(f"100 trees, {name}", contenders, labels)


def _second(probabilities: np.ndarray) -> np.ndarray:
    return probabilities[:, 1]


def main() -> None:
    header("ms")
    _pipeline(models.flight_table())
    for name, table in models.numeric_tables().items():
        _forest(name, table)
