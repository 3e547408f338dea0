from functools import cached_property

from tests.compare import OURS
from tests.laws.sample import embedded


class Entry:
    """A stage's class, a column that it and its model read, and settings that fit the table in sample.py.

    `build` gives the settings that hold a library's own objects. `random` marks a fit that depends on
    where the rows lie.
    """

    def __init__(self, name, needs, build=lambda ml: {}, *, random=False, **settings):
        self.name, self.needs, self.random = name, needs, random
        self._build, self._settings = build, settings

    def make(self, ml=OURS):
        stage = getattr(ml, self.name)()
        for name, value in (self._settings | self._build(ml)).items():
            stage.set(stage.getParam(name), value)
        return stage

    @cached_property
    def ready(self):
        """Ours, fitted if it needs that. The laws share it, so they must not change it."""
        stage = self.make()
        return stage.fit(embedded()) if hasattr(stage, "fit") else stage
