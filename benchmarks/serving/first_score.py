"""From starting Python to the first score of a saved model, with the kernels cached and without."""

import json
import math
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


def _start(folder: str, row: str) -> None:
    command = [sys.executable, "-c", SCRIPT, f"{folder}/model", row]
    subprocess.run(command, env={**os.environ, "NUMBA_CACHE_DIR": f"{folder}/kernels"}, check=True)


def main() -> None:
    header("s")
    flights, numbers = models.flight_table(), models.numeric_tables()["flights"]
    works = {
        "flight pipeline": (models.our_pipeline(flights), flights),
        "100 trees": (models.our_forest("flights"), numbers),
    }
    for work, (model, table) in works.items():
        with tempfile.TemporaryDirectory() as folder:
            model.save(f"{folder}/model")
            row = json.dumps(table.test[:1].to_dict("records")[0])
            first, *later = latencies(partial(_start, folder), [row] * 8, math.inf)
            report(work, {"Firesteel": later, "Firesteel, compiling": [first]}, 1, {})
