"""What every catalog and stored table offers, and the errors that they share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from firesteel.core.errors import AnalysisException, StorageError
from firesteel.sql.catalogs.names import Namespace, TableName
from firesteel.sql.plan.relation import Relation


class MissingTable(AnalysisException):
    pass


class CatalogError(AnalysisException, StorageError):
    """A catalog cannot be reached, or refuses the user."""


class StoredTable(ABC):
    """A table as it was when it was loaded."""

    name: TableName

    @property
    def partition_columns(self) -> list[str]:
        return []

    @abstractmethod
    def read(self, options: Mapping[str, str]) -> Relation:
        """The options have lower-case keys. Every pass over the relation gives the same rows."""


class Catalog(ABC):
    @abstractmethod
    def find(self, name: TableName) -> StoredTable | None:
        """Asks anew each time."""

    @abstractmethod
    def namespaces(self, parent: Namespace = ()) -> list[Namespace]: ...

    @abstractmethod
    def tables(self, namespace: Namespace) -> list[str]:
        """Empty if there is no such namespace."""

    @abstractmethod
    def __str__(self) -> str:
        """What and where it is, for messages. It holds no credential."""
