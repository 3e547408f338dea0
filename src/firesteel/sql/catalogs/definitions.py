"""What a statement or a writer says about a new table, whatever its catalog."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.sql.catalogs.names import dotted
from firesteel.sql.settings import conf

if TYPE_CHECKING:
    from firesteel.sql.expressions.dialect import Tree

IfExists = Literal["error", "ignore", "replace"]
Replacing: TypeAlias = "Tree | Literal['nothing', 'partitions', 'everything']"  # A tree is a condition.


def overwritten(asked: str | None) -> Literal["partitions", "everything"]:
    """What an overwriting insert replaces. `asked` is the write's own partitionOverwriteMode."""
    scope = asked or conf.get("spark.sql.sources.partitionOverwriteMode", None) or "static"
    if scope.lower() not in ("static", "dynamic"):
        raise IllegalArgumentException(
            f"partitionOverwriteMode is {shown(scope)}. Pass 'static' or 'dynamic'."
        )
    return "partitions" if scope.lower() == "dynamic" else "everything"


class TableExists(AnalysisException):
    pass


class WriteConflict(AnalysisException):
    """Another write came first, and this one was not committed."""


class Partitioning(NamedTuple):
    column: str
    transform: str = "identity"  # as Iceberg names it
    size: int | None = None  # of a bucket or a truncate

    def __str__(self) -> str:
        column = dotted(self.column.split("."))
        if self.transform == "identity":
            return column
        return f"{self.transform}({self.size}, {column})" if self.size else f"{self.transform}s({column})"


@dataclass(frozen=True)
class Definition:
    provider: str | None = None
    partitioning: Sequence[Partitioning] = ()
    properties: Mapping[str, str] = field(default_factory=dict)
    location: str | None = None
