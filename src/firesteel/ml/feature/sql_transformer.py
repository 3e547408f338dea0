"""A SQL statement as a stage."""

from collections.abc import Mapping

from firesteel.core.errors import blame
from firesteel.engine import Frame
from firesteel.ml.param import Param, TypeConverters, param
from firesteel.ml.stage import FrameTransformer
from firesteel.ml.util import sql_text


class SQLTransformer(FrameTransformer):
    """Runs a query in Spark's dialect, in which `__THIS__` is the frame that it is given."""

    statement: Param[str] = param(TypeConverters.toString, "The query, such as SELECT * FROM __THIS__.")

    def _apply(self, frame: Frame) -> Frame:
        with blame(type(self).__name__):
            return frame.query(self.getStatement())

    def _is_row_wise(self) -> bool:
        from firesteel.sql import is_row_wise

        return is_row_wise(self.getStatement())


def adding(expressions: Mapping[str, str]) -> SQLTransformer:
    """A stage that adds a column of each name."""
    listed = ", ".join(f"{sql} AS {sql_text.name(name)}" for name, sql in expressions.items())
    return SQLTransformer(statement=f"SELECT *, {listed} FROM __THIS__")
