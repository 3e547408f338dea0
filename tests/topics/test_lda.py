"""LDA against its mathematics and scikit-learn, and on bad input."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import digamma

from firesteel.core.errors import IllegalArgumentException, NotAvailable, StorageError
from firesteel.ml import Pipeline
from firesteel.ml.clustering import LDA, DistributedLDAModel, LDAModel, LocalLDAModel
from firesteel.ml.feature import HashingTF, Tokenizer, VectorAssembler
from tests.topics.corpora import planted, shares_of, table

QUICK = {"learningOffset": 1.0, "subsamplingRate": 0.5, "maxIter": 40}
EM = {"optimizer": "EM", "docConcentration": [1.2]}
COUNTS, SHARES = planted(0)

each_optimiser = pytest.mark.parametrize("settings", [QUICK, EM], ids=["online", "em"])


@each_optimiser
def test_it_finds_planted_topics(settings):
    model = LDA(k=3, **settings).fit(table(COUNTS))
    tops = [sorted(row.termIndices) for row in model.describeTopics().collect()]
    assert sorted(tops) == np.arange(30).reshape(3, 10).tolist()
    found = shares_of(model, table(COUNTS))[:, np.argsort([top[0] for top in tops])]
    assert np.abs(found - SHARES).mean() < 0.08


def test_the_learned_prior_nears_the_true_one():
    rows = table(planted(1, rows=1000, length=60)[0])
    model = LDA(k=3, docConcentration=[0.8], **QUICK).fit(rows)
    assert model.estimatedDocConcentration().toArray() == pytest.approx([0.2] * 3, abs=0.06)
    fixed = LDA(k=3, docConcentration=[0.8], optimizeDocConcentration=False, **QUICK).fit(rows)
    assert list(fixed.estimatedDocConcentration()) == [0.8] * 3


@pytest.mark.parametrize(("k", "share"), [(2, 1.0), (9, 0.3), (17, 0.5)])
def test_an_online_step_has_the_stated_length(k, share):
    """Whatever the batch, a step's target holds the corpus's words and the prior. Some terms are unused."""
    rows = table(np.pad(COUNTS, [(0, 0), (3, 4)]))
    lda = LDA(k=k, subsamplingRate=share, learningOffset=3.0, learningDecay=0.7, topicConcentration=0.4)
    before, after = (lda.setMaxIter(n).fit(rows).topicsMatrix().toArray() for n in (1, 2))
    target = before + (after - before) / 5**-0.7
    assert target.sum() == pytest.approx(COUNTS.sum() + 0.4 * 37 * k, rel=1e-9)
    assert target[:3] == pytest.approx(0.4)


def test_the_bound_and_the_shares_agree_with_scikit_learn():
    from sklearn.decomposition import LatentDirichletAllocation

    ours = LDA(k=3, optimizeDocConcentration=False, **QUICK).fit(rows := table(COUNTS))
    theirs = LatentDirichletAllocation(3, max_iter=1, mean_change_tol=1e-8).fit(COUNTS)
    theirs.components_ = topics = ours.topicsMatrix().toArray().T
    theirs.exp_dirichlet_component_ = np.exp(digamma(topics) - digamma(topics.sum(axis=1, keepdims=True)))
    np.testing.assert_allclose(shares_of(ours, rows), theirs.transform(COUNTS), atol=2e-3)
    assert ours.logLikelihood(rows) == pytest.approx(theirs.score(COUNTS), rel=1e-6)
    assert ours.logPerplexity(rows) == pytest.approx(np.log(theirs.perplexity(COUNTS)), rel=1e-6)


def test_em_keeps_every_word_and_raises_its_objective():
    models = [LDA(k=4, maxIter=n, **EM).fit(table(COUNTS)) for n in (0, 1, 2, 5, 10)]
    assert (np.diff([each.trainingLogLikelihood() + each.logPrior() for each in models]) > 0).all()
    for model in models:
        np.testing.assert_allclose(model.topicsMatrix().toArray().sum(axis=1), COUNTS.sum(axis=0))


@given(
    st.integers(0, 999),
    st.integers(2, 20),
    st.sampled_from(["online", "em"]),
    st.sampled_from([0.01, 1, 1e9]),
)
def test_any_counts_give_shares_and_a_finite_bound(seed, k, optimizer, scale):
    random = np.random.default_rng(seed)
    counts = random.poisson(0.4, random.integers(1, 25, 2)) * float(scale)
    counts[0, 0] = scale
    model = LDA(k=k, optimizer=optimizer, maxIter=3, subsamplingRate=0.5, seed=seed).fit(table(counts))
    shares = shares_of(model, table(counts))
    np.testing.assert_allclose(shares.sum(axis=1), counts.any(axis=1))
    assert shares.min() >= 0 and np.isfinite(model.logPerplexity(table(counts + 1)))


@each_optimiser
def test_the_seed_alone_decides_the_model(settings, monkeypatch):
    rows, found = table(planted(2, rows=20_000, terms=12, length=5)[0]), []
    for threads, seed in [("1", 3), ("3", 3), ("3", 4)]:
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        found.append(LDA(k=3, seed=seed, **settings).setMaxIter(2).fit(rows).topicsMatrix())
    assert found[0] == found[1] != found[2]


def test_arrays_serve_as_vectors():
    lists = pa.table({"features": COUNTS.astype(int).tolist()})
    assert LDA().fit(lists).topicsMatrix() == LDA().fit(table(COUNTS)).topicsMatrix()


def test_hashed_words_in_a_pipeline(session):
    frame = session.createDataFrame([("red green red",), ("one two two",)] * 20, ["text"])
    hashing = HashingTF(inputCol="words", outputCol="features", numFeatures=4096)
    stages = [Tokenizer(inputCol="text", outputCol="words"), hashing, LDA(k=2, **QUICK)]
    model = Pipeline(stages=stages).fit(frame)
    heaviest = {row.termIndices[0] for row in model.stages[-1].describeTopics(1).collect()}
    assert heaviest == {hashing.indexOf("red"), hashing.indexOf("two")}
    assert sorted(shares_of(model, frame)[:2].round().tolist()) == [[0, 1], [1, 0]]


def test_a_local_copy_keeps_the_topics_and_the_parameters(tmp_path):
    model = LDA(k=3, topicDistributionCol="mix", **EM).fit(table(COUNTS))
    local = model.toLocal()
    assert (model.isDistributed(), local.isDistributed(), model.getCheckpointFiles()) == (True, False, [])
    assert repr(local) == f"LocalLDAModel: uid={model.uid}, k=3, numFeatures=30"
    assert local.transform(table(COUNTS))["mix"] == model.transform(table(COUNTS))["mix"]
    local.save(tmp_path)
    assert type(LDAModel.load(tmp_path)) is LocalLDAModel


@pytest.mark.parametrize(
    ("settings", "counts", "message"),
    [
        ({}, [[1, -2]], "holds -2.0 in slot 1"),
        ({}, [[1e200, 1]], "holds 1e\\+200 in slot 0"),
        ({}, [[0, 0]], "only zeros"),
        ({"docConcentration": [1.0, 2.0]}, [[1]], "has 2 numbers"),
        ({"optimizer": "em", "docConcentration": [1.0]}, [[1]], "one number above 1"),
        ({"optimizer": "em", "k": 2, "docConcentration": [2.0, 3.0]}, [[1]], "one number above 1"),
        ({"optimizer": "em", "topicConcentration": 0.5}, [[1]], "topicConcentration is 0.5"),
        ({"topicDistributionCol": "features"}, [[1]], "already exists"),
        ({"k": 10**6}, [[1] * 10**5], "Lower k"),
    ],
)
def test_bad_input(settings, counts, message):
    with pytest.raises(IllegalArgumentException, match=f"^LDA: .*{message}"):
        LDA(**settings).fit(table(counts))


def test_an_infinite_count_is_named_by_its_column():
    assembler = VectorAssembler(inputCols=["cats", "dogs"], outputCol="features")
    with pytest.raises(IllegalArgumentException, match="inf in slot 1, which comes from 'dogs'"):
        Pipeline(stages=[assembler, LDA()]).fit(pa.table({"cats": [1.0], "dogs": [np.inf]}))


def test_bad_questions_to_a_model():
    model = LDA(k=2).fit(table(COUNTS))
    for ask in (model.transform, model.logLikelihood):
        with pytest.raises(IllegalArgumentException, match="size 2, where 30"):
            ask(table([[1, 2]]))
    with pytest.raises(IllegalArgumentException, match="only zeros"):
        model.logPerplexity(table(np.zeros((2, 30))))
    with pytest.raises(IllegalArgumentException, match="maxTermsPerTopic is 0"):
        model.describeTopics(0)
    flat = LDA(k=3, docConcentration=[0.0], topicConcentration=0.0, **QUICK).fit(table(COUNTS))
    np.testing.assert_allclose(shares_of(flat, table(COUNTS)).sum(axis=1), 1)
    with pytest.raises(NotAvailable, match="concentration of 0"):
        flat.logLikelihood(table(COUNTS))


@pytest.mark.parametrize(
    ("name", "column", "value"),
    [
        ("tokenCounts", "dstId", -31),
        ("tokenCounts", "dstId", 5),
        ("tokenCounts", "srcId", 10**6),
        ("tokenCounts", "tokenCounts", np.nan),
        ("topicCounts", "id", -(2**63)),
        ("topicCounts", "id", None),
    ],
)
def test_a_damaged_graph_is_refused(name, column, value, tmp_path):
    LDA(k=2, maxIter=1, **EM).fit(table(COUNTS)).save(tmp_path)
    (file,) = (tmp_path / "oldModel/data" / name).glob("part-*")
    stored = pq.read_table(file)
    changed = pa.array([value, *stored[column].to_pylist()[1:]], stored[column].type)
    pq.write_table(stored.set_column(stored.column_names.index(column), column, changed), file)
    with pytest.raises(StorageError, match="damaged"):
        DistributedLDAModel.load(tmp_path)


@pytest.mark.parametrize("change", [{"vocabSize": 5}, {"docConcentration": [2.0]}, {"topicConcentration": 1}])
def test_metadata_that_belies_the_graph_is_refused(change, tmp_path):
    LDA(k=2, maxIter=1, **EM).fit(table(COUNTS)).save(tmp_path)
    file = tmp_path / "oldModel/metadata/part-00000"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(StorageError, match="damaged"):
        DistributedLDAModel.load(tmp_path)
