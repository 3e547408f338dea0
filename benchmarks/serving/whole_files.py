"""`firesteel score` as a process, against a script that reads with Polars and scores with scikit-learn."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Result, watch
from benchmarks.serving.models import flight_table, our_pipeline, scikit_pipeline

ROWS = 2_000_000
PEER = """
import sys, joblib, polars
model, source, target = joblib.load(sys.argv[1]), *sys.argv[2:]
kind = source.rpartition(".")[2].replace("jsonl", "ndjson")
rows = getattr(polars, f"read_{kind}")(source)
shares = model.predict_proba(rows)
rows = rows.with_columns(p0=shares[:, 0], p1=shares[:, 1], prediction=(shares[:, 1] > 0.5) * 1.0)
getattr(rows, f"write_{kind}")(target)
"""


def _better_of_two(command: list) -> Result:
    return min((watch(command) for _ in range(2)), key=lambda run: run.seconds)


def main() -> None:
    import joblib
    import polars

    table = flight_table()
    rows = polars.from_pandas(table.test[[*table.categories, *table.numbers]])
    rows = rows.sample(ROWS, with_replacement=True, seed=0)
    print(
        "| File | Firesteel, s | Peak MB | Polars and scikit-learn, s | Peak MB | Ratio |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        our_pipeline(table).save(str(folder / "ours"))
        joblib.dump(scikit_pipeline(table), folder / "theirs")
        rows.write_parquet(folder / "in.parquet")
        rows.write_csv(folder / "in.csv")
        rows.write_ndjson(folder / "in.jsonl")
        for kind in ("parquet", "csv", "jsonl"):
            files = [folder / f"in.{kind}", folder / f"out.{kind}"]
            options = ["--overwrite", "--output", "probability", "--output", "prediction"]
            command = [sys.executable, "-m", "firesteel", "score", folder / "ours", *files, *options]
            ours, theirs = map(
                _better_of_two, (command, [sys.executable, "-c", PEER, folder / "theirs", *files])
            )
            figures = " | ".join(f"{run.seconds:.2f} | {run.peak_bytes >> 20}" for run in (ours, theirs))
            print(f"| {kind} | {figures} | {theirs.seconds / ours.seconds:.1f}x |", flush=True)
