"""The example stage, run by real DVC."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import yaml

ROOT = Path(__file__).parents[2]


def test_the_example_stage_reproduces_its_hashes(tmp_path):
    project = shutil.copytree(ROOT / "examples/dvc", tmp_path / "project")
    flights = pq.read_table(ROOT / "data/flights.parquet")
    pq.write_table(flights.take(list(range(0, len(flights), 20))), project / "flights.parquet")
    (tmp_path / "config").write_text("[core]\nanalytics = false\ncheck_update = false\n")
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "DVC_NO_ANALYTICS": "1",
        **{f"DVC_{name}_DIR": str(tmp_path) for name in ("GLOBAL_CONFIG", "SYSTEM_CONFIG", "SITE_CACHE")},
    }

    def dvc(*arguments, threads="2"):
        command, variables = [sys.executable, "-m", "dvc", *arguments], env | {"FIRESTEEL_THREADS": threads}
        done = subprocess.run(command, cwd=project, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def hashes():
        outputs = yaml.safe_load((project / "dvc.lock").read_text())["stages"]["train"]["outs"]
        return {each["path"]: each["md5"] for each in outputs}

    dvc("init", "--no-scm")
    assert "Running stage" in dvc("repro")
    first = hashes()
    assert json.loads((project / "metrics.json").read_text())["auc"] > 0.6
    assert "up to date" in dvc("repro")
    assert "Running stage" in dvc("repro", "--force", threads="1") and hashes() == first
