"""Power iteration clustering against matrix arithmetic and planted communities."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.algorithms.clustering.edges import Edges
from firesteel.algorithms.clustering.graph import graph_of
from firesteel.core.errors import ConvergenceWarning, IllegalArgumentException
from firesteel.engine.local import LocalDataset
from firesteel.ml.clustering import PowerIterationClustering
from tests.topics.corpora import communities, groups

IDS = {
    "small": lambda ids: ids,
    "gapped": lambda ids: 3 * ids + 1,
    "wide": lambda ids: (ids - 9) * (2**55 + 1),
}


@given(st.integers(0, 999), st.sampled_from(list(IDS)), st.booleans())
def test_neighbour_sums_are_a_product_with_the_symmetric_matrix(seed, kind, weighted):
    random = np.random.default_rng(seed)
    ends, weights = random.integers(20, size=(2, 60)), random.integers(3, size=60) / 2 if weighted else None
    np.add.at(matrix := np.zeros((20, 20)), tuple(ends), 1.0 if weights is None else weights)
    np.fill_diagonal(matrix, 0)
    cuts = np.array_split(np.arange(60), random.integers(1, 6))
    blocks = [Edges.of(*IDS[kind](ends.take(cut, 1)), weights[cut] if weighted else None) for cut in cuts]
    with graph_of(LocalDataset(lambda: blocks)) as graph:
        found = dict(zip(graph.ids, graph.neighbour_sums(np.cos(graph.ids % 101))))
    ids = IDS[kind](np.arange(20))
    assert [found.get(each, 0) for each in ids] == pytest.approx((matrix + matrix.T) @ np.cos(ids % 101))


@pytest.mark.parametrize("weighted", [False, True])
def test_the_sums_of_blocks_that_threads_share(weighted):
    random = np.random.default_rng(0)
    ends, weights = random.integers(70_000, size=(2, 300_000)), random.random(300_000) if weighted else None
    blocks = [Edges.of(*ends[:, cut], weights[cut] if weighted else None) for cut in np.s_[:999, 999:]]
    with graph_of(LocalDataset(lambda: blocks)) as graph:
        found = graph.neighbour_sums(np.cos(graph.ids))
    carried = np.cos(ends[::-1]) * (ends[0] != ends[1]) * (weights if weighted else 1)
    np.testing.assert_allclose(found, np.bincount(ends.ravel(), carried.ravel()), atol=1e-12)


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("mode", ["random", "degree"])
def test_it_finds_communities_that_only_the_weights_show(kind, mode):
    edges, expected = communities(0, IDS[kind])
    pic = PowerIterationClustering(k=3, initMode=mode, weightCol="weight")
    assert groups(pic.assignClusters(pa.table(edges)).to_pandas().to_numpy()) == expected


def test_the_order_of_the_edges_and_the_threads_change_nothing(monkeypatch):
    random = np.random.default_rng(0)
    edges, found = pa.table(dict(zip(["src", "dst"], random.integers(3000, size=(2, 20_000))))), []
    for threads, order in [("1", np.arange(20_000)), ("3", random.permutation(20_000))]:
        monkeypatch.setenv("FIRESTEEL_THREADS", threads)
        found.append(PowerIterationClustering(k=4, maxIter=5).assignClusters(edges.take(order)))
    assert found[0] == found[1]


def test_a_weightless_vertex_takes_no_cluster_and_a_loop_is_no_vertex():
    edges, expected = communities(1)
    extra = {"src": [0, 777], "dst": [500, 777], "weight": [0.0, 9.0]}
    whole = pa.concat_tables([pa.table(edges), pa.table(extra)])
    *rows, last = (
        PowerIterationClustering(k=3, weightCol="weight").assignClusters(whole).to_pandas().to_numpy()
    )
    assert groups(rows) == expected and last[0] == 500


def test_whole_doubles_serve_as_ids():
    edges, expected = communities(2)
    given = pa.table(edges | {"src": edges["src"].astype(float), "dst": edges["dst"].astype(np.uint8)})
    found = PowerIterationClustering(k=3, weightCol="weight").assignClusters(given)
    assert groups(found.to_pandas().to_numpy()) == expected


@pytest.mark.parametrize(("settings", "told"), [({"initMode": "degree"}, 1), ({"k": 9, "maxIter": 1}, 5)])
def test_too_few_clusters_are_reported(settings, told):
    ring = pa.table({"src": [0, 1, 2, 3, 4], "dst": [1, 2, 3, 4, 0]})
    with pytest.warns(ConvergenceWarning, match=f"only {told} of"):
        found = PowerIterationClustering(**settings).assignClusters(ring)
    assert set(found["cluster"].to_pylist()) == set(range(told))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weight": [1.0, -2.0]}, "'weight' holds -2.0"),
        ({"weight": [1.0, None]}, "'weight' holds null"),
        ({"weight": [1e308, 1e308]}, "overflow"),
        ({"weight": [0.0, 0.0]}, "no row joins"),
        ({"dst": [0, 1]}, "no row joins"),
        ({"src": [0, None]}, "'src' holds null"),
        ({"dst": [1.5, 2.0]}, "'dst' holds 1.5"),
        ({"dst": [1.0, 2.0**60]}, "'dst' holds 1.15"),
        ({"src": ["a", "b"]}, "'src' is of type string"),
    ],
)
def test_bad_input(change, message):
    edges = pa.table({"src": [0, 1], "dst": [1, 2], "weight": [1.0, 2.0]} | change)
    with pytest.raises(IllegalArgumentException, match=f"^PowerIterationClustering: .*{message}"):
        PowerIterationClustering(weightCol="weight").assignClusters(edges)
