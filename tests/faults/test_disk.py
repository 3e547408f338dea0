"""A full disk and a kill. tests/store/test_writers.py kills a save at each of its steps."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from firesteel.core.errors import StorageError
from firesteel.ml.feature import StringIndexerModel

KILLED = """
import os, signal
from firesteel.sql.plan import duck

with duck.connection(1, "a query") as connection:
    connection.execute("SET memory_limit = '30MB'")
    connection.execute("CREATE TEMP TABLE numbers AS SELECT hash(i) FROM range(8000000) AS numbers(i)")
    os.kill(os.getpid(), signal.SIGKILL)
"""
NEXT = """
from firesteel.sql import SparkSession

assert SparkSession.builder.getOrCreate().range(5).groupBy().sum().first()[0] == 10
"""


def test_a_save_to_a_full_disk_leaves_the_old_model_and_no_draft(tmp_path):
    def save(labels):
        StringIndexerModel.from_labels(labels, inputCol="town").write().overwrite().save(tmp_path / "model")

    save(["old"])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(StorageError, match="File too large"):
            save([str(number) for number in range(100_000)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert StringIndexerModel.load(tmp_path / "model").labels == ["old"] and os.listdir(tmp_path) == ["model"]


def test_the_next_run_deletes_what_a_killed_one_spilled(tmp_path):
    def run(code):
        return subprocess.run([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)})

    assert run(KILLED).returncode == -signal.SIGKILL and list(tmp_path.glob("*/*"))
    assert run(NEXT).returncode == 0 and not list(tmp_path.iterdir())
