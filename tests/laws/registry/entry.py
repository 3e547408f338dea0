from functools import cached_property

from firesteel.ml.param.declaration import ADDITION
from firesteel.ml.util.portability import nested_stages
from tests.compare import OURS
from tests.laws.sample import embedded


class Entry:
    """A stage's class, a column that it and its model read, and settings that fit the table in sample.py.

    `build` gives the settings that hold a library's own objects. `random` marks a fit that depends on
    where the rows lie. Without `same_metadata`, Spark's `ml_attr` is wrong, and is not compared.
    Without `needs_rows`, an empty frame is no fault. The table of a stage that only mines a frame must
    equal Spark's, unless it is `random`. `joins_on` names the columns by which MLlib's `transform` joins the
    frame to a table, which reorders the rows, and in Spark 4 changes the types of those columns.
    """

    def __init__(
        self,
        name,
        needs,
        build=lambda ml: {},
        *,
        random=False,
        same_metadata=True,
        needs_rows=True,
        joins_on=(),
        **settings,
    ):
        self.name, self.needs, self.random, self.same_metadata = name, needs, random, same_metadata
        self.needs_rows, self.joins_on, self._build, self._settings = needs_rows, joins_on, build, settings

    def make(self, ml=OURS):
        stage = getattr(ml, self.name)()
        for name, value in (self._settings | self._build(ml)).items():
            stage.set(stage.getParam(name), value)
        return stage

    @cached_property
    def releases(self):
        """The releases after 3.5 that its classes come from, with ADDITION for whatever is ours alone."""
        stages = list(nested_stages(self.make()))
        added = {param.since for stage in stages for param in stage._paramMap} & {ADDITION}
        return {stage._since for stage in stages if stage._since} | added

    @cached_property
    def ready(self):
        """Ours, fitted if it needs that. The laws share it, so they must not change it."""
        stage = self.make()
        return stage.fit(embedded()) if hasattr(stage, "fit") else stage
