"""An undirected graph whose edges stay in their blocks, while a number for each vertex is on the driver."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from operator import iadd
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from firesteel.algorithms.clustering.edges import Edges, neighbour_sums
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.hashing import Lookup, distinct
from firesteel.core.memory import check_fits
from firesteel.core.random import draws

_VERTEX_BYTES = 160  # on the driver, at the most
_EDGE_BYTES = 16
_EDGES_A_TASK = 1 << 17
_MOST_TASKS = 16


class _Extent(NamedTuple):
    edges: int
    ids: int  # one more than the largest, or very many if one is negative or large
    weightless: Array  # the ends of edges that weigh nothing

    @staticmethod
    def of(block: Edges) -> "_Extent":
        sources, targets, weights = block
        top = int(max(sources.max(), targets.max())) + 1 if sources.dtype == np.uint32 else 1 << 63
        idle = np.flatnonzero(weights == 0)
        idle = idle[sources[idle] != targets[idle]]
        return _Extent(len(sources), top, np.union1d(sources[idle], targets[idle]).astype(np.int64))

    def merge(self, other: "_Extent") -> "_Extent":
        weightless = np.union1d(self.weightless, other.weightless)
        return _Extent(self.edges + other.edges, max(self.ids, other.ids), weightless)


@dataclass(frozen=True)
class Graph:
    """Vertex v has the id `ids[v]`. They rise, and may include some that no edge has."""

    groups: Dataset[list[Edges]]
    ids: Array
    weightless: Array  # vertices with an edge that weighs nothing

    def neighbour_sums(self, values: Array) -> Array:
        """For each vertex, its edges' weights times the values at their other ends. Loops do not count."""
        return self.groups.aggregate(partial(neighbour_sums, values), iadd)


@contextmanager
def graph_of(edges: Dataset[Edges]) -> Iterator[Graph]:
    """Ids that are small enough serve as positions. Others are numbered first."""
    with ExitStack() as stored:
        edges = stored.enter_context(edges.persist())
        extent = edges.aggregate(_Extent.of, _Extent.merge)
        if numbered := extent.ids > extent.edges + 1024:
            ids = np.sort(_united(edges.aggregate(_ends, _gathered)).to_numpy())
            edges = edges.map(partial(_numbered, Lookup(pa.array(ids))))
        else:
            _check_room(extent.ids)
            ids = np.arange(extent.ids)
        if edges.remote:  # Each task returns a sum for every vertex, so tasks should be few and full.
            count = 2 + _EDGE_BYTES * extent.edges // edges.task_bytes
            regrouped = edges.regroup(partial(_dealt, count), lambda _, parts: parts, count)
            groups = stored.enter_context(regrouped.persist())
        else:
            edges = stored.enter_context(edges.persist()) if numbered else edges
            groups = _for_threads(edges, extent.edges, len(ids))
        yield Graph(groups, ids, ids.searchsorted(extent.weightless))


def _check_room(vertices: int) -> None:
    check_fits(_VERTEX_BYTES * vertices, f"{vertices:,} vertices", "Give the driver more memory.")


def _ends(block: Edges) -> list[pa.Array]:
    return [_united([pa.array(np.concatenate(block[:2], dtype=np.int64))])]


def _gathered(left: list[pa.Array], right: list[pa.Array]) -> list[pa.Array]:
    """The first is gone over again only once the rest outgrow it."""
    parts = left + right
    return [_united(parts)] if sum(map(len, parts)) > 4 * len(parts[0]) + _EDGES_A_TASK else parts


def _united(parts: list[pa.Array]) -> pa.Array:
    _check_room(len(found := distinct(pa.concat_arrays(parts))[0]))
    return found


def _numbered(ids: Lookup, block: Edges) -> Edges:
    ends = (ids.find(pa.array(each, pa.int64()), null=0).view(np.uint32) for each in block[:2])
    return Edges(next(ends), next(ends), block.weights)


def _dealt(count: int, block: Edges) -> Iterator[tuple[int, Edges]]:
    """Even pieces of a block, for a run of the groups that starts at a random one."""
    pieces = min(count, _MOST_TASKS)
    first = int(draws(block.sources.astype(np.uint64).sum(keepdims=True), 0, "edge groups")[0])
    for place, piece in enumerate(zip(*(np.array_split(each, pieces) for each in block))):
        yield (first + place) % count, Edges(*piece)


def _for_threads(data: Dataset[Edges], edges: int, vertices: int) -> Dataset[list[Edges]]:
    """A thread takes enough blocks at once to outweigh its array of sums, whatever the thread count."""
    blocks = data.collect()
    most = min(edges // max(8 * vertices, _EDGES_A_TASK), _MOST_TASKS, len(blocks))
    count = max(1 << most.bit_length() >> 1, min(2, len(blocks), 1 + edges // (2 * _EDGES_A_TASK)))
    return data.tasks(list, [blocks[first::count] for first in range(count)])
