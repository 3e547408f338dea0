"""A scorer gives what `transform` gives: row by row and in batches, for good rows and for bad."""

import math

import pytest

import firesteel
from firesteel.core.errors import FiresteelError
from firesteel.ml.linalg import DenseVector
from firesteel.serving import SKIPPED, plain_values
from firesteel.sql.values import from_python
from tests.laws.registry import ENTRIES
from tests.laws.sample import embedded
from tests.laws.support import each_of, mines
from tests.serving.support import assert_same_result, plain, transformed

every_transformer = each_of(
    [entry for entry in ENTRIES if "Evaluator" not in entry.name and not mines(entry.make())]
)
ROWS = 24


def scorer_of(entry):
    """For all that the stage adds or changes."""
    names = entry.ready.transform(embedded()).columns
    added = [name for name in names if name not in embedded().columns]
    return firesteel.load(entry.ready, [*added, *([entry.needs] if entry.needs in names else [])])


@every_transformer
def test_good_rows(entry):
    scorer, table = scorer_of(entry), embedded().toArrow()[:ROWS]
    rows = [row.asDict() for row in embedded().take(ROWS)]
    expected = transformed(entry.ready, table, scorer)
    columns = {name: plain_values(each) for name, each in zip(scorer.outputSchema.names, scorer.score(table))}
    for results in (
        scorer.score(rows),
        [scorer.score(row) for row in rows],
        [scorer.score(plain(row)) for row in rows],
        [dict(zip(columns, values)) for values in zip(*columns.values())],
    ):
        for found, wanted in zip(results, expected, strict=True):
            assert_same_result(found, wanted)
    assert not all(each.get(SKIPPED) for each in expected)
    assert scorer._programs.by_classes, "the single rows were not traced"


def odd_values(usual):
    if isinstance(usual, float):
        return [None, math.nan, math.inf, -1.0, 99.5]
    if isinstance(usual, int):
        return [None, 12345]
    if isinstance(usual, str):
        return [None, "", "never seen"]
    if isinstance(usual, list):
        return [None, [], ["never seen"]]
    return [None, DenseVector([1.0] * 7), *(DenseVector([cell] * len(usual)) for cell in (math.nan, -9.5, 0))]


@every_transformer
def test_bad_rows(entry):
    scorer, table = scorer_of(entry), embedded().toArrow()[:ROWS]
    rows = [row.asDict() for row in embedded().take(ROWS)]
    place = next(place for place, each in enumerate(scorer.score(rows)) if not each.get(SKIPPED))
    good, usual, name = rows[place], [scorer.score(rows[place]) for _ in range(2)][1], entry.needs
    for value in odd_values(good[name]):
        column = from_python([value], table[name].type, name)
        bad, alone = (
            good | {name: value},
            table[place : place + 1].drop_columns(name).append_column(name, column),
        )
        try:
            (expected,) = transformed(entry.ready, alone, scorer)
        except FiresteelError as error:
            for given, where in ((bad, ""), ([good, good, bad], "in row 2, "), (alone, "in row 0, ")):
                with pytest.raises(type(error)) as caught:
                    scorer.score(given)
                assert str(caught.value) == f"{error.stage}: {where}{error.args[0]}"
            continue
        assert_same_result(scorer.score(bad), expected)
        for found, wanted in zip(scorer.score([good, bad, good]), [usual, expected, usual], strict=True):
            assert_same_result(found, wanted)
    for bad in ({key: value for key, value in good.items() if key != name}, good | {name: [{"a": "text"}]}):
        with pytest.raises(FiresteelError, match=repr(name)):
            scorer.score(bad)
