"""Which of a table's files a write takes the place of, and which changes by others are in its way."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import replace

from pyiceberg.manifest import DataFile, DataFileContent
from pyiceberg.table import Table

from firesteel.core.errors import AnalysisException
from firesteel.sql.catalogs.iceberg.table import IcebergTable
from firesteel.sql.catalogs.iceberg.writing.partitions import identity_of, values_of
from firesteel.sql.column import Column
from firesteel.sql.expressions.dialect import Tree
from firesteel.sql.plan import operators
from firesteel.sql.plan.relation import Relation


class Overwrite(ABC):
    @abstractmethod
    def removes(self, file: DataFile) -> bool: ...

    def clashes(self, changed: Collection[DataFile], now: Table) -> bool:
        """`changed` holds the files that others have added or removed in the meantime."""
        return any(map(self.removes, changed))


class Everything(Overwrite):
    def removes(self, file: DataFile) -> bool:
        return True


class Partitions(Overwrite):
    """Those that the new files lie in."""

    def __init__(self, written: Sequence[DataFile]) -> None:
        self._spec_id = written[0].spec_id
        self._partitions = {identity_of(values_of(file.partition)) for file in written}

    def removes(self, file: DataFile) -> bool:
        if file.spec_id == self._spec_id:
            return identity_of(values_of(file.partition)) in self._partitions
        if file.content == DataFileContent.DATA:
            raise AnalysisException(
                "the table has files of an earlier partitioning, whose rows would stay beside the new ones. "
                "Use overwrite(condition)."
            )
        return False


class Matching(Overwrite):
    """The files with a row that meets a condition. Their other rows are `spared`, to be written again."""

    def __init__(self, table: IcebergTable, condition: Tree) -> None:
        operators.where(table.read({}), condition)  # A wrong condition is refused even by an empty table.
        self._table, self._condition = table, condition
        self._paths: set[str] = set()
        self.spared: list[Relation] = []
        for path, rows in table.data_files(condition):
            if matches := operators.where(rows, condition).count():
                self._paths.add(path)
                if matches < rows.count():
                    self.spared.append(operators.where(rows, (~Column(condition).eqNullSafe(True))._tree))

    def removes(self, file: DataFile) -> bool:
        return file.file_path in self._paths

    def clashes(self, changed: Collection[DataFile], now: Table) -> bool:
        if any(self.removes(file) or file.content != DataFileContent.DATA for file in changed):
            return True
        paths, candidates = {file.file_path for file in changed}, replace(self._table, table=now).data_files
        added = (rows for path, rows in candidates(self._condition) if path in paths)
        return any(operators.where(rows, self._condition).count() for rows in added)
