"""The one table that every law uses, as each kind of frame."""

from functools import cache
from itertools import pairwise

import numpy as np

from tests.compare import MLLIB, OURS

NAMES = ["shop", "x", "gappy", "kind", "features", "label", "amount", "weight", "fold"]
NAMES += ["text", "words", "counts", "wanted", "ranked", "user", "item", "visits", "basket"]
WORDS = ["the", "Flight", "was", "late", "café", "متأخر", "🙂", "gate"]


def rows(ml=OURS):
    random, found = np.random.default_rng(7), []
    for index in range(120):
        x, y, noise = random.normal(size=3).tolist()
        shop, kind = int(random.choice(4, p=[0.4, 0.3, 0.2, 0.1])), int(np.digitize(y + noise, [-0.5, 0.5]))
        rare = float(random.random() < 0.3)
        features = ml.Vectors.dense(x, y, rare) if rare else ml.Vectors.sparse(3, [0, 1], [x, y])
        gappy, label = None if index % 7 == 3 else 3 * noise, float(x + shop % 2 + noise > 0.5)
        amount, weight = 2 * x - y + rare + noise, 0.5 + random.random()
        found.append((f"shop {shop}", x, gappy, float(kind), features, label, amount, weight, index % 2))
    shoppers = np.random.default_rng(8)
    return [(*row, *_documents(ml, random), *_shopping(shoppers)) for row in found]


def _documents(ml, random):
    """A text, its words, how often it has the first five words, and two lists of ids."""
    picks = [int(random.integers(5)), *random.integers(len(WORDS), size=random.integers(6)).tolist()]
    words, counts = [WORDS[pick] for pick in picks], {pick: picks.count(pick) for pick in picks if pick < 5}
    wanted, ranked = (random.permutation(6)[: random.integers(1, 5)].astype(float).tolist() for _ in "ab")
    return " ".join(words), words, ml.Vectors.sparse(5, counts), wanted, ranked


def _shopping(random):
    """A user, an item, a sequence of sets of words, and one set of words."""

    def basket(most):
        return [WORDS[pick] for pick in random.permutation(len(WORDS))[: random.integers(1, most + 1)]]

    visits = [basket(3) for _ in range(random.integers(1, 5))]
    return 10 * int(random.integers(8)) - 20, int(random.integers(6)) ** 2, visits, basket(5)


@cache
def embedded():
    from firesteel.sql import SparkSession

    return SparkSession.builder.getOrCreate().createDataFrame(rows(), NAMES)


def on_spark(spark, cuts):
    """A Spark frame with one partition between each cut and the next."""
    data = rows(MLLIB)
    parts = [data[start:end] for start, end in pairwise(cuts)]
    schema = spark.createDataFrame(data, NAMES).schema
    partitioned = spark.sparkContext.parallelize(parts, len(parts)).flatMap(iter)
    return spark.createDataFrame(partitioned, schema).localCheckpoint()
