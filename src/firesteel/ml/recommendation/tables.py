"""One side's factors, which are in this process or on a Spark cluster, as frames and as files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa

from firesteel.algorithms.als.factors import Factors, is_wide
from firesteel.core.arrays import Array
from firesteel.core.block import MAX_ROWS, Block, blocks_to_table
from firesteel.core.dataset import Dataset
from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.core.schema import Field, list_of
from firesteel.core.sessions import live_session
from firesteel.engine import open_frame
from firesteel.store.folder import Folder

FEATURES = Field("features", list_of(pa.float32()))


@dataclass(frozen=True, eq=False)
class Table:
    held: Factors | Dataset[Factors]
    rank: int
    wide: bool  # whether an id needs more than 32 bits

    @staticmethod
    def of(factors: Factors) -> "Table":
        return Table(factors, factors.vectors.shape[1], is_wide(factors.ids))

    @staticmethod
    def kept(data: Dataset[Factors], rank: int, wide: bool, level: str = "MEMORY_AND_DISK") -> "Table":
        """Computed now, and left on the cluster unless it is small."""
        data = data.keep(level)
        return Table(data if data.remote else Factors.merged(data.collect(), rank), rank, wide)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.whole, self.rank, self.wide)

    @property
    def remote(self) -> Dataset[Factors] | None:
        return None if isinstance(self.held, Factors) else self.held

    @property
    def id_type(self) -> pa.DataType:
        return pa.int64() if self.wide else pa.int32()

    @cached_property
    def whole(self) -> Factors:
        return self.held if isinstance(self.held, Factors) else Factors.merged(self.held.collect(), self.rank)

    def among(self, ids: Array) -> Factors:
        """Those of the ids that it knows. No others leave the cluster."""
        if self.remote is None:
            return self.whole.among(ids)
        return Factors.merged(self.remote.map(lambda part: part.among(ids)).collect(), self.rank)

    def parts(self, size: int = MAX_ROWS) -> Dataset[Factors]:
        """On Spark, if this process has a session."""
        from firesteel.engine.derived import session_tasks

        return self.remote or pieces(session_tasks(), self.whole, size)

    def frame(self) -> Any:
        from firesteel.engine.derived import expanded_frame

        return expanded_frame(self.parts(), partial(_blocks, self.id_type), self._fields)

    @property
    def _fields(self) -> list[Field]:
        return [Field("id", self.id_type, nullable=False), FEATURES]

    def save(self, folder: Folder, name: str) -> None:
        if self.remote is None:
            folder.write_table(blocks_to_table(_blocks(self.id_type, self.whole, ()), self._fields), name)
            return
        self.frame().write.parquet(folder.spark_path(name))
        # An executor on another machine writes a local path to its own disk, and Spark says nothing.
        if folder.table_rows(name) != self.remote.aggregate(len, int.__add__):
            raise StorageError(
                f"the executors cannot write to {folder}. Save to a file system that they share."
            )

    @staticmethod
    def load(folder: Folder, name: str, rank: int, *, may_stay: bool) -> "Table":
        """Beside a live Spark, a large table may go from its files straight to the executors."""
        if may_stay and (spark := live_session()) and _reachable(spark, folder):
            from firesteel.engine.derived import session_tasks

            if folder.table_bytes(name) > session_tasks().driver_bytes:
                stored = spark.read.parquet(folder.spark_path(name))
                data = open_frame(stored).dataset(["id", FEATURES.name])
                return Table.kept(
                    data.map(partial(_stored_block, rank)), rank, dict(stored.dtypes)["id"] != "int"
                )
        table = folder.read_table(name)
        return Table.of(_factors(table["id"].combine_chunks(), table[FEATURES.name].combine_chunks(), rank))


def pieces(engine: Dataset[Any], factors: Factors, size: int) -> Dataset[Factors]:
    return engine.tasks(lambda at: factors.take(slice(at, at + size)), range(0, len(factors), size))


def _reachable(spark: Any, folder: Folder) -> bool:
    return folder.files.type_name != "local" or spark.conf.get("spark.master", "").startswith("local")


def _blocks(id_type: pa.DataType, factors: Factors, _: Sequence[str]) -> Iterator[Block]:
    rank = factors.vectors.shape[1]
    for at in range(0, len(factors), step := max((1 << 21) // rank, 1)):
        some = factors.take(slice(at, at + step))
        starts = np.arange(len(some) + 1, dtype=np.int32) * rank
        lists = pa.ListArray.from_arrays(starts, some.vectors.ravel(), FEATURES.type)
        yield Block({"id": pa.array(some.ids, id_type), FEATURES.name: lists}, some.ids.view(np.uint64))


def _stored_block(rank: int, block: Block) -> Factors:
    try:
        return _factors(block.columns["id"], block.columns[FEATURES.name], rank)
    except ValueError as error:
        raise IllegalArgumentException(f"{error}. It is damaged, so copy or save it again.") from None


def _factors(ids: pa.Array, lists: pa.Array, rank: int) -> Factors:
    values = lists.flatten().cast(pa.float32()).to_numpy(zero_copy_only=False)
    if (lists.value_lengths().fill_null(0).to_numpy() != rank).any() or not np.isfinite(values).all():
        raise ValueError(f"its factors are not {rank} finite numbers each")
    if not len(ids) or ids.null_count or len(ids.unique()) < len(ids):
        raise ValueError("its ids are missing, null or repeated")
    return Factors.merged([Factors(ids.cast(pa.int64()).to_numpy(), values.reshape(-1, rank))], rank)
