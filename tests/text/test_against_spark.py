"""The text stages give what MLlib gives, on seeded documents and on odd values."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from tests.compare import MLLIB, OURS, assert_same_frame

WORDS = [
    "",
    "a",
    "The",
    "the",
    "of",
    "café",
    "متأخر",
    "🙂",
    "\uff21",
    "null",
    "twelve_bytes",
    "x" * 16,
    "y" * 37,
]
WORDS += ["abcdefghijk"[:length] for length in range(2, 12)]


@pytest.fixture(scope="module")
def frames(spark, session):
    draw = random.Random(1)
    documents = [draw.choices(WORDS, range(len(WORDS), 0, -1), k=draw.randrange(30)) for _ in range(200)]
    rows = [(" ".join(words), words, [*words, None][::-1]) for words in [[], *documents]]
    schema = "text string, words array<string>, gappy array<string>"
    return session.createDataFrame(rows, schema), spark.createDataFrame(rows, schema).coalesce(1).cache()


def same(frames, make):
    ours, theirs = (
        ml.Pipeline(stages=make(ml)).fit(frame).transform(frame) for ml, frame in zip((OURS, MLLIB), frames)
    )
    assert_same_frame(ours, theirs)


def test_stages_that_learn_nothing(frames):
    def make(ml):
        return [
            ml.Tokenizer(inputCol="text", outputCol="a"),
            ml.RegexTokenizer(inputCol="text", outputCol="b", minTokenLength=2),
            ml.StopWordsRemover(inputCols=["words", "gappy"], outputCols=["c", "d"]),
            ml.StopWordsRemover(inputCol="gappy", outputCol="e", caseSensitive=True, stopWords=WORDS[::2]),
            ml.StopWordsRemover(inputCol="words", outputCol="f", stopWords=[]),
            *(ml.NGram(inputCol="gappy", outputCol=f"n{n}", n=n) for n in (1, 2, 5, 100)),
            *(ml.HashingTF(inputCol="gappy", outputCol=f"h{n}", numFeatures=n) for n in (1, 7, 2048, 10**6)),
            ml.HashingTF(inputCol="n2", outputCol="g", binary=True),
        ]

    same(frames, make)


@pytest.mark.parametrize("width", [16, 1000])
def test_idf(frames, width):
    def make(ml):
        return [
            ml.HashingTF(inputCol="words", outputCol="counts", numFeatures=width),
            ml.IDF(inputCol="counts", outputCol="out", minDocFreq=60),
        ]

    same(frames, make)


def test_idf_counts_only_what_is_above_zero(spark, session):
    def fitted(ml, engine):
        rows = [
            ml.Vectors.dense(1, -1, 0, float("nan")),
            ml.Vectors.sparse(4, [0, 2], [2, 0]),
            ml.Vectors.dense(1, 3, 1, 0),
        ]
        frame = engine.createDataFrame([(row,) for row in rows], ["v"])
        model = ml.IDF(inputCol="v", outputCol="out", minDocFreq=1).fit(frame)
        return model, model.transform(frame)

    (ours, found), (theirs, expected) = fitted(OURS, session), fitted(MLLIB, spark)
    assert (ours.docFreq, ours.numDocs) == (theirs.docFreq, theirs.numDocs)
    assert repr(ours).replace(ours.uid, "") == repr(theirs).replace(theirs.uid, "")
    assert_same_frame(found, expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"minDF": 60, "maxDF": 0.6, "minTF": 2},
        {"vocabSize": 5, "minTF": 0.1, "binary": True},
        {"minDF": 1000},
    ],
)
def test_count_vectorizer(frames, settings):
    """Spark 3 orders ties by chance, so the vocabularies are compared by their words' counts."""
    ours, theirs = (
        ml.CountVectorizer(inputCol="words", outputCol="out", **settings).fit(frame)
        for ml, frame in zip((OURS, MLLIB), frames)
    )
    uses = Counter(word for row in frames[0].collect() for word in row.words)
    assert ours.vocabulary == sorted(theirs.vocabulary, key=lambda w: (-uses[w], w.encode("utf-16-be")))
    assert repr(ours).replace(ours.uid, "") == repr(theirs).replace(theirs.uid, "")
    if ours.vocabulary:
        given = MLLIB.CountVectorizerModel.from_vocabulary(
            ours.vocabulary, "words", "out", ours.getMinTF(), ours.getBinary()
        )
        assert_same_frame(ours.transform(frames[0]), given.transform(frames[1]))


def test_a_vocabulary_of_spark_3_that_holds_null(spark, session, tmp_path):
    rows, schema = [([None, None, None, "", "", "a"],), ([],)], "words array<string>"
    theirs = MLLIB.CountVectorizer(inputCol="words", outputCol="out").fit(spark.createDataFrame(rows, schema))
    theirs.save(str(tmp_path / "model"))
    ours = OURS.CountVectorizerModel.load(tmp_path / "model")
    assert ours.vocabulary == theirs.vocabulary == [None, "", "a"]
    assert_same_frame(
        *(m.transform(e.createDataFrame(rows, schema)) for m, e in ((ours, session), (theirs, spark)))
    )


ODD = {
    "boolean": [True, False, None, True],
    "tinyint": [-128, 0, None, 5],
    "smallint": [-1, 300, None, 0],
    "int": [-(2**31), 1, None, 77],
    "bigint": [-1, 2**40 + 1, None, 77],
    "float": [0.1, -0.0, None, 123456789.0],
    "double": [1e7, float("nan"), None, -0.0],
    "string": ["", "é🙂", None, "a longer text, of several words"],
}


def test_terms_that_are_not_text(spark, session):
    schema, rows = ", ".join(f"_{kind} array<{kind}>" for kind in ODD), [tuple(ODD.values())]
    frames = [engine.createDataFrame(rows, schema) for engine in (session, spark)]
    ours, theirs = (
        [ml.HashingTF(inputCol=f"_{kind}", outputCol="out").transform(frame).first().out for kind in ODD]
        for ml, frame in zip((OURS, MLLIB), frames)
    )
    assert list(map(str, ours)) == list(map(str, theirs))


@pytest.mark.parametrize("width", [1000, 2**31 - 1])
def test_index_of(spark, width):
    ours, theirs = (ml.HashingTF(numFeatures=width) for ml in (OURS, MLLIB))
    terms = [*WORDS, None, True, 0, -5, 2**31 - 1, 2**31, -(2**31), -(2**63), 0.5, float("nan")]
    assert list(map(ours.indexOf, terms)) == list(map(theirs.indexOf, terms))


def test_feature_hasher(spark, session):
    values = ODD | {"decimal(20,10)": [Decimal("1.5"), Decimal("1e-8"), None, Decimal(0)]}
    names = [f"é{place}" for place in range(len(values))]
    schema = ", ".join(f"`{name}` {kind}" for name, kind in zip(names, values))

    def make(ml):
        return [
            ml.FeatureHasher(inputCols=names, outputCol="a"),
            ml.FeatureHasher(inputCols=names, outputCol="b", categoricalCols=names),
            ml.FeatureHasher(inputCols=names, outputCol="c", categoricalCols=names[5:7], numFeatures=3),
        ]

    same([engine.createDataFrame(list(zip(*values.values())), schema) for engine in (session, spark)], make)
