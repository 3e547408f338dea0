"""A fit with all the ratings in one process."""

from collections.abc import Callable
from dataclasses import dataclass

from firesteel.algorithms.als.factors import Factors, is_wide
from firesteel.algorithms.als.ratings import Ratings, Rows, joined, numbered
from firesteel.algorithms.als.settings import Settings
from firesteel.algorithms.als.step import Schedule
from firesteel.core.arrays import Array
from firesteel.core.threads import parallel_map


@dataclass(frozen=True)
class Whole:
    more_users: bool
    many: Array
    few: Array
    by_many: Rows
    by_few: Rows

    @staticmethod
    def of(blocks: list[Ratings]) -> "Whole":
        *sides, values = zip(*blocks)
        users, items = parallel_map(lambda side: numbered(joined(side)), sides)
        more_users = len(users[0]) >= len(items[0])
        (many, rows), (few, others) = (users, items) if more_users else (items, users)
        by_many = Rows.of(rows, len(many), others, joined(values))
        return Whole(more_users, many, few, by_many, by_many.transposed(len(few)))

    @property
    def wide(self) -> bool:
        return is_wide(self.many)

    def fit(self, settings: Settings, advance: Callable[[int], None]) -> tuple[Factors, Factors]:
        of_many, of_few = parallel_map(lambda rows: Schedule.of(rows, settings), [self.by_many, self.by_few])
        many, few = settings.first_vectors(self.many, "larger"), settings.first_vectors(self.few, "smaller")
        for _ in range(settings.iterations):
            few = of_few.solve(many, settings.gram(many))
            many = of_many.solve(few, settings.gram(few))
            advance(1)
        return Factors(self.many, many), Factors(self.few, few)
