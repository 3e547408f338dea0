"""Building the same frame on both engines, and comparing what comes out."""

import importlib
import math

import numpy as np

from firesteel.core.attributes import OWN_KEY
from firesteel.ml.util.classes import STAGE_MODULES


def library(package):
    """All stage classes of `firesteel` or `pyspark`, as attributes."""

    class Library:
        def __getattr__(self, name):
            for module in (*STAGE_MODULES, "linalg"):
                if found := getattr(importlib.import_module(f"{package}.ml.{module}"), name, None):
                    return found
            raise AttributeError(name)

    return Library()


OURS, MLLIB = library("firesteel"), library("pyspark")


def column(frame, name):
    """A column of any kind of frame, as a list."""
    if hasattr(frame, "select") and hasattr(frame, "collect"):
        return [row[0] for row in frame.select(f"`{name}`").collect()]
    if hasattr(frame, "iloc"):
        return [None if value is None else value for value in frame[name]]
    from firesteel.sql.tables import to_arrow, to_python

    return to_python(to_arrow(frame, [name]).column(0))


def assert_same_value(ours, theirs, tolerance=1e-9, layout=True):
    if hasattr(theirs, "toArray"):
        assert not layout or type(ours).__name__ == type(theirs).__name__
        if (cells := ours.toArray()).tobytes() != (wanted := theirs.toArray()).tobytes():  # far quicker
            np.testing.assert_allclose(cells, wanted, rtol=tolerance, atol=tolerance)
        assert cells.shape == wanted.shape
        if layout and hasattr(theirs, "indices"):
            assert list(ours.indices) == list(theirs.indices)
    elif isinstance(theirs, list) and isinstance(ours, list):
        assert len(ours) == len(theirs)
        for item, other in zip(ours, theirs):
            assert_same_value(item, other, tolerance, layout)
    elif isinstance(theirs, float) and ours is not None:
        both_nan = math.isnan(ours) and math.isnan(theirs)
        assert both_nan or math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=tolerance)
    else:
        assert ours == theirs


def sparks_metadata(field):
    return {key: value for key, value in field.metadata.items() if not key.startswith(OWN_KEY)}


def assert_same_frame(ours, theirs, tolerance=1e-9, layout=True, metadata=True):
    """Names, types, metadata, values, and which vectors are sparse."""
    assert ours.dtypes == theirs.dtypes
    for mine, other in zip(ours.schema, theirs.schema):
        assert not metadata or sparks_metadata(mine) == sparks_metadata(other), mine.name
    rows, expected = ours.collect(), theirs.collect()
    assert len(rows) == len(expected)
    for row, other in zip(rows, expected):
        for value, wanted in zip(row, other):
            assert_same_value(value, wanted, tolerance, layout)
