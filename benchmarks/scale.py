"""The flight workflow, a forest, boosting and k-means on far more rows than fit a cap on resident memory."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.measure import watch
from benchmarks.tables import FLIGHTS

ROWS, ROWS_PER_AGENT = 60_000_000, 60
JOBS = ("workflow", "forest", "boosting", "kmeans")

_BUDGET, _LIBRARIES = 3 << 30, 700 << 20  # At the full size the cap is their sum, which is under 4 GB.
_GROUP_ROWS = 1 << 20


def row_groups(rows: int) -> Iterator[pa.Table]:
    """Real flights, drawn at random, with noisy numbers. Each gets an agent, who shifts its delay."""
    flights, random = pq.read_table(FLIGHTS), np.random.default_rng(0)
    agents = max(rows // ROWS_PER_AGENT, 1)
    names = pc.binary_join_element_wise("agent", pa.array(random.permutation(agents)).cast(pa.string()), "-")
    effects = random.normal(0, 12, agents)
    for start in range(0, rows, _GROUP_ROWS):
        size = min(_GROUP_ROWS, rows - start)
        table = flights.take(random.integers(len(flights), size=size))
        agent = (agents * random.random(size) ** 2).astype(int)  # The rarest have about 30 flights.
        shifts = {
            "distance_km": random.normal(0, 20, size),
            "hour": random.normal(0, 0.25, size),
            "arrival_delay": effects[agent] + random.normal(0, 5, size),
        }
        for name, shift in shifts.items():
            table = table.set_column(table.schema.get_field_index(name), name, pc.add(table[name], shift))
        yield table.append_column("agent", names.take(agent))


def written(folder: Path, rows: int) -> Path:
    if not (path := folder / f"flights-{rows}.parquet").exists():
        groups, draft = row_groups(rows), path.with_suffix(".draft")
        first = next(groups)
        coded = ["date", "month", "weekday", "carrier", "origin", "dest", "tail"]
        with pq.ParquetWriter(draft, first.schema, use_dictionary=coded) as writer:
            writer.write_table(first)
            for group in groups:
                writer.write_table(group)
        draft.rename(path)
    return path


def main(pattern: str, rows: int | None, folder: str | None) -> None:
    """The agents and the budget shrink with the rows."""
    rows = rows or ROWS
    budget = _BUDGET * rows // ROWS
    cap = budget + _LIBRARIES
    print(f"{rows:,} rows, {rows // ROWS_PER_AGENT:,} agents, budget {budget >> 20} MB, cap {cap >> 20} MB\n")
    print("| Job | Seconds | Peak MB | Written to disk, MB | Held-out quality |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        table, script = written(Path(folder or scratch), rows), Path(__file__).with_name("scale_job.py")
        for job in pattern.split(",") if pattern else JOBS:
            command = [sys.executable, "-m", "firesteel", "run", script, job, table, f"{scratch}/{job}"]
            try:
                run = watch(command, {"FIRESTEEL_MEMORY": f"{budget >> 10}KB"}, cap)
            except subprocess.SubprocessError as error:
                sys.exit(str(error))
            print(f"| {job} | {run.seconds:.0f} | {run.peak_bytes >> 20} | {run.quality} |", flush=True)
