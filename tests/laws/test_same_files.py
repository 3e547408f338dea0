"""Two runs of a script save the same files, and their stages are still told apart."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from firesteel.core.errors import IllegalArgumentException
from firesteel.ml import Pipeline, PipelineModel
from firesteel.ml.feature import Binarizer, StandardScaler
from firesteel.ml.pipeline.likeness import alike
from tests.laws.registry import ENTRIES
from tests.laws.sample import embedded

EVERY_STAGE = """
import sys
from tests.laws.registry import ENTRIES
for number, entry in enumerate(ENTRIES):
    entry.ready.save(f"{sys.argv[1]}/{number}-{entry.name}")
"""
TWINS = """
import sys
from pathlib import Path
from firesteel.ml import PipelineModel
from firesteel.ml.evaluation import RegressionEvaluator
from firesteel.ml.feature import Binarizer
from firesteel.ml.regression import LinearRegression
from firesteel.ml.tuning import CrossValidator

if sys.argv[1] == "late":
    old = PipelineModel.load("first").stages[0]
    assert old.uid in str(list(Path("first/stages").iterdir()))
    assert old.uid not in [Binarizer(inputCol="x").uid for _ in range(3)]
    sys.exit()
new, learner = Binarizer(inputCol="x"), LinearRegression()
model = PipelineModel([new])
grid = [{learner.regParam: 0.5}]
search = CrossValidator(estimator=learner, estimatorParamMaps=grid, evaluator=RegressionEvaluator())
if sys.argv[1] == "early":
    assert new.uid in str(list(Path("first/stages").iterdir()))
    (old,) = PipelineModel.load("first").stages
    both = PipelineModel([old, new]).copy({new.threshold: 5.0})
    assert [each.getThreshold() for each in both.stages] == [0.0, 5.0]
    loaded = CrossValidator.load("first-search")
    assert loaded.getEstimator().uid != learner.uid
    assert loaded.getEstimatorParamMaps() == [{loaded.getEstimator().regParam: 0.5}]
    model.save("second")
    assert PipelineModel.load("second").stages[0].uid == new.uid
else:
    model.save("first")
    search.save("first-search")
"""


def test_every_stage_saves_the_same_bytes_in_another_process_on_other_threads(tmp_path):
    def start(threads):
        env = os.environ | {"FIRESTEEL_THREADS": threads, "PYTHONHASHSEED": threads, "SOURCE_DATE_EPOCH": "7"}
        command = [sys.executable, "-W", "ignore", "-c", EVERY_STAGE, tmp_path / threads]
        return subprocess.Popen(command, env=env, cwd=Path(__file__).parents[2])

    assert [run.wait() for run in [start("1"), start("3")]] == [0, 0]
    one, other = (
        {str(file.relative_to(root)): file.read_bytes() for file in root.rglob("*") if file.is_file()}
        for root in (tmp_path / "1", tmp_path / "3")
    )
    assert (
        len(one) > len(ENTRIES) and [name for name in one | other if one.get(name) != other.get(name)] == []
    )
    assert b'"timestamp":7000,' in one[f"0-{ENTRIES[0].name}/metadata/part-00000"]


def test_a_stage_of_an_earlier_run_is_not_taken_for_a_new_one(tmp_path, script):
    for step in ("save", "late", "early"):
        subprocess.run([sys.executable, script(TWINS), step], cwd=tmp_path, check=True)


def test_stages_of_one_process_differ():
    assert len({Binarizer(inputCol=name).uid for name in "aab" * 50} | {Binarizer().uid}) == 151


def test_two_models_with_one_uid_share_no_work():
    pipeline = Pipeline(stages=[StandardScaler(inputCol="features")])
    one, other = (pipeline.fit(embedded().limit(rows)).stages[0] for rows in (50, 100))
    whole = PipelineModel([one])
    assert alike(whole, whole.copy()) and not alike(one, other)


def test_a_bad_epoch_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "today")
    with pytest.raises(IllegalArgumentException, match="SOURCE_DATE_EPOCH is 'today'"):
        Binarizer().save(tmp_path / "model")
