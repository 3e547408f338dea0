"""Every kind of frame gives the same answer, and comes back as its own kind."""

import numpy as np
import polars
import pyarrow as pa
import pytest

from tests.laws.sample import embedded
from tests.laws.support import assert_same_outcome, every_entry, outcome, result, usual_outcome


def with_empty_chunks():
    table = embedded().toArrow()
    return pa.concat_tables([table[:0], table[:50], table[:0], table[50:], table[:0]])


KINDS = {
    "embedded": embedded,
    "pandas": lambda: embedded().toPandas(),
    "polars": lambda: polars.from_arrow(embedded().toArrow()),
    "arrow": lambda: embedded().toArrow(),
    "empty chunks": with_empty_chunks,
}


def as_lists(values):
    return [as_lists(each) if isinstance(each, np.ndarray) else each for each in values]


def without_nan(columns):
    """pandas has only NaN for a missing number, and holds a list as an array."""
    lists = {name: as_lists(vs) for name, vs in columns.items()}
    return {name: [None if v != v else v for v in values] for name, values in lists.items()}


@every_entry
@pytest.mark.parametrize("kind", KINDS)
def test_the_kind_of_frame_changes_nothing(entry, kind):
    frame = KINDS[kind]()
    assert type(result(entry.ready, frame)) is (float if "Evaluator" in entry.name else type(frame))
    assert_same_outcome(without_nan(outcome(entry.make(), frame)), without_nan(usual_outcome(entry)))


@every_entry
@pytest.mark.parametrize("kind", KINDS)
def test_no_rows_in_gives_no_rows_out(entry, kind):
    if hasattr(stage := entry.ready, "transform"):
        frame = KINDS[kind]()
        empty = frame.limit(0) if kind == "embedded" else frame[:0]
        assert outcome(stage, empty) == {name: [] for name in usual_outcome(entry)}
