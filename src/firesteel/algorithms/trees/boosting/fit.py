"""Grow tree after tree, each level by level, on what the earlier ones got wrong."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from firesteel.algorithms.examples import Examples
from firesteel.algorithms.trees.bagging import Bagging
from firesteel.algorithms.trees.boosting.crews import Crew, gathered, in_passes, on_threads
from firesteel.algorithms.trees.boosting.ensemble import Ensemble
from firesteel.algorithms.trees.boosting.lots import Lot, training_rows
from firesteel.algorithms.trees.boosting.residuals import FROM_TOTALS, targets
from firesteel.algorithms.trees.boosting.shard import Plan, Question
from firesteel.algorithms.trees.forest import Forest
from firesteel.algorithms.trees.histogram import histogram_size
from firesteel.algorithms.trees.kernels import outer
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.algorithms.trees.survey import Settings, gappy_slots, reweighted, survey
from firesteel.algorithms.trees.tops import Tops
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.progress import progress

_NOISE = 1e-24  # as a share of the root's mean square: a smaller gain comes of rounding in a subtraction
_DUST = 1e-13  # as a share of the root's weight: what such rounding may leave to rows that weigh nothing


@dataclass(frozen=True)
class Boosted:
    """A fit, which holds those with fewer iterations too."""

    forest: Forest
    step: float
    useful: list[int]  # by iteration: how many trees a fit that ended there would keep

    def after(self, iterations: int) -> Ensemble:
        trees = self.useful[:iterations][-1]
        return Ensemble(self.forest.part(slice(trees)), np.array([1.0] + [self.step] * (trees - 1)))


def fit_boosted(data: Dataset[Examples], fits: Sequence[Settings]) -> list[Boosted]:
    """Fits that bin and label alike, and so share their rows. The caller should persist `data`."""
    first = fits[0]
    census, bins = survey(data.map(training_rows), first, gappy_slots(data, first))
    if power := census.excess_power:
        tamed = fit_boosted(data.map(partial(reweighted, -power)), fits)
        return [replace(each, forest=each.forest.reweighted(power)) for each in tamed]
    singly = any(each.rate < 1 or each.loss not in FROM_TOTALS for each in fits)
    pack = partial(
        Lot.of, bins=bins, rules=first.rules(census), seed=first.seed, loss=first.loss, singly=singly
    )
    overall = census.stats(first.rules(census))
    overall[1] = targets(first.loss, overall[1] / overall[0]) * overall[0]
    results = []
    with data.map(pack).persist() as lots, progress("Boosting", sum(each.trees for each in fits)) as advance:
        whole = gathered(lots)
        for each in fits:
            bagging = Bagging(each.trees + 1, each.rate, False, each.seed)
            plan = Plan(bins, each.rules(census), bagging, each.rate < 1, each.loss, each.step)
            budget = min(each.histogram_bytes, lots.task_bytes)
            with nullcontext(on_threads(whole, plan)) if whole else in_passes(lots, plan) as crew:
                grown, useful = _Booster(crew, plan, budget).boost(each, overall, advance)
            results.append(Boosted(Forest(*Nodes.join(grown), census.width, 0), each.step, useful))
    return results


class _Booster:
    def __init__(self, crew: Crew, plan: Plan, histogram_bytes: int) -> None:
        self._crew, self._plan, self._tops = crew, plan, Tops(plan.bins, plan.rules)
        self._per_pass = max(histogram_bytes // (8 * histogram_size(plan.bins, plan.rules)), 1)
        self._grown: list[Nodes] = []

    def boost(
        self, settings: Settings, overall: Array, advance: Callable[[], None]
    ) -> tuple[list[Nodes], list[int]]:
        """The trees, and how many are useful after each. `overall` has the stats of all the labels."""
        useful, best, rules = list[int](), math.inf, self._plan.rules
        for tree in range(settings.trees + 1):
            level = self._tops.plant(self._plan.bagging.keys[tree : tree + 1])
            sums, root, squares, (loss, weight) = self._ask(0, level[: tree < settings.trees])
            if tree:
                self._grown[-1].stats[:, 3] = squares
                error = loss / weight if weight else None
                if error is not None and best - error < settings.tolerance * max(error, 0.01):
                    break
                useful.append(tree if error is None or error < best or tree == 1 else useful[-1])
                best = best if error is None else min(best, error)
                advance()
            if tree == settings.trees:
                break
            if root[0]:
                self._tops.nodes.stats[0] = root
                self._tops.rules = rules._replace(
                    min_gain=max(rules.min_gain, _NOISE * root[3] / root[0]),
                    min_weight=max(rules.min_weight, _DUST * root[0]),
                )
                self._grow(level, sums)
            elif not tree:  # It drew no row with any weight, and the others must start from something.
                self._tops.nodes.stats[0] = overall
            self._grown.append(self._tops.nodes)
        return self._grown, useful

    def _ask(self, settled: int, batch: Array) -> tuple[Array, ...]:
        return self._crew(Question(len(self._grown), self._grown, self._tops.nodes, settled, batch))

    def _grow(self, level: Array, first: Array) -> None:
        """From the root, and its histogram."""
        tops, rules, children = self._tops, self._plan.rules, self._tops.split(level, first)
        sums: Array | None = first  # of the whole level, if they fit
        for _ in range(1, rules.max_depth):
            if not len(children):
                return
            parents, level, settled = level, children, int(children[0]["node"])
            if len(level) > self._per_pass:
                batches = np.split(level, range(self._per_pass, len(level), self._per_pass))
                children = np.concatenate([tops.split(each, self._ask(settled, each)[0]) for each in batches])
                sums = None
                continue
            if sums is None or rules.picks < len(tops.bins.features):
                sums = self._ask(settled, level)[0]
            else:  # Only the smaller of two siblings is summed.
                counts = level["count"]
                smaller = np.arange(0, len(level), 2) + (counts[1::2] < counts[::2])
                found, above = self._ask(settled, level[smaller])[0], sums
                sums = np.empty((len(level), above.shape[1]))
                _subtract(tops.nodes.splits, parents, above, smaller, found, sums)
            children = tops.split(level, sums)


@outer
def _subtract(splits: Array, parents: Array, above: Array, smaller: Array, found: Array, sums: Array) -> None:
    pair = 0
    for index in range(len(parents)):
        if splits[parents[index].node].feature >= 0:
            whole, part, own, other = above[index], found[pair], sums[smaller[pair]], sums[smaller[pair] ^ 1]
            for place in range(len(whole)):
                own[place], other[place] = part[place], whole[place] - part[place]
            pair += 1
