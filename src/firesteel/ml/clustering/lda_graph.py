"""How Spark stores a model from EM: a graph of documents and terms, whose edges are the word counts.

Documents have ids from 0 up, and term t has the id -1 - t. Each vertex holds its words in each topic.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.topics.corpus import Assigned, Topics
from firesteel.algorithms.topics.starts import GAMMA_SHAPE
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.groups import Sparse
from firesteel.core.memory import check_fits
from firesteel.core.vector_columns import matrix_from_arrow
from firesteel.ml.clustering.storage import vectors
from firesteel.store.folder import Folder


@dataclass(frozen=True)
class OnCluster:
    """Training documents that stay in the user's Spark frame until the model is saved or pickled."""

    blocks: Dataset[Assigned]
    size: int

    def __iter__(self) -> Iterator[Assigned]:
        check_fits(self.size, "its training documents", "Save toLocal(), which has the same topics.")
        return iter(self.blocks.collect())

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def checked_topics(counts: Array, prior: Array, stored: Mapping[str, Any]) -> Topics:
    topics = Topics(np.ascontiguousarray(counts), prior, float(stored["topicConcentration"]))
    if not counts.size or counts.shape != (stored["vocabSize"], len(prior)):
        raise ValueError("its topics do not match its vocabSize and docConcentration")
    if stored["gammaShape"] != GAMMA_SHAPE:
        raise ValueError(f"its gammaShape is not {GAMMA_SHAPE}")
    _check_counts(counts, prior, topics.term_prior)
    return topics


def _check_counts(*arrays: Any) -> None:
    if not all(np.all((each >= 0) & (each < np.inf)) for each in arrays):
        raise ValueError("it holds a number that is negative or not finite")


def write(folder: Folder, topics: Topics, graph: Iterable[Assigned]) -> None:
    used = np.flatnonzero(topics.counts.any(axis=1))
    vertices, edges, first = [_vertices(-1 - used, topics.counts[used])], [], 0
    for documents, words in graph:
        filled = np.flatnonzero(np.diff(documents.starts))
        vertices.append(_vertices(first + filled, words[filled]))
        ends = {"srcId": first + documents.entry_rows(), "dstId": -1 - documents.indices.astype(np.int64)}
        edges.append(pa.table({**ends, "tokenCounts": documents.values}))
        first += documents.rows
    tables = {
        "globalTopicTotals": pa.table({"globalTopicTotals": vectors(topics.counts.sum(axis=0)[None])}),
        "topicCounts": pa.concat_tables(filter(None, vertices)),
        "tokenCounts": pa.concat_tables(edges),
    }
    for name, table in tables.items():
        (folder / "data").write_table(table, name, mllib=True)
    folder.write_metadata(
        {
            "class": "org.apache.spark.mllib.clustering.DistributedLDAModel",
            "version": "1.0",
            "k": len(topics.document_prior),
            "vocabSize": len(topics.counts),
            "docConcentration": topics.document_prior.tolist(),
            "topicConcentration": topics.term_prior,
            "iterationTimes": [],
            "gammaShape": GAMMA_SHAPE,
        }
    )


def _vertices(ids: Array, words: Array) -> pa.Table | None:
    return pa.table({"id": ids, "topicWeights": vectors(words)}) if len(ids) else None


def read(folder: Folder) -> tuple[Topics, list[Assigned]]:
    stored, data = folder.read_metadata(mllib=True), folder / "data"
    totals, vertices, edges = map(data.read_table, ("globalTopicTotals", "topicCounts", "tokenCounts"))
    ids, words = _ids(vertices, "id"), _rows(vertices, "topicWeights")
    sources, terms, counts = _ids(edges, "srcId"), -1 - _ids(edges, "dstId"), edges["tokenCounts"].to_numpy()
    width, is_term, prior = stored["vocabSize"], ids < 0, np.array(stored["docConcentration"], np.float64)
    _check_counts(words, counts)
    if terms.min() < 0 or max(terms.max(), -1 - ids.min()) >= width:
        raise ValueError("it holds a term outside its vocabulary")
    check_fits(8 * width * words.shape[1], "its topics", "Load it on a larger machine.")
    table = np.zeros((width, words.shape[1]))
    table[-1 - ids[is_term]] = words[is_term]
    topics = checked_topics(table, prior, stored)
    if min(prior.min(), topics.term_prior) <= 1:
        raise ValueError("its concentrations are not above 1")
    if not np.allclose(_rows(totals, "globalTopicTotals"), table.sum(axis=0), rtol=1e-6):
        raise ValueError("its terms do not add up to its totals")
    documents, order = np.flatnonzero(~is_term), np.lexsort((terms, sources))
    documents = documents[ids[documents].argsort()]
    known, starts = np.unique(sources[order], return_index=True)
    if not np.array_equal(known, ids[documents]):
        raise ValueError("its word counts do not match its documents")
    rows = Sparse(np.append(starts, len(order)), terms[order].astype(np.int32), counts[order] + 0.0, width)
    return topics, [Assigned(rows, words[documents])]


def _ids(table: pa.Table, name: str) -> Array:
    return table[name].cast(pa.int64()).combine_chunks().to_numpy()  # It raises for a null.


def _rows(table: pa.Table, name: str) -> Array:
    return matrix_from_arrow(table[name].combine_chunks(), name).to_dense()
