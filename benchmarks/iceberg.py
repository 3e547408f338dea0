"""An Iceberg table beside its own Parquet files, each opened anew for every run."""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import _dataframe_to_data_files

from benchmarks.measure import watch
from benchmarks.tables import FLIGHTS
from firesteel.ml import Pipeline
from firesteel.ml.classification import LogisticRegression
from firesteel.ml.feature import OneHotEncoder, StringIndexer, VectorAssembler
from firesteel.sql import DataFrame, SparkSession
from firesteel.sql import functions as F
from firesteel.sql.catalogs.iceberg.hadoop import HadoopCatalog

# How many commits, and how many files in each.
LAYOUTS = {"2 files": (1, 2), "200 files": (1, 200), "100 commits": (100, 1)}
ROUNDS = 3
STREAMED = """
import sys
from firesteel.sql import SparkSession
frame = SparkSession.builder.getOrCreate().read.format(sys.argv[1]).load(sys.argv[2])
print(sum(len(block) for block in frame._relation.blocks([o.slot for o in frame._relation.outputs])))
"""


def fit(frame: DataFrame) -> float:
    stages = [
        StringIndexer(inputCol="carrier", outputCol="code"),
        OneHotEncoder(inputCol="code", outputCol="flags"),
        VectorAssembler(inputCols=["flags", "distance_km", "month"], outputCol="features"),
        LogisticRegression(),
    ]
    return round(Pipeline(stages=stages).fit(frame).stages[-1].intercept, 6)


WORKS: dict[str, Callable[[DataFrame], object]] = {
    "count": lambda frame: frame.count(),
    "all columns": lambda frame: len(frame.toArrow()),
    "filter, 2 columns": lambda frame: len(frame.where("month = 3").select("carrier", "label").toArrow()),
    "filter that skips nothing": lambda frame: frame.where("distance_km > 500").count(),
    "groups": lambda frame: len(frame.groupBy("carrier").agg(F.avg("label")).collect()),
    "fit": fit,
    "filter, fit": lambda frame: fit(frame.where("month > 9")),
}


def written(folder: Path, name: str, commits: int, files: int, copies: int = 1) -> Path:
    """The flights in the order of their months, written by PyIceberg."""

    rows = pq.read_table(FLIGHTS).replace_schema_metadata().sort_by("month")
    rows = rows.append_column("label", pc.greater(rows["arrival_delay"], 15).fill_null(False).cast("double"))
    table = HadoopCatalog("flights", warehouse=str(folder)).create_table(name, rows.schema)
    size = -(-len(rows) // (commits * files))
    for commit in range(commits):
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for number in [*range(commit * files, (commit + 1) * files)] * copies:
                piece = rows.slice(number * size, size)
                for file in _dataframe_to_data_files(table.metadata, piece, table.io):
                    append.append_data_file(file)
    return folder / name


def race(work: Callable[[DataFrame], object], table: Path) -> tuple[float, float]:
    """The best time of each, taken in turns."""
    read, best, answers = SparkSession.builder.getOrCreate, {"iceberg": [], "parquet": []}, set()
    for _ in range(ROUNDS):
        for format, path in (("iceberg", table), ("parquet", table / "data")):
            start = time.perf_counter()
            answers.add(work(read().read.format(format).load(str(path))))
            best[format].append(time.perf_counter() - start)
    assert len(answers) == 1, answers
    return min(best["iceberg"]), min(best["parquet"])


def main(pattern: str) -> None:
    print("| Layout | Work | Iceberg | Parquet | Ratio |\n" + "|---" * 5 + "|")

    def report(layout: str, work: str, ours: float, plain: float, unit: str = "s") -> None:
        print(
            f"| {layout} | {work} | {ours:.3g} {unit} | {plain:.3g} {unit} | {ours / plain:.2f}x |",
            flush=True,
        )

    with tempfile.TemporaryDirectory() as folder:
        for layout, shape in LAYOUTS.items():
            if pattern in layout:
                table = written(Path(folder), layout.replace(" ", "_"), *shape)
                for name, work in WORKS.items():
                    report(layout, name, *race(work, table))
        if pattern in (layout := "5 copies"):
            table = written(Path(folder), "copies", 1, 1, copies=5)
            ours, plain = (
                watch([sys.executable, "-c", STREAMED, format, path])
                for format, path in (("iceberg", table), ("parquet", table / "data"))
            )
            report(layout, "a whole process that streams them", ours.seconds, plain.seconds)
            report(layout, "its peak memory", ours.peak_bytes / 2**20, plain.peak_bytes / 2**20, "MB")
