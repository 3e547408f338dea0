"""From starting Python to the first score of a saved model, with the kernels cached and without."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial

from benchmarks.serving import models
from benchmarks.serving.timing import header, latencies, report

SCRIPT = """
import json, os, sys, firesteel
firesteel.load(sys.argv[1]).score(json.loads(sys.argv[2]))
os._exit(0)
"""


def _start(folder: str, row: str, caches: tuple[str, str]) -> None:
    """pip compiles bytecode when it installs, and some other installers do not."""
    settings = dict(zip(("NUMBA_CACHE_DIR", "PYTHONPYCACHEPREFIX"), (f"{folder}/{each}" for each in caches)))
    command = [sys.executable, "-c", SCRIPT, f"{folder}/model", row]
    subprocess.run(command, env={**os.environ, **settings, "PYTHONDONTWRITEBYTECODE": ""}, check=True)


def main() -> None:
    header("s")
    flights, numbers = models.flight_table(), models.numeric_tables()["flights"]
    works = {
        "flight pipeline": (models.our_pipeline(flights), flights),
        "100 trees": (models.our_forest(numbers), numbers),
    }
    for work, (model, table) in works.items():
        with tempfile.TemporaryDirectory() as folder:
            model.save(f"{folder}/model")
            row = json.dumps(table.test[:1].to_dict("records")[0])
            start = partial(_start, folder, row)
            nothing = latencies(start, [("kernels", "bytecode")], 0)
            times = {
                "Firesteel": latencies(start, [("kernels", "bytecode")] * 7, 10),
                "Firesteel, compiling kernels": latencies(start, [("no kernels", "bytecode")], 0),
                "Firesteel, compiling bytecode": latencies(start, [("kernels", "no bytecode")], 0),
                "Firesteel, compiling both": nothing,
            }
            report(work, times, 1, {})
