"""Fitting lists of stages: stages that the lists share are fitted once, and independent ones in one pass."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import takewhile
from typing import Any

from firesteel.core.schema import Schema
from firesteel.engine import Frame
from firesteel.ml.leakage import cross_fits
from firesteel.ml.pipeline.likeness import Kinds, alike
from firesteel.ml.pipeline.running import (
    Outcome,
    apply_stages,
    check_stages,
    columns_picked,
    columns_read,
    introduced,
    is_estimator,
    is_ours,
    train_variants,
)
from firesteel.ml.stage import Learner, OnePassLearner, RowTransformer, Trained, train_together
from firesteel.ml.stage.recording import follow


def shared_start(recipes: Sequence[Sequence[Any]]) -> list[Any]:
    """The stages with which all of the lists begin."""
    steps = takewhile(lambda step: all(alike(step[0], stage) for stage in step), zip(*recipes))
    return [step[0] for step in steps]


def fit_recipes(frame: Frame, recipes: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """The fitted stages of each list."""
    return [[each.model for each in recipe] for recipe in train_recipes(frame, recipes)]


def train_recipes(frame: Frame, recipes: Sequence[Sequence[Any]]) -> list[list[Trained[Any]]]:
    """Each list's fitted stages, with their stand-ins. Later stages learn from what the stand-ins give."""
    recipes = [introduced(recipe, recipe) for recipe in recipes]
    for recipe in recipes:
        check_stages(recipe, frame)
    start = shared_start(recipes)
    fitted: list[Trained[Any]] = []
    with ExitStack() as kept:
        fresh = True
        while True:
            rests = [recipe[len(fitted) :] for recipe in recipes]
            if not any(is_estimator(stage) for rest in rests for stage in rest):
                return [[*fitted, *map(Trained.plainly, rest)] for rest in rests]
            if fresh and cross_fits(rests):
                frame = frame.with_fixed_keys()
            if fresh and _rereads(rests):
                frame = kept.enter_context(frame.persist(_columns_ahead(rests, frame.schema)))
            if len(fitted) == len(start):
                return [[*fitted, *rest] for rest in _fit_branches(frame, rests)]
            trained = _fit_next(before := frame, start[len(fitted) :])
            trained, frame = _advance(frame, trained, [rest[len(trained) :] for rest in rests])
            fitted += trained
            if fresh := frame.source is not before.source:
                follow(before, frame)
                for recipe in recipes:
                    check_stages(recipe[len(fitted) :], frame)


def _advance(frame: Frame, trained: list[Trained[Any]], later: Any) -> tuple[list[Trained[Any]], Frame]:
    """The rows that the later stages learn from, and stand-ins that will give those very rows again."""
    after = apply_stages([each.stand_in for each in trained], frame)
    if after.source is frame.source or not cross_fits(later):
        return trained, after
    outcome = Outcome(after)
    return [replace(each, stand_in=outcome) for each in trained], outcome.frame


def _ahead(stages: Sequence[Any]) -> list[Any]:
    """The stages up to the first that needs the frame in another form."""
    return list(takewhile(lambda s: is_ours(s) and isinstance(s, Learner | RowTransformer), stages))


def _rereads(recipes: Sequence[Sequence[Any]]) -> bool:
    return any(sum(map(is_estimator, _ahead(recipe))) > 1 for recipe in recipes)


def _columns_ahead(recipes: Sequence[Sequence[Any]], schema: Schema) -> list[str]:
    stages = [stage for recipe in recipes for stage in _ahead(recipe)]
    return [*columns_read(stages), *columns_picked(stages, schema)]


def _fit_next(frame: Frame, stages: Sequence[Any]) -> list[Trained[Any]]:
    """Fit the first stage, and those right after it that can share its pass."""
    together: list[OnePassLearner[Any]] = []
    written: set[str] = set()
    for stage in stages:
        if not (is_ours(stage) and isinstance(stage, OnePassLearner)):
            break
        if any(name.lower().strip("`") in written for name in stage._reads()):
            break
        together.append(stage)
        written.update(name.lower() for name in stage._writes())
        if stage._drops_rows():
            break
    if together:
        return train_together(frame, together)
    return train_variants(frame, stages[:1]) if is_estimator(stages[0]) else [Trained.plainly(stages[0])]


def _fit_branches(frame: Frame, recipes: Sequence[Sequence[Any]]) -> list[list[Trained[Any]]]:
    """For lists that differ in their first stage."""
    kinds, groups = Kinds(), defaultdict(list)
    for index, recipe in enumerate(recipes):
        if recipe:
            groups[kinds.number(recipe[0])].append(index)
    branches = [(recipes[members[0]][0], members) for members in groups.values()]
    estimators = [head for head, _ in branches if is_estimator(head)]
    trained = iter(train_variants(frame, estimators) if estimators else [])
    results: list[list[Trained[Any]]] = [[] for _ in recipes]
    for head, members in branches:
        first = next(trained) if is_estimator(head) else Trained.plainly(head)
        tails = [recipes[index][1:] for index in members]
        if any(is_estimator(stage) for tail in tails for stage in tail):
            (first,), after = _advance(frame, [first], tails)
            rests = train_recipes(after, tails)
        else:
            rests = [list(map(Trained.plainly, tail)) for tail in tails]
        for index, rest in zip(members, rests):
            results[index] = [first, *rest]
    return results
