"""Pipelines that real Spark fitted and saved score the same where there is no Java, PySpark or pandas."""

import json
import os
import subprocess
import sys

import numpy as np

from tests.compare import MLLIB
from tests.serving.support import assert_same_result, plain

SCRIPT = """
import json, shutil, sys

class Absent:
    def find_spec(name, *_):
        if name in ("pyspark", "py4j", "pandas"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent)
assert not shutil.which("java")
import firesteel

rows, found = json.load(sys.stdin), {}
for path in sys.argv[1:]:
    scorer = firesteel.load(path)
    found[path] = {
        "inputs": {field.name: str(field.type) for field in scorer.inputSchema},
        "rows": [scorer.score(row) for row in rows],
        "batch": scorer.score(rows),
        "imported": [name for name in ("duckdb", "sqlglot") if name in sys.modules],
    }
json.dump(found, sys.stdout)
"""
COLUMNS = "id long, town string, stars double, size int, x double, text string, answer string"


def sample():
    random = np.random.default_rng(3)
    for place in range(150):
        x, town = random.normal(), str(random.choice(["Oslo", "Rome", "Lima"]))
        text, answer = (
            " ".join(random.choice(["a", "B", "cc", "dé"], 3)),
            "yes" if x > random.normal() else "no",
        )
        yield place, town, float(random.integers(3)), int(random.integers(4)), x, text, answer


def pipelines(ml=MLLIB):
    def joined(*names, output="features"):
        return ml.VectorAssembler(inputCols=list(names), outputCol=output, handleInvalid="skip")

    label = ml.StringIndexer(inputCol="answer", outputCol="label", handleInvalid="skip")
    indexer = ml.StringIndexer(
        inputCols=["town", "stars", "size"], outputCols=["a", "b", "c"], handleInvalid="skip"
    )
    return {
        "logistic": [
            label,
            indexer,
            ml.OneHotEncoder(inputCols=["a", "b"], outputCols=["towns", "ratings"]),
            joined("x", "c", "towns", "ratings", output="raw"),
            ml.StandardScaler(inputCol="raw", outputCol="features", withMean=True),
            ml.LogisticRegression(maxIter=3),
        ],
        "forest": [
            label,
            indexer,
            ml.Imputer(inputCol="x", outputCol="filled"),
            joined("a", "b", "c", "filled"),
            ml.RandomForestClassifier(numTrees=4, maxDepth=3),
            ml.IndexToString(inputCol="prediction", outputCol="said", labels=["no", "yes"]),
        ],
        "text": [
            label,
            ml.Tokenizer(inputCol="text", outputCol="words"),
            ml.HashingTF(inputCol="words", outputCol="counts", numFeatures=4096),
            ml.IDF(inputCol="counts", outputCol="features"),
            ml.NaiveBayes(),
        ],
        "formula": [
            ml.RFormula(formula="answer ~ town + x", handleInvalid="skip"),
            ml.GBTClassifier(maxIter=2, maxDepth=2),
        ],
        "sql": [
            ml.SQLTransformer(statement="SELECT *, size / 2 + length(town) AS y FROM __THIS__ WHERE x > -1"),
            joined("y", "x"),
            ml.LinearRegression(labelCol="stars"),
        ],
    }


def test_spark_pipelines_score_the_same_without_spark(spark, tmp_path):
    train = spark.createDataFrame(list(sample()), COLUMNS).coalesce(1).localCheckpoint()
    rows = [row.asDict() for row in train.take(40)]
    rows[3]["town"], rows[5]["x"], rows[7]["stars"] = "Bonn", None, 9.0
    test, expected = spark.createDataFrame(rows, train.schema).coalesce(1), {}
    for name, stages in pipelines().items():
        (model := MLLIB.Pipeline(stages=stages).fit(train)).save(str(tmp_path / name))
        made = model.transform(test).drop("counts", "features").collect()
        expected[str(tmp_path / name)] = {row.id: row for row in made}
    rows[9]["stars"] = int(rows[9]["stars"])  # as JavaScript would write it
    for row in rows:
        del row["answer"]  # Spark itself needs it, to skip the rows in which it is null.

    settings = {name: value for name, value in os.environ.items() if not name.startswith(("JAVA", "SPARK"))}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, *expected],
        input=json.dumps(rows),
        env=settings | {"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    for path, found in (results := json.loads(done.stdout)).items():
        assert "answer" not in found["inputs"] and (path.endswith("sql") or not found["imported"])
        for place, result in [*enumerate(found["rows"]), *enumerate(found["batch"])]:
            assert result.pop("skipped", False) == (place not in expected[path])
            if place in expected[path]:
                assert_same_result(result, {name: plain(expected[path][place][name]) for name in result})
                assert "prediction" in result
    inputs = {"town": "string", "stars": "double", "size": "string", "x": "double"}
    assert results[str(tmp_path / "logistic")]["inputs"] == inputs
