"""`pyspark.sql.udf`: a Python function as a function of columns."""

from collections.abc import Callable
from functools import WRAPPER_ASSIGNMENTS, cached_property
from typing import Any, NoReturn, Self
from uuid import uuid4

import pyarrow as pa

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.sql.column import Column, by_rule
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.python_terms import of_values
from firesteel.sql.expressions.terms import Term
from firesteel.sql.python.calls import name_of, snapshot
from firesteel.sql.python.rows import row_by_row
from firesteel.sql.refusals import UnsupportedMember
from firesteel.sql.types import DataType, StringType, to_arrow_type
from firesteel.sql.types.nested import checked, parse

ROW_BY_ROW = 100


class PandasUDFType:
    """How a pandas UDF is called. The numbers are PySpark's."""

    SCALAR, GROUPED_MAP, GROUPED_AGG, SCALAR_ITER = 200, 201, 202, 204


class UserDefinedFunction:
    def __init__(
        self,
        func: Callable[..., Any],
        returnType: DataType | str = StringType(),  # noqa: B008
        name: str | None = None,
        evalType: int = ROW_BY_ROW,
        deterministic: bool = True,
    ) -> None:
        if not callable(func) or isinstance(func, Column):
            raise TypeError(f"a UDF is made from a function, not {shown(func)}.")
        if evalType not in (ROW_BY_ROW, *vars(PandasUDFType).values()):
            raise IllegalArgumentException(f"{shown(evalType)} is not a PandasUDFType.")
        vars(self).update({key: getattr(func, key) for key in WRAPPER_ASSIGNMENTS if hasattr(func, key)})
        self.func, self.evalType, self.deterministic = func, evalType, deterministic
        self.returnType = parse(returnType) if isinstance(returnType, str) else checked(returnType, "a UDF")
        self._kind, self._name, self._label = to_arrow_type(returnType), name or name_of(func), uuid4().hex

    @cached_property
    def _function(self) -> Callable[..., Any]:
        """As in Spark, the function's variables are read when the UDF is first used."""
        return snapshot(self.func)

    def asNondeterministic(self) -> Self:
        self.deterministic = False
        return self

    def __call__(self, *cols: Column | str) -> Column:
        return by_rule(self._name, self._rule(), *cols, aggregates=self.evalType == PandasUDFType.GROUPED_AGG)

    def _rule(self) -> Callable[..., Term]:
        if self.evalType == PandasUDFType.GROUPED_MAP:
            raise AnalysisException(f"the UDF {shown(self._name)} maps groups. Pass it to groupBy().apply.")
        call = (self._function, self._name, self._kind)

        def run(*arrays: pa.Array, given: int) -> pa.Array:
            if self.evalType == ROW_BY_ROW:
                return row_by_row(*call, arrays[:given], len(arrays[0]))
            from firesteel.sql.python.series import batch_by_batch

            return batch_by_batch(*call, arrays, len(arrays[0]), self.evalType == PandasUDFType.SCALAR_ITER)

        def rule(*terms: Term) -> Term:
            if not terms and self.evalType != ROW_BY_ROW:
                raise AnalysisException(f"the pandas UDF {shown(self._name)} needs a column. Pass one.")
            if self.evalType == PandasUDFType.GROUPED_AGG:
                from firesteel.sql.python.groups import value_of_group

                return value_of_group(*call, *terms)
            return of_values(
                self._label if self.deterministic else uuid4().hex,  # Equal calls are made once.
                lambda *arrays: run(*arrays, given=len(terms)),
                self._kind,
                *terms or [literal(None)],  # Without an argument, nulls carry the count of rows.
                nullable=True,
                expanded=True,
                volatile=True,
            )

        return rule

    def grouped_map(self) -> tuple[Callable[..., Any], DataType]:
        """The arguments of `applyInPandas` that do the same."""
        if self.evalType != PandasUDFType.GROUPED_MAP:
            raise IllegalArgumentException("apply needs a pandas UDF of type GROUPED_MAP. Use applyInPandas.")
        return self.func, self.returnType


class UDFRegistration:
    """`spark.udf`."""

    def __init__(self, sparkSession: Any = None) -> None:
        self.sparkSession = sparkSession

    def register(
        self, name: str, f: Callable[..., Any], returnType: DataType | str | None = None
    ) -> UserDefinedFunction:
        """Gives the function a name in SQL text."""
        from firesteel.sql.expressions import function_table

        if not isinstance(f, UserDefinedFunction):
            udf = UserDefinedFunction(f, StringType() if returnType is None else returnType, name)
        elif returnType is None:
            udf = UserDefinedFunction(f.func, f.returnType, name, f.evalType, f.deterministic)
        else:
            raise TypeError(f"the UDF {shown(name)} has a return type already. Register it without one.")
        function_table.register(name, udf._rule())
        return udf

    def __getattr__(self, name: str) -> NoReturn:
        raise UnsupportedMember(f"udf.{name}")
