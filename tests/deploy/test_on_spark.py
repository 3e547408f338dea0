"""Whole jobs on real Spark, each in a process of its own."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

JOBS = Path(__file__).parent / "jobs"
CLUSTER = "local-cluster[1,1,1024]"
PYSPARK = importlib.util.find_spec("pyspark")
HAS_CONNECT_SERVER = PYSPARK and any(Path(PYSPARK.origin).parent.glob("jars/spark-connect_*"))  # From 4.0.


def test_a_submitted_job_mixes_our_stages_with_sparks(firesteel, spark_home, tmp_path):
    job = [JOBS / "mixed_stages.py", tmp_path, "--", "--master", "$HOME `x`; y"]
    done = firesteel("submit", "--master", "local[2]", *job, SPARK_HOME=spark_home)
    assert done.returncode == 7, done.stdout + done.stderr
    assert f"executors run {sys.prefix}\narguments {job[2:]}\n" in done.stdout


def test_executors_keep_a_python_that_lacks_only_packages(firesteel, script, spark_home, bare_python):
    """The script names the master, and ends on one of our errors. This also fills the cache."""
    job = script(
        "import sys\n"
        "from pyspark.ml.feature import StringIndexer\n"
        "from pyspark.sql import SparkSession\n"
        f"spark = SparkSession.builder.master({CLUSTER!r}).getOrCreate()\n"
        "rows = spark.range(0, 5, 1, 1).selectExpr('string(id % 2) AS x')\n"
        "print(StringIndexer(inputCol='x', outputCol='y').fit(rows).labels)\n"
        "print(rows.rdd.map(lambda _: sys.prefix).first())\n"
        "spark.stop()\n"
        "StringIndexer(handleInvalid='guess')\n"
    )
    done = firesteel("run", job, SPARK_HOME=spark_home, PYSPARK_PYTHON=bare_python)
    assert done.stdout == f"['0', '1']\n{bare_python.parents[1]}\n", done.stderr
    assert done.returncode == 1 and "job.py, line 9: StringIndexer: handleInvalid" in done.stderr
    assert "packing this Python environment" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("way", ["master", "remote"] if HAS_CONNECT_SERVER else ["master"])
def test_a_live_session_gets_a_python_where_executors_have_none(python, spark_home, full_bundle, way):
    done = python(
        JOBS / "live_session.py",
        way,
        CLUSTER,
        SPARK_HOME=spark_home,
        PYSPARK_PYTHON="/no/such/python",
        FIRESTEEL_BUNDLE=full_bundle,
    )
    expected = r"mean 4.5 by firesteel\ncaught Imputer\nexecutors run /.*/firesteel-\w+\n"
    assert re.fullmatch(expected, done.stdout), done.stderr
    assert done.stderr.count("using the bundle's Python") == 1


def test_a_signal_to_submit_ends_the_script(script, environment, spark_home, tmp_path):
    job = script("import os, signal; print('pid', os.getpid()); signal.pause()")
    command = [sys.executable, "-m", "firesteel", "submit", job]
    variables = environment | {"SPARK_HOME": str(spark_home)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path, env=variables) as submit:
        driver = psutil.Process(next(int(line[4:]) for line in submit.stdout if line.startswith("pid ")))
        submit.terminate()
    _, alive = psutil.wait_procs([driver], timeout=60)
    for each in alive:
        each.kill()
    assert submit.returncode == 143 and not alive
