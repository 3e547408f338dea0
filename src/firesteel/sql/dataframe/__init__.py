"""The embedded DataFrame. Each method builds a new relation; rows move only when they are asked for."""

from typing import TYPE_CHECKING

from firesteel.core.errors import shown, suggestion
from firesteel.sql.dataframe.combining import Combining
from firesteel.sql.dataframe.displaying import Displaying
from firesteel.sql.dataframe.grouping import Grouping
from firesteel.sql.dataframe.keeping import Keeping
from firesteel.sql.dataframe.mapping import Mapped
from firesteel.sql.refusals import UnsupportedMember

if TYPE_CHECKING:
    from firesteel.sql.column import Column
    from firesteel.sql.context import SQLContext
    from firesteel.sql.dataframe.java_view import JavaView
    from firesteel.sql.readwriter import DataFrameWriter
    from firesteel.sql.readwriter.writer_v2 import DataFrameWriterV2

_LACKING = frozenset(
    """dropDuplicatesWithinWatermark inputFiles isLocal observe pandas_api sameSemantics semanticHash
    to_koalas to_pandas_on_spark withWatermark writeStream""".split()  # noqa: SIM905
)


class DataFrame(Combining, Grouping, Keeping, Mapped, Displaying):
    @property
    def write(self) -> "DataFrameWriter":
        from firesteel.sql.readwriter import DataFrameWriter

        return DataFrameWriter(self)

    def writeTo(self, table: str) -> "DataFrameWriterV2":
        from firesteel.sql.readwriter.writer_v2 import DataFrameWriterV2

        return DataFrameWriterV2(self, table)

    @property
    def sql_ctx(self) -> "SQLContext":
        from firesteel.sql.context import SQLContext

        return SQLContext(self.sparkSession.sparkContext)

    @property
    def _jdf(self) -> "JavaView":
        from firesteel.sql.dataframe.java_view import JavaView

        return JavaView(self)

    def __getattr__(self, name: str) -> "Column":
        if name.startswith("__") or name == "_relation":
            raise AttributeError(name)
        if name in self.columns:
            return self[name]
        if name in _LACKING:
            raise UnsupportedMember(f"DataFrame.{name}")
        known = [*self.columns, *(member for member in dir(type(self)) if member[0] != "_")]
        raise AttributeError(f"the frame has no column or method {shown(name)}. {suggestion(name, known)}")
