"""Bad input gets a short error of ours that names the stage and the column."""

from contextlib import contextmanager

import pytest

from firesteel.core.errors import FiresteelError
from firesteel.ml.util.portability import nested_stages
from tests.laws.registry import ENTRIES
from tests.laws.sample import embedded
from tests.laws.support import each_of, every_form, ours, outcome


@contextmanager
def refusal(stage, mentioning):
    with pytest.raises(FiresteelError) as caught:
        yield
    name, _, message = str(caught.value).partition(": ")
    inside = {type(each).__name__ for each in nested_stages(stage)}
    assert name in inside and mentioning in message
    assert len(message) < 300 and "\n" not in message


@every_form
def test_a_missing_column(entry, fitted):
    stage, frame = ours(entry, fitted), embedded().drop(entry.needs)
    if type(stage).__name__ == "StringIndexerModel":  # As in Spark, so that rows without a label are scored.
        assert stage.transform(frame).columns == frame.columns
        return
    with refusal(stage, f"no column {entry.needs!r}"):
        outcome(stage, frame)


@every_form
def test_a_column_of_the_wrong_type(entry, fitted):
    table = embedded().toArrow().drop_columns(entry.needs)
    with refusal(stage := ours(entry, fitted), repr(entry.needs)):
        outcome(stage, table.append_column(entry.needs, [[{"a": "text"}] * len(table)]))


@each_of([entry for entry in ENTRIES if entry.needs_rows and not hasattr(entry.make(), "transform")])
def test_no_rows_to_learn_from_or_to_measure(entry):
    with refusal(stage := entry.make(), "no row"):
        outcome(stage, embedded().limit(0))


@every_form
def test_something_that_is_no_frame(entry, fitted):
    with refusal(stage := ours(entry, fitted), "got a list"):
        outcome(stage, [1.0])
