"""The embedded DataFrame. Its names load on first use, so that importing it costs nothing."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from firesteel.sql.catalog import Catalog
    from firesteel.sql.column import Column
    from firesteel.sql.context import HiveContext, SQLContext
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.group import GroupedData
    from firesteel.sql.missing import DataFrameNaFunctions
    from firesteel.sql.plan.statements import is_row_wise
    from firesteel.sql.readwriter import DataFrameReader, DataFrameWriter
    from firesteel.sql.readwriter.writer_v2 import DataFrameWriterV2
    from firesteel.sql.row import Row
    from firesteel.sql.session import SparkSession
    from firesteel.sql.stat import DataFrameStatFunctions
    from firesteel.sql.udf import UDFRegistration
    from firesteel.sql.window import Window, WindowSpec

__all__ = [
    "Catalog",
    "Column",
    "DataFrame",
    "DataFrameNaFunctions",
    "DataFrameReader",
    "DataFrameStatFunctions",
    "DataFrameWriter",
    "DataFrameWriterV2",
    "GroupedData",
    "HiveContext",
    "Row",
    "SQLContext",
    "SparkSession",
    "UDFRegistration",
    "Window",
    "WindowSpec",
    "is_row_wise",
]

_HOMES = {
    "Catalog": "catalog",
    "Column": "column",
    "DataFrame": "dataframe",
    "DataFrameNaFunctions": "missing",
    "DataFrameReader": "readwriter",
    "DataFrameStatFunctions": "stat",
    "DataFrameWriter": "readwriter",
    "DataFrameWriterV2": "readwriter.writer_v2",
    "GroupedData": "group",
    "HiveContext": "context",
    "Row": "row",
    "SQLContext": "context",
    "SparkSession": "session",
    "UDFRegistration": "udf",
    "Window": "window",
    "WindowSpec": "window",
    "is_row_wise": "plan.statements",
}
_LACKING = ("Observation", "PandasCogroupedOps", "UDTFRegistration")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in (*_HOMES.values(), "functions", "types", "utils"):  # PySpark loads these with the package.
        return importlib.import_module(f"{__name__}.{name}")
    if name in _LACKING:
        from firesteel.sql.refusals import refuser

        return refuser(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
