"""Fit a forest, of which one decision tree is a special case."""

import math
import operator
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.bagging import Bagging, Binned
from firesteel.algorithms.trees.bins import Bins
from firesteel.algorithms.trees.forest import Forest
from firesteel.algorithms.trees.grow import Grower
from firesteel.algorithms.trees.levels import grow_by_levels
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.algorithms.trees.rules import Rules
from firesteel.algorithms.trees.survey import Settings, gappy_slots, reweighted, survey
from firesteel.algorithms.trees.table import Columns
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.progress import progress
from firesteel.core.threads import thread_count


def fit_forest(data: Dataset[Examples], settings: Settings) -> Forest:
    """It reads `data` several times, so the caller should persist it."""
    census, bins = survey(data, settings, gappy_slots(data, settings))
    if power := census.excess_power:
        return fit_forest(data.map(partial(reweighted, -power)), settings).reweighted(power)
    rules = settings.rules(census)
    classes = max(settings.classes, len(census.totals)) if rules.classes else 0
    bagging = Bagging(settings.trees, settings.rate, settings.replace, settings.seed)
    binned = data.map(partial(Binned.of, bins=bins, rules=rules, seed=settings.seed))
    row_bytes = 8 * (bins.words + rules.amounts + 2) + 16 * census.entries / census.rows
    with progress("Growing trees", settings.trees) as advance:
        if census.rows * row_bytes <= data.task_bytes:
            nodes, roots = _grow_whole(binned, bins, rules, bagging, advance)
        else:
            budget = min(settings.histogram_bytes, data.task_bytes)
            with _pooled(binned, census.rows, row_bytes, settings.trees) as (kept, distinct):
                nodes = grow_by_levels(kept, distinct, bins, rules, bagging, row_bytes, budget, advance)
            roots = np.arange(settings.trees)

    # A tree that drew no row with any weight predicts from all of them.
    empty = roots[nodes.stats[roots, : max(classes, 1)].sum(axis=1) == 0]
    nodes.stats[empty] = census.stats(rules)
    if classes == 1:
        nodes = nodes._replace(stats=np.delete(nodes.stats, 1, axis=1))
    return Forest(nodes, roots, census.width, classes)


@contextmanager
def _pooled(
    data: Dataset[Binned], rows: int, row_bytes: float, trees: int
) -> Iterator[tuple[Dataset[Binned], int]]:
    """The persisted blocks, and the rows in their tables.

    Every tree reads and shuffles each of those. So where rows repeat within blocks, one shuffle that merges
    them across blocks soon pays.
    """

    def distinct_rows(blocks: Dataset[Binned]) -> int:
        return blocks.aggregate(lambda block: len(block.table.words), operator.add)

    with ExitStack() as held:
        kept = held.enter_context(data.persist())
        distinct = distinct_rows(kept)
        if trees >= 8 and distinct < 0.9 * rows:
            groups = math.ceil(2 * rows * row_bytes / kept.task_bytes)
            pooled = kept.regroup(
                lambda block: block.scattered(groups), lambda _, parts: Binned.stack(parts), groups
            )
            kept = held.enter_context(pooled.persist())
            distinct = distinct_rows(kept)
        yield kept, distinct


def _grow_whole(
    data: Dataset[Binned], bins: Bins, rules: Rules, bagging: Bagging, advance: Callable[[int], None]
) -> tuple[Nodes, Array]:
    """Every task gets all the rows, and grows a few trees."""
    block, trees = Binned.stack(data.collect()), len(bagging.keys)
    grow = partial(_grow_trees, block, block.table.by_column(len(bins.features)), bins, rules, bagging)
    # Small tasks end together, and large ones reuse their room.
    step = max(min(trees // (4 * thread_count()), (1 << 21) // len(block.keys)), 1)
    tasks = data.tasks(grow, [range(start, min(start + step, trees)) for start in range(0, trees, step)])

    def report(grown: list[Nodes]) -> list[Nodes]:
        advance(len(grown))
        return grown

    batches = (tasks if data.remote else tasks.map(report)).collect()
    return Nodes.join([tree for batch in batches for tree in batch])


def _grow_trees(
    block: Binned, columns: Columns, bins: Bins, rules: Rules, bagging: Bagging, trees: range
) -> list[Nodes]:
    grower, size = Grower(block.table, columns, bins, rules), len(block.table.words)
    amounts, rows = np.empty((size, rules.amounts)), np.empty(size, np.uint32)
    return [
        grower.grow(amounts, bagging.draw(block, tree, amounts, rows), int(bagging.keys[tree]))
        for tree in trees
    ]
