"""Which columns each group gets, and which must never become features unasked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from firesteel.core.errors import FiresteelError
from firesteel.core.schema import Schema
from firesteel.ml.feature.recipes.formula import Formula
from firesteel.ml.feature.recipes.groups import DROP, REMAINDER, ColumnSelector, Group
from firesteel.ml.util.portability import nested_stages

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")  # as Arrow and Parquet store it


def choose_columns(groups: Sequence[Group], schema: Schema, excluded: Sequence[str]) -> list[Group]:
    """The groups that add to the vector, each with its columns as the schema spells them.

    A selector passes over a column that is excluded, that one of those was indexed from, or that any
    group names or drops. The remainder also passes over those that a selector took.
    """

    def spelled(names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(schema[name].name if name in schema else name for name in names))

    def matched(selector: ColumnSelector) -> list[str]:
        return [field.name for field in schema if field.name not in taken and selector.matches(field)]

    taken = {*spelled(excluded), *filter(_PANDAS_INDEX.fullmatch, schema.names)}
    taken |= {f.attribute.source for f in schema if f.name in taken and f.attribute and f.attribute.source}
    taken.update(schema[name].name for group in groups for name in group.names)
    for name, steps, selector in groups:
        if steps == DROP and name != REMAINDER and isinstance(selector, ColumnSelector):
            taken.update(matched(selector))
    chosen: list[Group] = []
    for group in (group for group in groups if group.steps != DROP):
        if group.name == REMAINDER:
            taken.update(name for earlier in chosen for name in earlier.names)
        names = matched(group.columns) if isinstance(group.columns, ColumnSelector) else spelled(group.names)
        chosen += [group._replace(columns=names)] if names else []
    return chosen


def target_columns(stages: Sequence[Any]) -> list[str]:
    """The stages' labels, weights and folds, what those are made from, and what is made from a label."""
    every = list(nested_stages(list(stages)))
    links = [link for stage in every for link in _links(stage)]
    backwards = [(output, source) for source, output in reversed(links)]
    labels = _reached((name for stage in every for name in named_by(stage, "labelCol")), backwards)
    others = _reached((n for stage in every for n in named_by(stage, "weightCol", "foldCol")), backwards)
    return list(dict.fromkeys([*_reached(labels, links), *others]))


def _reached(names: Iterable[str], links: Iterable[tuple[str, str]]) -> list[str]:
    """Those names, and all that the links lead to when they are followed in order."""
    found = {name.lower(): name for name in names}
    for start, end in links:
        if start.lower() in found:
            found.setdefault(end.lower(), end)
    return list(found.values())


def _links(stage: Any) -> Iterator[tuple[str, str]]:
    """Each column that a stage reads, with the one that it writes from it."""
    inputs, outputs = named_by(stage, "inputCol", "inputCols"), named_by(stage, "outputCols")
    yield from zip(inputs, outputs or named_by(stage, "outputCol") * len(inputs))
    for formula in named_by(stage, "formula"):
        with suppress(FiresteelError):  # Its own stage reports a faulty one.
            if response := Formula(formula).label:
                yield from ((response, label) for label in named_by(stage, "labelCol"))


def named_by(stage: Any, *params: str) -> list[str]:
    """As `Stage._named_by`, but for anyone's stage."""
    values = (stage.getOrDefault(name) for name in params if stage.hasParam(name) and stage.isDefined(name))
    return [name for value in values if value for name in ([value] if isinstance(value, str) else value)]
