"""Frames of recommendations: for some or all ids of one table, the best of the other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.als.best import Best, Candidates
from firesteel.algorithms.als.factors import Factors
from firesteel.algorithms.als.ratings import spread
from firesteel.core.arrays import Array
from firesteel.core.block import MAX_ROWS, Block
from firesteel.core.dataset import Dataset
from firesteel.core.schema import Field
from firesteel.engine import Frame
from firesteel.engine.derived import expanded_frame
from firesteel.engine.frame import Source
from firesteel.ml.recommendation.ids import all_ids, distinct_ids
from firesteel.ml.recommendation.tables import Table

_HOMES = 256  # keys of the shuffle that joins wanted ids to a table on the cluster


@dataclass(frozen=True)
class Choices:
    """At most one of the tables is on the cluster."""

    askers: Table
    offered: Table
    names: tuple[str, str]
    count: int

    def for_all(self) -> Any:
        if self.offered.remote:
            return self._from_cluster(self.offered.remote, self.askers.whole, None)
        return self._for_each(self.askers.parts(self._task_size), None)

    def for_subset(self, frame: Frame, column: str) -> Any:
        wanted = frame.dataset([column]).map(partial(distinct_ids, column))
        if self.offered.remote:
            return self._from_cluster(self.offered.remote, self.askers.among(all_ids(wanted)), frame.source)
        if self.askers.remote and wanted.remote:
            joined = self.askers.remote.cogroup(
                _by_home, wanted, _ids_by_home, partial(_wanted, self.askers.rank)
            )
            return self._for_each(joined, frame.source)
        known = self.askers.among(all_ids(wanted)) if self.askers.remote else self.askers.whole
        found = wanted.regroup(partial(_rows_by_task, known, self._task_size), partial(_taken, known))
        return self._for_each(found, frame.source)

    @property
    def _task_size(self) -> int:
        return int(np.clip((1 << 34) // max(self.offered.whole.vectors.size, 1), 1024, MAX_ROWS))

    def _for_each(self, askers: Dataset[Factors], source: Source | None) -> Any:
        candidates = Candidates.of(self.offered.whole)
        expand = partial(_chosen_blocks, self._fields, candidates, self.count)
        return expanded_frame(askers, expand, self._fields, source)

    def _from_cluster(self, offered: Dataset[Factors], askers: Factors, source: Source | None) -> Any:
        """Each part of the table offers its best, and a shuffle brings those for the same ids together."""
        count = self.count
        merged = offered.regroup(
            lambda part: enumerate(Candidates.of(part).best(askers, count)),
            lambda _, parts: Best.merged(parts, count),
        )
        fields = self._fields
        return expanded_frame(merged, lambda best, _: [_block(fields, best)], fields, source)

    @property
    def _fields(self) -> list[Field]:
        choice = pa.struct([(self.names[1], self.offered.id_type), ("rating", pa.float32())])
        return [
            Field(self.names[0], self.askers.id_type, nullable=False),
            Field("recommendations", pa.list_(pa.field("element", choice))),
        ]


def _by_home(factors: Factors) -> Iterator[tuple[int, Any]]:
    return ((home, factors.take(rows)) for home, rows in spread(factors.ids, _HOMES))


def _ids_by_home(ids: Array) -> Iterator[tuple[int, Any]]:
    return ((home, ids[rows]) for home, rows in spread(ids, _HOMES))


def _wanted(rank: int, _: int, parts: list[Any]) -> Factors:
    known = Factors.merged([part for part in parts if isinstance(part, Factors)], rank)
    return known.among(np.concatenate([known.ids[:0], *(p for p in parts if not isinstance(p, Factors))]))


def _rows_by_task(known: Factors, size: int, ids: Array) -> Iterator[tuple[int, Array]]:
    rows = np.sort(known.find(pa.array(ids)))
    rows = rows[rows < len(known)]
    runs = np.split(rows, 1 + np.flatnonzero(np.diff(rows // size)))
    return ((run[0] // size, run) for run in runs if len(run))


def _taken(known: Factors, _: int, rows: list[Array]) -> Factors:
    return known.take(np.unique(np.concatenate(rows)))


def _chosen_blocks(
    fields: Sequence[Field], candidates: Candidates, count: int, askers: Factors, _: Sequence[str]
) -> Iterator[Block]:
    return (_block(fields, best) for best in candidates.best(askers, count))


def _block(fields: Sequence[Field], best: Best) -> Block:
    key, listed = fields
    choice = listed.type.value_type
    members = [
        pa.array(values.ravel(), each.type) for values, each in zip((best.chosen, best.scores), choice)
    ]
    starts = np.arange(len(best.ids) + 1, dtype=np.int32) * best.chosen.shape[1]
    lists = pa.ListArray.from_arrays(
        starts, pa.StructArray.from_arrays(members, fields=list(choice)), listed.type
    )
    return Block({key.name: pa.array(best.ids, key.type), listed.name: lists}, best.ids.view(np.uint64))
