"""What `df.write` does with a table, in each of its modes."""

from collections.abc import Mapping
from contextlib import suppress

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.catalogs.changes import existing_target, target_of
from firesteel.sql.catalogs.definitions import Definition, IfExists, Replacing, TableExists, overwritten
from firesteel.sql.plan.relation import Relation

_IF_EXISTS: dict[str, IfExists] = {"overwrite": "replace", "ignore": "ignore"}
_SCOPES = ("partitionoverwritemode", "overwrite-mode")


def save_as_table(
    rows: Relation, name: str, definition: Definition, mode: str, options: Mapping[str, str]
) -> None:
    """An overwrite replaces the table, with its columns and partitions."""
    target, options = target_of(name, definition.provider), _for_iceberg(options)
    if mode != "append":
        return target.define(rows, definition, _IF_EXISTS.get(mode, "error"), options)
    if not target.exists:
        with suppress(TableExists):  # Another writer made it first.
            return target.define(rows, definition, "error", options)
        target = target_of(name)
    given, own = ([str(part) for part in parts] for parts in (definition.partitioning, target.partitioning))
    if given and str(given).lower() != str(own).lower():
        raise AnalysisException(
            f"partitionBy names {shown(given)}, and the table is partitioned by {shown(own)}. Leave it out."
        )
    return target.write(rows, "nothing", options, by_name=True)


def save(rows: Relation, name: str, definition: Definition, mode: str, options: Mapping[str, str]) -> None:
    """An overwrite keeps the table's columns and partitions."""
    if mode == "overwrite" and (target := target_of(name)).exists:
        is_dynamic = any(options.get(key, "").lower() == "dynamic" for key in _SCOPES)
        target.write(rows, "partitions" if is_dynamic else "everything", _for_iceberg(options), by_name=True)
    else:
        save_as_table(rows, name, definition, mode, options)


def insert_into(rows: Relation, name: str, mode: str, options: Mapping[str, str]) -> None:
    asked = next((options[key] for key in _SCOPES if key in options), None)
    replacing: Replacing = overwritten(asked) if mode == "overwrite" else "nothing"
    existing_target(name).write(rows, replacing, _for_iceberg(options), by_name=False)


def _for_iceberg(options: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in options.items() if key not in _SCOPES}
