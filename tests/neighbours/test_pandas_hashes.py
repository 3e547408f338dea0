"""Hashes stay in Arrow's memory in pandas, and still behave as lists of vectors."""

import pickle

import pandas as pd
import pytest

from firesteel.ml.feature import BucketedRandomProjectionLSH
from firesteel.ml.linalg import Vectors
from firesteel.sql import SparkSession


@pytest.fixture
def hashed():
    """The model, its pandas result, and the same hashes as `collect` gives them."""
    frame = pd.DataFrame({"v": [Vectors.dense(n, -n) for n in range(5)], "n": range(5)})
    model = BucketedRandomProjectionLSH(inputCol="v", outputCol="h", bucketLength=1, numHashTables=2).fit(
        frame
    )
    rows = model.transform(SparkSession.builder.getOrCreate().createDataFrame(frame)).collect()
    return model, model.transform(frame), [row.h for row in rows]


def test_rows_are_lists_of_vectors(hashed):
    _, out, lists = hashed
    assert out.h.dtype == "vectors" and "[" in repr(out)
    assert out.h.tolist() == out.h.to_numpy().tolist() == lists
    assert out.h[1] == out.iloc[1].h == out[["h"]].iloc[1].h == lists[1]
    assert out.h.map(lambda hashes: hashes[0]).tolist() == [hashes[0] for hashes in lists]
    assert out.explode("h").h.tolist() == [vector for hashes in lists for vector in hashes]
    assert pd.concat([out[3:], out[out.n < 1]]).h.tolist() == [*lists[3:], lists[0]]
    assert out.reindex([4, 9]).h.tolist() == [lists[4], None]
    out.h.array[0] = lists[4]
    assert out.h[0] == lists[4]


def test_hashes_survive_files_and_are_read_again(hashed, tmp_path):
    model, out, lists = hashed
    out = out.astype({"v": "vector"})
    out.to_parquet(tmp_path / "h.parquet")
    for again in (pd.read_parquet(tmp_path / "h.parquet"), pickle.loads(pickle.dumps(out))):
        assert again.h.tolist() == lists
        assert model.approxNearestNeighbors(again, Vectors.dense(2, -2), 1).h.tolist() == [lists[2]]
    assert [row.h for row in SparkSession.builder.getOrCreate().createDataFrame(out).collect()] == lists
