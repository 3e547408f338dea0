"""Word2Vec: its arithmetic, what it learns, and how it compares with Spark's."""

import heapq
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.word2vec import training
from firesteel.algorithms.word2vec.corpus import Sentences
from firesteel.algorithms.word2vec.descent import descend, new_weights
from firesteel.algorithms.word2vec.tree import Paths
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.ml.feature import Word2Vec, Word2VecModel
from firesteel.store.folder import Folder
from tests.compare import MLLIB, assert_same_frame, column

TOPICS = 20
SETTINGS = {"inputCol": "words", "outputCol": "out", "vectorSize": 20, "windowSize": 3, "minCount": 2}


def corpus(rows):
    """Word n belongs to topic n % TOPICS, as do half of a sentence's words."""
    random = np.random.default_rng(0)
    on_topic = random.integers(20, size=(rows, 10)) * TOPICS + random.integers(TOPICS, size=(rows, 1))
    words = np.where(random.random((rows, 10)) < 0.5, on_topic, random.integers(20 * TOPICS, size=(rows, 10)))
    return pa.table({"words": words.astype(str).tolist()})


def vectors_of(model):
    words, vectors = zip(*sorted(model.getVectors().collect()))
    return words, np.array([each.toArray() for each in vectors])


def on_topic(model):
    """The share of each word's five nearest that have its topic."""
    words, vectors = vectors_of(model)
    topics, units = np.array(words, int) % TOPICS, vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.mean(topics[np.argsort(units @ units.T)[:, -6:-1]] == topics[:, None])


def path(paths, word):
    return paths.steps[paths.starts[word] :][: paths.lengths[word]].tolist()


@given(st.lists(st.integers(1, 50), min_size=1, max_size=40))
def test_the_paths_are_an_optimal_prefix_code(counts):
    paths = Paths.of(np.array(counts := sorted(counts, reverse=True)))
    heap, cost = sorted(counts), 0
    while len(heap) > 1:
        cost += (joined := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, joined)
    assert paths.lengths @ counts == cost
    codes = sorted("".join(str(step % 2) for step in path(paths, word)[::-1]) for word in range(len(counts)))
    assert not any(later.startswith(code) for code, later in pairwise(codes))


@given(st.lists(st.lists(st.integers(0, 5), max_size=9), max_size=6), st.integers(1, 4), st.integers(0, 20))
def test_sentences_lose_unknown_words_and_are_cut(lists, longest, edge):
    whole = Sentences(
        np.array([word for each in lists for word in each], np.int32), np.cumsum([0, *map(len, lists)])
    )
    cut = whole.known(4).cut(longest)
    again = Sentences.joined([cut.between(-3, edge), cut.between(edge, 99)])
    known = [[word for word in each if word < 4] for each in lists]
    expected = [each[at : at + longest] for each in known for at in range(0, len(each), longest)]
    assert [again.words[a:b].tolist() for a, b in zip(again.starts, again.starts[1:])] == expected


@pytest.mark.parametrize("size", [1, 16, 37])
def test_the_kernel_takes_the_steps_of_the_textbook(size):
    random, count, rate = np.random.default_rng(size), 40, 0.05
    paths, words = Paths.of(1000 // np.arange(1, count + 1)), random.integers(count, size=60, dtype=np.int32)
    weights = new_weights(2 * count, size)
    weights[:, :size] = random.normal(size=(2 * count, size)) / size**0.5
    expected = weights.astype(float)
    for sentence in (words[:25], words[25:]):
        for centre, word in enumerate(sentence):
            nodes, sides = np.divmod(path(paths, word), 2)
            for near in (sentence[at] for at in (centre - 1, centre + 1) if 0 <= at < len(sentence)):
                x, rows = expected[near].copy(), expected[count + nodes]
                gains = rate * (sides - 1 / (1 + np.exp(-rows @ x))) * (abs(rows @ x) < 6)
                expected[near] += gains @ rows
                expected[count + nodes] += np.outer(gains, x)
    descend(weights, paths, words, np.array([0, 25, 60]), np.full(2, rate, np.float32), 1, np.uint64(0))
    np.testing.assert_allclose(weights, expected, atol=2e-3)


@pytest.mark.parametrize("partitions", [1, 3])
def test_a_seed_gives_one_good_model_on_any_number_of_threads(partitions, monkeypatch):
    monkeypatch.setattr(training, "_ROUND_WORDS", 2000)
    table, found = corpus(18_000), []
    for threads, seed in (("1", 1), ("4", 1), ("4", 2)):
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        found.append(Word2Vec(**SETTINGS, numPartitions=partitions, seed=seed).fit(table))
    first, same, other = (model._vectors for model in found)
    assert (first == same).all() and (first != other).any()
    assert on_topic(found[0]) > 0.95


@pytest.mark.parametrize("partitions", [1, 2])
def test_it_learns_on_executors_as_well_as_mllib_does(partitions, spark, monkeypatch):
    monkeypatch.setattr(training, "_ROUND_WORDS", 5000)
    monkeypatch.setattr(training, "_FEW_ROUNDS", 2)
    monkeypatch.setattr(training, "_REMOTE", 1)
    frame = spark.createDataFrame([(each,) for each in corpus(2000)["words"].to_pylist()], ["words"])
    settings = SETTINGS | {"maxIter": 2, "numPartitions": partitions, "maxSentenceLength": 8, "seed": 3}
    spark.conf.set("spark.firesteel.collectLimit", "0")
    try:
        ours = Word2Vec(**settings).fit(frame)
    finally:
        spark.conf.unset("spark.firesteel.collectLimit")
    theirs = MLLIB.Word2Vec(**settings).fit(frame)
    assert on_topic(ours) > max(on_topic(theirs) - 0.05, 3 / TOPICS)
    assert (ours._vectors == Word2Vec(**settings).fit(corpus(2000))._vectors).all()


def test_sparks_model_gives_sparks_answers(spark, tmp_path):
    sentences = [
        *corpus(60)["words"].to_pylist(),
        [],
        ["unknown"],
        ["unknown", "7", None, "7"],
        ["", "", "7"],
    ]
    frame = spark.createDataFrame([(each,) for each in sentences], ["words"])
    (theirs := MLLIB.Word2Vec(**SETTINGS, stepSize=0.1).fit(frame)).save(str(tmp_path / "model"))
    ours = Word2VecModel.load(tmp_path / "model")
    assert repr(ours) == repr(theirs)
    assert_same_frame(ours.transform(frame), theirs.transform(frame))
    assert ours.getVectors().schema == theirs.getVectors().schema
    assert_same_frame(ours.getVectors().orderBy("word"), theirs.getVectors().orderBy("word"))
    assert ours.findSynonyms("7", 2).schema == theirs.findSynonyms("7", 2).schema
    assert_same_frame(ours.findSynonyms("", 4), theirs.findSynonyms("", 4), tolerance=1e-6)
    for target, count in (("7", 5), (MLLIB.Vectors.dense(np.arange(20.0)), 3), ("7", 1000)):
        expected = dict(theirs.findSynonyms(target, count).collect())
        assert dict(ours.findSynonymsArray(target, count)) == pytest.approx(expected, abs=1e-6)


@pytest.fixture(scope="module")
def tiny():
    return Word2Vec(**SETTINGS).fit(
        pa.table({"words": [["b", None, "🙂", "b", None, "rare"], [], ["🙂", "b"]]})
    )


def test_null_and_rare_words_get_no_vector_but_count_in_a_mean(tiny):
    words, vectors = vectors_of(tiny)
    assert words == ("b", "🙂")
    mean, empty = column(tiny.transform(pa.table({"words": [["b", None, "rare", "🙂"], []]})), "out")
    assert mean.toArray() == pytest.approx(vectors.sum(axis=0) / 4) and not len(empty.indices)
    assert [word for word, _ in tiny.findSynonymsArray("b", 9)] == ["🙂"]
    assert tiny.findSynonymsArray(vectors[0], 1) == [("b", pytest.approx(1))]
    assert tiny.findSynonymsArray(np.zeros(20), 1) == [("b", 0)]


@pytest.mark.parametrize("changes", [{}, {"maxIter": 0}, {"numPartitions": 9}, {"windowSize": 2**31 - 1}])
@pytest.mark.parametrize("words", [["a", "a"], ["a", "b", "a", "b"]])
def test_hardly_anything_to_learn(words, changes):
    model = Word2Vec(**SETTINGS | changes).fit(pa.table({"words": [words]}))
    assert len(model.findSynonymsArray("a", 3)) == len(set(words)) - 1


def test_refusals(tiny):
    for attempt, message in (
        (lambda: tiny.findSynonyms("rare", 1), "Word2VecModel: 'rare' is not in the vocabulary"),
        (lambda: tiny.findSynonyms("b", 0), "num is 0"),
        (lambda: tiny.findSynonyms([1.0], 1), "Give 20 finite numbers"),
        (lambda: tiny.transform(pa.table({"words": [["b"], None]})), "'words' holds null"),
        (lambda: Word2Vec(**SETTINGS).fit(pa.table({"words": [["a"], []]})), "no word occurs 2 or more"),
        (lambda: Word2Vec(inputCol="words", vectorSize=2**31 - 1).fit(corpus(300)), "would take .* GB"),
        (lambda: Word2Vec(**SETTINGS, stepSize=np.inf).fit(corpus(300)), "overflowed"),
    ):
        with pytest.raises(IllegalArgumentException, match=message):
            attempt()


@pytest.mark.parametrize(
    ("words", "vectors"),
    [
        ([], []),
        ([None], [[1]]),
        (["a", "a"], [[1], [2]]),
        (["a", "b"], [[1], [2, 3]]),
        (["a"], [None]),
        (["a"], [[None]]),
    ],
)
def test_a_damaged_model(words, vectors, tiny, tmp_path):
    tiny.save(tmp_path)
    table = {"word": pa.array(words, pa.string()), "vector": pa.array(vectors, pa.list_(pa.float32()))}
    Folder(tmp_path).write_table(pa.table(table))
    with pytest.raises(StorageError, match="damaged"):
        Word2VecModel.load(tmp_path)
