"""One row through other everyday pipelines, against their own `transform` of a one-row table."""

import pyarrow as pa

import firesteel
from benchmarks.serving.models import flight_table, our_pipeline
from benchmarks.serving.timing import header, latencies, report
from firesteel.ml import Pipeline
from firesteel.ml import classification as c
from firesteel.ml import feature as f
from firesteel.ml.clustering import KMeans
from firesteel.ml.regression import LinearRegression


def _recipes() -> dict[str, list]:
    texts, numbers = ["carrier", "origin", "dest"], ["distance_km", "hour", "weekday"]
    made = ["a", "b", "c"]

    def joined(names: list[str], output: str = "features") -> f.VectorAssembler:
        return f.VectorAssembler(inputCols=names, outputCol=output)

    scaled = [joined(numbers, "raw"), f.MinMaxScaler(inputCol="raw", outputCol="features")]
    indexer = f.StringIndexer(inputCols=texts, outputCols=made, handleInvalid="keep")
    encoder = f.TargetEncoder(inputCols=texts, outputCols=made, handleInvalid="keep")
    words = [
        f.Tokenizer(inputCol="text", outputCol="words"),
        f.HashingTF(inputCol="words", outputCol="counts"),
    ]
    statement = "SELECT *, log(distance_km) AS far, hour / 24 AS day FROM __THIS__"
    return {
        "imputer, linear": [f.Imputer(inputCols=numbers, outputCols=made), joined(made), LinearRegression()],
        "buckets, logistic": [
            f.QuantileDiscretizer(inputCols=numbers, outputCols=made, numBuckets=5),
            joined(made),
            c.LogisticRegression(),
        ],
        "target encoder, boosting": [encoder, joined(made + numbers), c.GBTClassifier(maxIter=100)],
        "indexer, forest, labels": [
            indexer,
            joined(made + numbers),
            c.RandomForestClassifier(numTrees=100, maxDepth=10, maxBins=400),
            f.IndexToString(inputCol="prediction", outputCol="verdict", labels=["on time", "late"]),
        ],
        "scaler, k-means": [*scaled, KMeans(k=10)],
        "scaler, perceptron": [*scaled, c.MultilayerPerceptronClassifier(layers=[3, 32, 2], tol=1e-3)],
        "formula, logistic": [
            f.RFormula(formula="label ~ . - text", handleInvalid="keep"),
            c.LogisticRegression(),
        ],
        "hashed text, logistic": [
            *words,
            f.IDF(inputCol="counts", outputCol="features"),
            c.LogisticRegression(),
        ],
        "SQL, logistic": [
            f.SQLTransformer(statement=statement),
            joined(["far", "day"]),
            c.LogisticRegression(),
        ],
    }


def main() -> None:
    header("µs")
    table = flight_table()
    train, test = (
        frame.assign(
            text="A flight of " + frame["carrier"] + " from " + frame["origin"] + " to " + frame["dest"]
        )
        for frame in (table.train[:20_000], table.test[:5_000])
    )
    models = {name: Pipeline(stages=stages).fit(train) for name, stages in _recipes().items()}
    models["one-hot, forest"] = our_pipeline(table, c.RandomForestClassifier(numTrees=100, maxDepth=10))
    rows, single = test.drop(columns="label").to_dict("records"), pa.Table.from_pandas(test[:1])
    for name, model in models.items():
        scorer = firesteel.load(model)
        scorer.score(rows[:3])
        times = {
            "score": latencies(scorer.score, rows, 1),
            "transform": latencies(model.transform, [single] * 50, 1),
        }
        report(name, times, 1e6, {})
