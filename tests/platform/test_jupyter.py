"""Cells in a real IPython kernel."""

import os
import re
import sys

import pytest
from jupyter_client import KernelManager

from tests.notebooks.page import MARKUP, Page

START = """
import os, sys
from pyspark.sql import SparkSession, functions as F
from pyspark.ml.regression import LinearRegression
import firesteel
firesteel.install()
from pyspark.ml import Pipeline
from pyspark.ml.feature import VectorAssembler
spark = SparkSession.builder.getOrCreate()
rows = spark.range(100).select(F.col("id").alias("x"), (F.col("id") * 2).alias("label"))
assembler = VectorAssembler(inputCols=["x"], outputCol="features")
pipeline = Pipeline(stages=[assembler, LinearRegression(maxIter=7)])
"""
WORK = """
import time
from firesteel.core.progress import progress
from firesteel.core.threads import parallel_map
with progress("<Fit>", 36) as advance:
    list(parallel_map(lambda _: (time.sleep(0.1), advance()), range(36)))
"""


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Runs code, and returns the kind and content of each of that cell's outputs."""
    folder = tmp_path_factory.mktemp("jupyter")
    manager = KernelManager(ip="127.0.0.1", connection_file=str(folder / "kernel.json"))
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel(cwd=folder, env=os.environ | {"IPYTHONDIR": str(folder), "FIRESTEEL_THREADS": "2"})
    (client := manager.client()).start_channels()

    def run(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=300)["content"]
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        outputs = [(each["msg_type"], each["content"]) for each in messages]
        assert "error" not in dict(outputs), outputs
        return [(kind, content) for kind, content in outputs if kind not in ("status", "execute_input")]

    try:
        client.wait_for_ready(120)
        run(START), run(START)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def shown(cell, code):
    return Page(dict(cell(code))["execute_result"]["data"]["text/html"])


def test_a_frame_shows_its_types_and_first_rows(cell):
    page = shown(cell, "rows")
    assert page.cells == [str(n * times) for n in range(20) for times in (1, 2)]
    assert "bigint" in page.text and "Only the first 20 rows" in page.text


def test_text_stays_text(cell):
    page = shown(cell, f"spark.createDataFrame([[text] for text in {MARKUP}], ['<u>'])")
    assert "<u>" in page.text and MARKUP[-1] in page.cells and not page.tags & {"b", "i", "u", "script"}


def test_a_model_shows_its_stages_and_what_was_set(cell):
    text = shown(cell, "pipeline.fit(rows)").text
    assert re.search(
        r"PipelineModel.*VectorAssembler inputCols=\['x'\].*LinearRegressionModel maxIter=7$", text
    )


def test_progress_is_one_bar_in_its_own_cell_and_then_goes(cell):
    for outputs in (cell(WORK), cell(WORK)):  # The second cell reuses the threads of the first.
        (first, drawn), *updates, (_, last) = outputs
        assert first == "display_data" and {kind for kind, _ in updates} == {"update_display_data"}
        assert len({content["transient"]["display_id"] for _, content in outputs}) == 1
        assert "progress" in (page := Page(drawn["data"]["text/html"])).tags and "<Fit>: " in page.text
        assert last["data"] == {"text/plain": ""}
