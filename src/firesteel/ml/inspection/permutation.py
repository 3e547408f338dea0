"""How much a model's score falls when one input is shuffled."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from firesteel.core.errors import IllegalArgumentException, blame, shown, suggestion
from firesteel.core.random import salted
from firesteel.core.schema import is_vector
from firesteel.engine import Frame, open_frame
from firesteel.ml.inspection.features import features_of, grouped, traced_inputs
from firesteel.ml.inspection.parts import Parts, named_by, parts_of
from firesteel.ml.inspection.trials import Input, Trials, check_evaluator
from firesteel.ml.param.arguments import check_count
from firesteel.ml.pipeline.running import measure
from firesteel.ml.table import Table

_MOST_UNNAMED = 100  # A vector with more slots, none of them named, is shuffled whole.
_WEIGHTS = "firesteel_unshuffled_weights"


def permutationImportance(
    model: Any,
    frame: Any,
    evaluator: Any,
    *,
    inputCols: Sequence[str] | None = None,
    numRepeats: int = 5,
    numRows: int = 100_000,
    seed: int = 0,
) -> Table:
    """For each input column, how much worse the score gets once its values are shuffled among the rows.

    `importance` and `std` are the mean and the spread over `numRepeats` shuffles, largest first. The work
    is done on a random sample of at most `numRows` rows, which is brought to the driver.
    """
    with blame("permutationImportance"):
        check_count("numRepeats", numRepeats, 1)
        check_evaluator(evaluator)
        parts, frame = parts_of(model), open_frame(frame)
        trials = Trials.of(parts, frame, [evaluator], (), numRows, seed)
        inputs = _chosen(list(_inputs(parts, frame, evaluator)), inputCols)
        trials, evaluator = _with_fixed_weights(trials, evaluator)
        rows, draw = trials.rows, np.random.default_rng(salted(seed, "shuffles"))
        orders = [draw.permutation(len(rows)) for _ in range(numRepeats)]

        def score(trial: tuple[Input, Any]) -> float:
            each, order = trial
            return measure(evaluator, trials.scored(each.replaced(rows, each.values(rows).take(order))))

        if not np.isfinite(usual := measure(evaluator, trials.scored(rows))):
            raise IllegalArgumentException(
                f"the model's score is {shown(usual)}. Drop the rows that it cannot predict."
            )
        scores = np.reshape(trials.each(score, product(inputs, orders), len(rows)), (len(inputs), numRepeats))
    losses = usual - scores if evaluator.isLargerBetter() else scores - usual
    order = np.argsort(-losses.mean(axis=1), kind="stable")
    names, losses = [inputs[place].name for place in order], losses[order]
    return Table({"column": names, "importance": losses.mean(axis=1), "std": losses.std(axis=1)})


def _inputs(parts: Parts, frame: Frame, evaluator: Any) -> Iterator[Input]:
    """The columns that feed the features. A vector gives way to the columns that it was assembled from."""
    learner, schema = parts.needed_learner(), frame.schema
    needed, is_certain = traced_inputs(parts, frame)
    if not named_by(learner, "featuresCol"):
        yield from (Input(schema[name].name, schema[name].name) for name in needed)
        return
    features = features_of(parts, frame)
    for name, traced in features.inputs.items():
        if name in schema and is_vector(schema[name].type):
            owners, codes = grouped(traced)
            if owners == [name] and len(codes) <= _MOST_UNNAMED:
                owners, codes = list(traced.names), np.arange(len(codes))
            for code, owner in enumerate(owners):
                yield Input(owner, name, np.flatnonzero(codes == code) if len(owners) > 1 else None)
        elif name in schema:
            yield Input(name, name)
    if not is_certain:  # A stage may read columns that it does not name.
        known = {
            *features.inputs,
            *(n for s in (learner, evaluator) for n in named_by(s, "labelCol", "weightCol")),
        }
        yield from (Input(name, name) for name in schema.names if name not in known)
    else:
        yield from (
            Input(schema[n].name, schema[n].name) for n in named_by(learner, "offsetCol") if n in schema
        )


def _chosen(inputs: list[Input], names: Sequence[str] | None) -> list[Input]:
    if names is None:
        return inputs
    known = {each.name: each for each in inputs} | {
        each.column: Input(each.column, each.column) for each in inputs
    }
    for name in (names := [names] if isinstance(names, str) else names):
        if name not in known:
            raise IllegalArgumentException(
                f"no feature comes from column {shown(name)}. {suggestion(str(name), known)}"
            )
    return [known[name] for name in dict.fromkeys(names)]


def _with_fixed_weights(trials: Trials, evaluator: Any) -> tuple[Trials, Any]:
    """A column may be both a feature and the evaluator's weights, and only the feature is to be shuffled."""
    for field in (trials.schema[name] for name in named_by(evaluator, "weightCol") if name in trials.schema):
        if _WEIGHTS in (kept := trials.with_copy(field.name, _WEIGHTS)).scored(kept.rows).schema:
            return kept, evaluator.copy({evaluator.weightCol: _WEIGHTS})
    return trials, evaluator
