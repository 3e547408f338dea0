"""One-pass summaries of a vector column, with its values checked. Tests and selectors share them."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from firesteel.algorithms.moments import Moments
from firesteel.algorithms.statistics.chi_square import ChiSquare
from firesteel.algorithms.statistics.contingency import MAX_CATEGORIES, Contingency
from firesteel.algorithms.statistics.f_tests import Anova, Regression, f_test
from firesteel.algorithms.statistics.significance import Significance
from firesteel.algorithms.wide_moments import RunningMoments
from firesteel.core.arrays import Array
from firesteel.core.block import Block
from firesteel.core.dataset import Survey
from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.matrix import Matrix
from firesteel.core.schema import Field
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.stage import OnePass

R = TypeVar("R")
S = TypeVar("S")


def of_finite_vectors(
    source: Field, width: int | None, summarise: Callable[[Matrix, Block], S], witness: Callable[[S], Array]
) -> Callable[[Block], S]:
    """`witness` gives a part of the summary that any NaN or infinity would reach."""

    def checked(block: Block) -> S:
        with np.errstate(invalid="ignore", over="ignore"):
            summary = summarise(columns.read_vectors(block, source, width), block)
        if not np.isfinite(witness(summary)).all():  # Only then is it worth a search for the value.
            columns.read_finite_vectors(block, source)
        return summary

    return checked


def moments(source: Field, width: int | None) -> OnePass[RunningMoments, Moments]:
    def finish(running: RunningMoments) -> Moments:
        columns.check_spread((found := running.total()).squares, source.name)
        return found

    summarise = of_finite_vectors(
        source, width, lambda matrix, _: RunningMoments.of(matrix), lambda found: found.witness
    )
    return OnePass([source.name], Survey(summarise, RunningMoments.merge), finish)


def chi_square(frame: Frame, features_col: str, label_col: str) -> OnePass[Contingency, ChiSquare]:
    source, label = (
        columns.vector_field(frame.schema, features_col),
        columns.number_field(frame.schema, label_col).name,
    )

    def checked(table: Contingency) -> Contingency:
        if (slot := table.crowded_slot()) is None:
            return table
        name, place = label, ""
        if slot < table.width:
            origin = source.slots and source.slots.label(slot)
            name, place = (
                source.name,
                f" in slot {slot}" + (f", which comes from {shown(origin)}" if origin else ""),
            )
        raise IllegalArgumentException(
            f"column {shown(name)} holds more than {MAX_CATEGORIES:,} distinct values{place}. "
            "The chi-squared test needs categories, so bin them with QuantileDiscretizer."
        )

    count = of_finite_vectors(
        source,
        frame.width(source),
        lambda matrix, block: Contingency.of(matrix, columns.read_labels(block, label)),
        lambda table: table.parts[0].values,
    )
    survey = Survey[Block, Contingency](
        lambda block: checked(count(block)), lambda left, right: checked(left.merge(right))
    )
    return OnePass([source.name, label], survey, lambda table: ChiSquare.of(checked(table.added_up())))


def f_tests(
    frame: Frame, features_col: str, label_col: str, kind: type[Anova | Regression]
) -> OnePass[Any, Significance]:
    source, label = (
        columns.vector_field(frame.schema, features_col),
        columns.number_field(frame.schema, label_col).name,
    )

    def finish(fit: Anova | Regression) -> Significance:
        columns.check_spread(fit.slots.squares, source.name)
        if isinstance(fit, Regression) and not np.isfinite(fit.label.squares).all():
            fault = "values whose variance overflows. Divide them by a large constant"
        elif not fit.parameters:
            fault = "only one value, so no slot can be tested against it. Check the filters before this stage"
        elif fit.slots.weight <= fit.parameters + 1:
            fault = "too few rows for its values. Add rows or, for a number, set labelType to 'continuous'"
        else:
            return f_test(fit)
        raise IllegalArgumentException(f"column {shown(label)} holds {fault}.")

    summarise = of_finite_vectors(
        source,
        frame.width(source),
        lambda matrix, block: kind.of(matrix, columns.read_labels(block, label)),
        lambda fit: fit.slots.mean,
    )
    return OnePass([source.name, label], Survey[Block, Any](summarise, kind.merge), finish)


def check_two_rows(rows: float, source: Field) -> None:
    if rows < 2:
        raise IllegalArgumentException(
            f"column {shown(source.name)} has one row, and a covariance needs two. Check the filters."
        )


def then(plan: OnePass[Any, S], function: Callable[[S], R]) -> OnePass[Any, R]:
    return OnePass(plan.columns, plan.survey, lambda summary: function(plan.finish(summary)))


def run(frame: Frame, plan: OnePass[Any, S]) -> S:
    return plan.finish(frame.dataset(plan.columns).aggregate(plan.survey.summarise, plan.survey.merge))
