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


def main() -> None:
    header("ms")
    table, threads = models.flight_table(), thread_count()
    (frames, labels), scikit = _frames(table), models.scikit_pipeline(table)
    columns = [models.onnx_columns(table, frame) for frame in frames]
    contenders = {
        "Firesteel": _ours(models.our_pipeline(table), frames),
        "scikit-learn": (scikit.predict_proba, frames, lambda result: result[:, 1]),
        "ONNX Runtime": (models.onnx_pipeline(table, scikit, threads), columns, lambda result: result[:, 1]),
    }
    _race("flight pipeline", contenders, labels)

    table = models.numeric_tables()["flights"]
    (frames, labels), scikit = _frames(table), models.scikit_forest(table)
    cells = [np.ascontiguousarray(frame[table.numbers].to_numpy(np.float32)) for frame in frames]
    contenders = {
        "Firesteel": _ours(models.our_forest(table), frames),
        "scikit-learn": (scikit.predict_proba, cells, lambda result: result[:, 1]),
        "ONNX Runtime": (
            models.onnx_forest(table, scikit, threads),
            [{"x": each} for each in cells],
            lambda result: result[:, 1],
        ),
        "LightGBM": (models.lightgbm_forest(table).predict, cells, lambda result: result),
    }
    _race("100 trees, flights", contenders, labels)
