"""One row at a time. We go from dict to dict. ONNX Runtime and LightGBM are handed ready arrays."""

import ctypes

import numpy as np

import firesteel
from benchmarks.serving import models
from benchmarks.serving.timing import Contender, header, race_rows
from benchmarks.tables import Table

ROWS = 20_000


def _ours(model: object, rows: list[dict], output: str | None = None) -> Contender:
    return firesteel.load(model, output).score, rows, lambda result: result["probability"][1]


def _pipeline(table: Table) -> None:
    frame, scikit = table.test[:ROWS].drop(columns="label"), models.scikit_pipeline(table)
    columns = models.onnx_columns(table, frame)
    sliced = [{name: each[row : row + 1] for name, each in columns.items()} for row in range(len(frame))]
    contenders = {
        "Firesteel": _ours(models.our_pipeline(table), frame.to_dict("records")),
        "scikit-learn": (
            scikit.predict_proba,
            [frame[row : row + 1] for row in range(500)],
            lambda result: result[0, 1],
        ),
        "ONNX Runtime": (
            models.onnx_runtime(models.onnx_pipeline(table, scikit), 1),
            sliced,
            lambda result: result[0, 1],
        ),
    }
    race_rows("flight pipeline", contenders, table.test["label"])


def _forest(name: str, table: Table) -> None:
    frame = table.test[:ROWS][table.numbers]
    cells = np.ascontiguousarray(frame.to_numpy(np.float64))
    addresses = [ctypes.c_void_p(row.ctypes.data) for row in cells]
    ours = models.our_forest(name)
    contenders = {
        "Firesteel": _ours(ours, frame.to_dict("records"), "probability"),
        "Firesteel, from an array": _ours(
            ours.stages[-1], [{"features": row} for row in cells], "probability"
        ),
        "ONNX Runtime": (
            models.onnx_runtime(models.onnx_forest(name), 1),
            [{"x": row[None, :]} for row in cells.astype(np.float32)],
            lambda result: result[0, 1],
        ),
        "LightGBM": (models.lightgbm_single_row(models.lightgbm_forest(name)), addresses, float),
    }
    race_rows(f"100 trees, {name}", contenders, table.test["label"])


def main() -> None:
    header("µs")
    _pipeline(models.flight_table())
    for name, table in models.numeric_tables().items():
        _forest(name, table)
