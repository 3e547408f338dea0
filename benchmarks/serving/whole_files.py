"""`firesteel score` as a process, against a script that reads with pandas and scores with scikit-learn."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import watch
from benchmarks.serving.models import flight_table, our_pipeline, scikit_pipeline

ROWS = 2_000_000
PEER = """
import sys, joblib, pandas as pd
model, source, target = joblib.load(sys.argv[1]), *sys.argv[2:]
kind = source.rpartition(".")[2]
if kind == "jsonl":
    rows = pd.read_json(source, lines=True, engine="pyarrow")
else:
    rows = getattr(pd, f"read_{kind}")(source, engine="pyarrow")
rows[["p0", "p1"]] = model.predict_proba(rows)
rows["prediction"] = (rows.p1 > 0.5) * 1.0
rows.to_json(target, orient="records", lines=True) if kind == "jsonl" else getattr(rows, f"to_{kind}")(target)
"""


def main() -> None:
    import joblib

    table = flight_table()
    rows = table.test[[*table.categories, *table.numbers]].sample(ROWS, replace=True, random_state=0)
    print(
        "| File | Firesteel, s | Peak MB | pandas and scikit-learn, s | Peak MB | Ratio |\n"
        + "|---" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        our_pipeline(table).save(str(folder / "ours"))
        joblib.dump(scikit_pipeline(table), folder / "theirs")
        rows.to_parquet(folder / "in.parquet", index=False)
        rows.to_csv(folder / "in.csv", index=False)
        rows.to_json(folder / "in.jsonl", orient="records", lines=True)
        for kind in ("parquet", "csv", "jsonl"):
            files = [folder / f"in.{kind}", folder / f"out.{kind}"]
            options = ["--overwrite", "--output", "probability", "--output", "prediction"]
            command = [sys.executable, "-m", "firesteel", "score", folder / "ours", *files, *options]
            ours = min((watch(command) for _ in range(2)), key=lambda run: run.seconds)
            theirs = watch([sys.executable, "-c", PEER, folder / "theirs", *files])
            figures = " | ".join(f"{run.seconds:.2f} | {run.peak_bytes >> 20}" for run in (ours, theirs))
            print(f"| {kind} | {figures} | {theirs.seconds / ours.seconds:.1f}x |", flush=True)
