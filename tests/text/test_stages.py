"""What needs no Spark: properties, large and oddly stored input, slot names and refusals."""

import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import murmurhash3_32

from firesteel.algorithms.text import splitting
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.ml import Pipeline
from firesteel.ml.feature import (
    IDF,
    CountVectorizer,
    CountVectorizerModel,
    FeatureHasher,
    HashingTF,
    IDFModel,
    NGram,
    RegexTokenizer,
    StopWordsRemover,
    StringIndexer,
    Tokenizer,
)
from firesteel.store.folder import Folder
from tests.compare import column

IO = {"inputCol": "in", "outputCol": "out"}
WORDS = pa.list_(pa.string())
DOCUMENTS = st.lists(st.lists(st.text("ab\0é🙂\uff21", max_size=20), max_size=8), min_size=1, max_size=6)


def output(stage, values, kind=None):
    table = pa.table({"in": values if isinstance(values, pa.Array) else pa.array(values, kind)})
    return column((stage.fit(table) if hasattr(stage, "fit") else stage).transform(table), "out")


def entries(vectors):
    return [list(zip(vector.indices.tolist(), vector.values.tolist())) for vector in vectors]


def hashed(words, width):
    return sorted(Counter(murmurhash3_32(word, 42) % width for word in words).items())


@given(DOCUMENTS, st.integers(1, 2**31 - 1))
def test_hashed_counts_are_those_of_murmur3(documents, width):
    found = output(HashingTF(**IO, numFeatures=width), documents, WORDS)
    assert entries(found) == [hashed(words, width) for words in documents]


@given(DOCUMENTS, st.integers(1, 4))
def test_ngrams_are_joined_neighbours(documents, n):
    expected = [[" ".join(words[i : i + n]) for i in range(len(words) - n + 1)] for words in documents]
    assert output(NGram(**IO, n=n), documents, WORDS) == expected


@given(DOCUMENTS, st.integers(1, 9))
def test_a_vocabulary_is_the_commonest_words(documents, size):
    uses = Counter(word for words in documents for word in words)
    model = CountVectorizer(**IO, vocabSize=size).fit(pa.table({"in": pa.array(documents, WORDS)}))
    assert model.vocabulary == sorted(uses, key=lambda word: (-uses[word], word.encode("utf-16-be")))[:size]
    found = [vector.toArray().tolist() for vector in output(model, documents, WORDS)]
    assert found == [[words.count(word) for word in model.vocabulary] for words in documents]


@given(
    st.lists(st.text("aZ É,\t1ع漢🙂", max_size=30), min_size=1),
    st.sampled_from([r"\s", ",", "[^a-zé]", "[ع漢]"]),
)
def test_the_quick_ways_to_split_agree_with_pythons(texts, gap):
    expected = [[word for word in re.split(gap, text.lower()) if word] for text in texts]
    for pattern in (gap, f"{gap}+", f"({gap})"):
        assert output(RegexTokenizer(**IO, pattern=pattern), texts) == expected


def test_many_blocks_and_a_very_long_document():
    random = np.random.default_rng(0)
    words = [f"a_rather_long_word_{n}" if n % 2 else f"w{n}" for n in random.zipf(1.1, 150_000) % 10**6]
    documents = [words[:50_000], *(words[n : n + 5] for n in range(50_000, 150_000, 5))]
    uses, holders = Counter(words), Counter(word for each in documents for word in set(each))
    model = CountVectorizer(**IO, vocabSize=3000, maxDF=0.01).fit(pa.table({"in": documents}))
    rare = [word for word in uses if holders[word] <= 0.01 * len(documents)]
    assert model.vocabulary == sorted(rare, key=lambda word: (-uses[word], word))[:3000]
    assert entries(output(HashingTF(**IO), documents)) == [hashed(each, 2**18) for each in documents]


def test_feature_hasher_adds_up_many_columns_and_rows():
    numbers, names = np.random.default_rng(0).normal(size=(40, 600)), [f"x{n}" for n in range(40)]
    expected = np.zeros((13, 600))
    np.add.at(expected, [murmurhash3_32(name, 42) % 13 for name in names], numbers)
    found = FeatureHasher(inputCols=names, outputCol="out", numFeatures=13).transform(
        pa.table(list(numbers), names)
    )
    np.testing.assert_array_equal([vector.toArray() for vector in column(found, "out")], expected.T)


def test_feature_hasher_reads_an_index_as_a_double_and_a_category_as_text():
    hasher = FeatureHasher(inputCols=["in", "index"], outputCol="out", categoricalCols=["index"])
    stage = Pipeline(stages=[StringIndexer(inputCol="in", outputCol="index", handleInvalid="keep"), hasher])
    found = output(stage, pa.array(["a", None]).dictionary_encode())
    assert entries(found) == [hashed(["in=a", "index=0.0"], 2**18), hashed(["index=1.0"], 2**18)]


def test_a_pattern_that_needs_a_deep_stack():
    assert output(RegexTokenizer(**IO, pattern="(ab|b)+", gaps=False), ["b", "ab" * 9000]) == [
        ["b"],
        ["ab" * 9000],
    ]


@pytest.mark.parametrize(
    "kind",
    [
        pa.large_list(pa.large_string()),
        pa.list_(pa.string(), 2),
        pa.list_(pa.dictionary(pa.int32(), pa.string())),
    ],
    ids=str,
)
def test_every_way_to_store_words(kind):
    lists = pa.array([["x", "y"], ["The", "cat"], ["cat", None]], kind)[1:]
    assert output(StopWordsRemover(**IO), lists) == [["cat"], ["cat", None]]
    assert output(NGram(**IO), lists) == [["The cat"], ["cat null"]]
    assert entries(output(CountVectorizer(**IO), lists)) == [[(0, 1), (1, 1)], [(0, 1)]]
    assert entries(output(HashingTF(**IO), lists))[0] == hashed(["The", "cat"], 2**18)


@pytest.mark.parametrize("stage", [StopWordsRemover, NGram, HashingTF, CountVectorizer])
def test_only_empty_lists(stage):
    frame, stage = pd.DataFrame({"in": [[], []]}), stage(**IO)
    for value in (stage.fit(frame) if hasattr(stage, "fit") else stage).transform(frame)["out"]:
        assert len(getattr(value, "indices", value)) == 0


def test_an_emoji_is_never_cut_in_two():
    assert output(RegexTokenizer(**IO, pattern=""), ["a🙂b"]) == [["a", "🙂", "b"]]


@pytest.mark.parametrize("pattern", [r"\s", r"\p{L}", r"\b", "(?<=.)", r"(.)\1"])
def test_bytes_that_are_not_utf8_stay_in_their_rows(pattern):
    damaged = pa.array([b"\xf0", b"\x80\xff \xe2\x82", b"\xff" * 99, b"A"]).view(pa.string())
    stage = RegexTokenizer(**IO, pattern=pattern, minTokenLength=0)
    assert stage.transform(pa.table({"in": damaged}))["out"][3].as_py() == output(stage, ["A"])[0]


def test_slots_have_readable_names():
    table = pa.table({"words": [["late", "gate", "late"]]})
    for first, label in ((CountVectorizer(), "words=gate"), (HashingTF(), "words[1]")):
        stages = [first.setParams(inputCol="words", outputCol="in"), IDF(**IO)]
        schema = schema_from_arrow(Pipeline(stages=stages).fit(table).transform(table).schema)
        assert schema["in"].slots.label(1) == schema["out"].slots.label(1) == label


@pytest.mark.parametrize(
    "stage", [Tokenizer, RegexTokenizer, StopWordsRemover, NGram, HashingTF, CountVectorizer]
)
def test_a_null_row_is_refused(stage):
    with pytest.raises(IllegalArgumentException, match=f"{stage.__name__}: column 'in' holds null. Drop"):
        output(stage(**IO), ["a" if "Tokenizer" in stage.__name__ else ["a"], None])


@pytest.mark.parametrize(
    ("pattern", "fault"),
    [
        (r"\X", r"\X, which Firesteel does not support"),
        (r"\Ga", r"\G, which"),
        ("(?c)a", "the flag c"),
        (r"(?i)(a)\1", "a back reference under the flag i"),
        ("(?<=a+)b", "look-behind of unbounded length"),
        (r"\p{Klingon}", r"the property \p{Klingon}"),
        ("(?P<name>a)", "begins (?P"),
        ("((ab){999}){999}", "repeated too often"),
        ("(" * 99, "more than 50 deep"),
        ("[a&&]", "&& with nothing"),
        ("[a&&[b]&c]", "an & that Java reads oddly"),
        ("[a", "[ that is not closed"),
        ("(a", "( that is not closed"),
        ("a)", ") that closes nothing"),
        ("*", "repeats nothing"),
        ("a{3,2}", "impossible count"),
        ("[b-a]", "runs backwards"),
        (r"\y", r"the escape \y"),
        (r"\k<a>", "no earlier group"),
        pytest.param("[" * 3000 + "a" + "]" * 3000, "more than 50 deep", id="deep classes"),
    ],
)
def test_a_pattern_is_refused_by_name(pattern, fault):
    with pytest.raises(IllegalArgumentException, match=f"RegexTokenizer: the pattern .*{re.escape(fault)}"):
        output(RegexTokenizer(**IO, pattern=pattern), [], pa.string())


def test_endless_backtracking_is_stopped(monkeypatch):
    monkeypatch.setattr(splitting, "_FUEL", 10_000)
    with pytest.raises(IllegalArgumentException, match="column 'in' holds 'aaaa.*backtracks too much"):
        output(RegexTokenizer(**IO, pattern="(a+)+b"), ["a", "a" * 60])


@pytest.mark.parametrize(
    ("pattern", "rest"), [("a++b", "a"), ("(?=a++)", "a"), (r"\b", "\u0301"), (r"\B", "\u0301")]
)
def test_endless_rereading_is_stopped(monkeypatch, pattern, rest):
    monkeypatch.setattr(splitting, "_FUEL", 10_000)
    with pytest.raises(IllegalArgumentException, match="column 'in' holds 'a.*backtracks too much"):
        output(RegexTokenizer(**IO, pattern=pattern), ["a" + rest * 2000])


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: output(CountVectorizer(**IO, minDF=3, maxDF=2), [["a"]]), "maxDF=2 allows fewer"),
        (lambda: output(CountVectorizer(**IO, minDF=3, maxDF=0.5), [["a"]]), "maxDF=0.5 allows fewer"),
        (lambda: CountVectorizerModel.from_vocabulary(["a", "b", "a"], "in"), "has 'a' twice"),
        (lambda: StopWordsRemover.loadDefaultStopWords("English"), "Did you mean 'english'"),
        (lambda: StopWordsRemover(locale="tr-TR"), "locale is 'tr-TR'"),
        (lambda: HashingTF(numFeatures=2**31), "numFeatures is 2147483648"),
        (lambda: HashingTF().indexOf(["a"]), r"cannot hash \['a'\]"),
        (lambda: output(HashingTF(**IO), ["a b"]), "such as 'a b'.*Tokenizer"),
        (lambda: output(HashingTF(**IO), [[b"a"]]), "a list of texts"),
        (lambda: output(FeatureHasher(inputCols=[], outputCol="out"), ["a"]), "inputCols is empty"),
    ],
)
def test_refusals(work, message):
    with pytest.raises(IllegalArgumentException, match=message):
        work()


def test_weights_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "2GB")
    stages = [HashingTF(inputCol="in", outputCol="wide", numFeatures=2**30), IDF(inputCol="wide")]
    with pytest.raises(IllegalArgumentException, match="IDF: the weights .* need 32.0 GB"):
        output(Pipeline(stages=stages), [["a"]])


def test_a_hasher_from_spark_2_is_refused_since_its_slots_differ(tmp_path):
    HashingTF(**IO).save(tmp_path)
    file = tmp_path / "metadata" / "part-00000"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"sparkVersion": "2.4.8"}))
    with pytest.raises(StorageError, match="saved by Spark '2.4.8'"):
        HashingTF.load(tmp_path)


@pytest.mark.parametrize("words", [["a", "a"], [1], "a"])
def test_a_damaged_vocabulary(tmp_path, words):
    CountVectorizerModel.from_vocabulary(["a"], "in").save(tmp_path)
    Folder(tmp_path).write_table(pa.table({"vocabulary": [words]}))
    with pytest.raises(StorageError, match="cannot load"):
        CountVectorizerModel.load(tmp_path)


def test_damaged_weights(tmp_path):
    table = HashingTF(inputCol="words", outputCol="in", numFeatures=4).transform(pa.table({"words": [["a"]]}))
    IDF(**IO).fit(table).save(tmp_path)
    folder = Folder(tmp_path)
    folder.write_table(folder.read_table().set_column(1, "docFreq", [[[1]]]))
    with pytest.raises(StorageError, match="differ in size"):
        IDFModel.load(tmp_path)


def test_runs_of_words_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setenv("FIRESTEEL_MEMORY", "1GB")
    with pytest.raises(IllegalArgumentException, match="NGram: 20,001 runs of 20,000 words need 3.4 GB"):
        output(NGram(**IO, n=20_000), [["abcdefgh"] * 40_000])
