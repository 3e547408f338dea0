"""From starting Python to the first score of a saved model, with the kernels cached and without."""

import json
import os
import subprocess
import sys
import tempfile

from benchmarks.serving import models
from benchmarks.serving.timing import header, latencies, report

SCRIPT = """
import json, os, sys, firesteel
firesteel.load(sys.argv[1]).score(json.loads(sys.argv[2]))
os._exit(0)
"""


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
            settings = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/kernels"}

            def start(command: list[str], settings: dict[str, str] = settings) -> None:
                subprocess.run(command, env=settings, check=True)

            command = [sys.executable, "-c", SCRIPT, f"{folder}/model", row]
            cold = latencies(start, [command], 0)
            report(
                work, {"Firesteel": latencies(start, [command] * 7, 10), "Firesteel, compiling": cold}, 1, {}
            )
