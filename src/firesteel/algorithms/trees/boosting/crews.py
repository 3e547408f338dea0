"""Who answers the questions about a tree: threads that keep their shards, or passes over stored lots."""

import math
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, repeat
from typing import cast

from firesteel.algorithms.trees.boosting.lots import Lot
from firesteel.algorithms.trees.boosting.shard import Answer, Plan, Question, Shard
from firesteel.algorithms.trees.histogram import add_up
from firesteel.algorithms.trees.nodes import Nodes
from firesteel.core.arrays import Array
from firesteel.core.dataset import Dataset
from firesteel.core.memory import BlockStore, size_of
from firesteel.core.threads import brief_map, parallel_map, thread_count

Crew = Callable[[Question], Answer]

_SHARD_ROWS = 1 << 16  # whose amounts stay in a core's own cache
_THREAD_WORDS = 1 << 17  # Less work than this does not repay waking a thread.
_MERGING = 3  # copies of the lots that merging them holds
_STORING = 40  # what storing the lots again costs, counted in trees added to their scores


def gathered(lots: Dataset[Lot]) -> Lot | None:
    """All the lots as one, if the driver may hold them, or if merging their repeated rows leaves few."""
    total, limit = lots.aggregate(size_of, operator.add), max(lots.task_bytes, lots.driver_bytes)
    BlockStore.make_room(_MERGING * min(total, 2 * limit))  # now, since a pile would pin its lots
    if total <= lots.driver_bytes:
        return Lot.stack(lots.collect())

    def if_small(pile: list[Lot]) -> list[Lot]:
        return [lot] if pile and size_of(lot := Lot.stack(pile)) <= limit else []

    def merge(left: list[Lot], right: list[Lot]) -> list[Lot]:
        """Waiting until the pile has doubled keeps the work linear. An empty one has outgrown the limit."""
        pile = left + right if left and right else []
        size = 2 * sum(len(lot.totals) + len(lot.held) for lot in pile[:1])
        return if_small(pile) if sum(len(lot.totals) + len(lot.held) for lot in pile) >= size else pile

    return next(iter(if_small(lots.aggregate(lambda lot: if_small([lot]), merge))), None)


def on_threads(whole: Lot, plan: Plan) -> Crew:
    """The shards depend on the table alone, so that the sums do not depend on the thread count."""
    rows = len(whole.totals)
    least = 2 if rows * (plan.bins.words + 1) + len(whole.rows.table.entries) > _THREAD_WORDS else 1
    count = min(max(1 << math.ceil(math.log2(-(-rows // _SHARD_ROWS))), least), rows)
    shards = list(parallel_map(partial(Shard, plan=plan), whole.cut(count)))
    step = 4 * thread_count()  # All the shards' histograms at once might not fit.
    waves = [shards[start : start + step] for start in range(0, count, step)]

    def ask(question: Question) -> Answer:
        answers = (brief_map(lambda shard: shard.answer(question), wave) for wave in waves)
        return reduce(add_up, chain.from_iterable(answers))

    return ask if count > 1 else shards[0].answer


def in_passes(lots: Dataset[Lot], plan: Plan) -> AbstractContextManager[Crew]:
    return (
        _on_executors(lots, plan) if lots.remote else nullcontext(_streamed(cast(Iterable[Lot], lots), plan))
    )


def _streamed(lots: Iterable[Lot], plan: Plan) -> Crew:
    """The scores have a store of their own, which the first pass of each tree renews."""
    scores: Iterable[Array | None] = repeat(None)
    stored = 0

    def ask(question: Question) -> Answer:
        nonlocal scores, stored
        total: list[Answer] = []

        def answer(block: tuple[Lot, Array | None]) -> tuple[Answer, Array]:
            shard = Shard(block[0], plan, block[1], stored)
            return shard.answer(question), shard.scores

        def new_scores() -> Iterator[Array]:
            for found, own in parallel_map(answer, zip(lots, scores)):
                total[:] = [reduce(add_up, [*total, found])]
                yield own

        if question.tree > stored:
            scores, stored = BlockStore(new_scores()), question.tree
        else:
            deque(new_scores(), maxlen=0)
        return total[0]

    return ask


@contextmanager
def _on_executors(lots: Dataset[Lot], plan: Plan) -> Iterator[Crew]:
    """A pass keeps nothing, so each adds the latest trees to the stored scores again.

    Once that has cost as much as storing new scores would, they are stored. They are made from the original
    lots, so that Spark's lineage stays short.
    """
    scored: Dataset[tuple[Lot, Array | None]] = lots.map(lambda lot: (lot, None))
    stored = wasted = 0

    def ask(question: Question) -> Answer:
        nonlocal scored, stored, wasted
        tree, grown = question.tree, list(question.grown)
        recent = question._replace(grown=grown[stored:])
        answer = scored.aggregate(partial(_answer, plan, stored, recent), add_up)
        wasted += tree - stored
        if wasted > tree + _STORING and len(question.batch):
            with kept.pop_all():  # The old scores go once the new ones are there.
                scored = kept.enter_context(lots.map(partial(_scored, plan, grown)).persist())
            stored, wasted = tree, 0
        return answer

    with ExitStack() as kept:
        yield ask


def _answer(plan: Plan, trees: int, question: Question, block: tuple[Lot, Array | None]) -> Answer:
    return Shard(block[0], plan, block[1], trees).answer(question)


def _scored(plan: Plan, grown: list[Nodes], lot: Lot) -> tuple[Lot, Array | None]:
    (shard := Shard(lot, plan)).catch_up(grown, len(grown))
    table = lot.rows.table._replace(words=shard.by_word.T)  # in the order that the next shard wants
    return replace(lot, rows=replace(lot.rows, table=table)), shard.scores
