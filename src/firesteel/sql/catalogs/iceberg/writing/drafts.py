"""A table as a write will leave it, before any rows: loaded, created or replaced, but not yet committed."""

# PyIceberg's models take their fields by name, and mypy knows only the aliases.
# mypy: disable-error-code="call-arg"

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyiceberg.exceptions import NoSuchNamespaceError
from pyiceberg.table import Table, update
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER

from firesteel.core.errors import AnalysisException, IllegalArgumentException, shown
from firesteel.core.schema import Field
from firesteel.sql.catalogs.definitions import Definition
from firesteel.sql.catalogs.iceberg.catalog import IcebergCatalog
from firesteel.sql.catalogs.iceberg.writing.partitions import new_spec
from firesteel.sql.catalogs.iceberg.writing.schemas import new_schema
from firesteel.sql.catalogs.names import TableName, absolute, dotted
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported

_VERSION = "format-version"


@dataclass(frozen=True)
class Draft:
    catalog: IcebergCatalog
    name: TableName
    table: Table
    metadata: TableMetadata  # with the updates
    updates: tuple[Any, ...] = ()
    is_new: bool = False
    is_replaced: bool = False


def created(
    catalog: IcebergCatalog, name: TableName, content: Relation | Sequence[Field], definition: Definition
) -> Draft:
    schema, properties = new_schema(content, None), dict(definition.properties)
    properties[_VERSION] = str(_format_version(properties, 1, 2))
    spec = new_spec(definition.partitioning, schema, None)
    location = definition.location and absolute(definition.location)
    with catalog.calling() as client:
        try:
            staged = client.create_table_transaction(
                catalog.identifier(name.identifier), schema, location, spec, properties=properties
            )
        except NoSuchNamespaceError:
            raise AnalysisException(
                f"there is no namespace {shown(dotted(name.namespace))} in {catalog}. "
                "Run CREATE NAMESPACE first."
            ) from None
    return Draft(catalog, name, staged._table, staged._table.metadata, staged._updates, is_new=True)


def replaced(old: Draft, content: Relation | Sequence[Field], definition: Definition) -> Draft:
    """Snapshots, tags, other branches and the properties that are not set again all stay."""
    before, properties = old.metadata, dict(definition.properties)
    if definition.location and absolute(definition.location).rstrip("/") != before.location.rstrip("/"):
        raise Unsupported("a replacement that moves a table to another LOCATION")
    version = _format_version(properties, before.format_version, before.format_version)
    updates: list[Any] = [update.UpgradeFormatVersionUpdate(format_version=version)]

    schema = new_schema(content, before)
    number = next((each.schema_id for each in before.schemas if each == schema), -1)
    if number < 0:
        schema = schema.model_copy(update={"schema_id": max(each.schema_id for each in before.schemas) + 1})
        updates.append(update.AddSchemaUpdate(schema_=schema))
    updates.append(update.SetCurrentSchemaUpdate(schema_id=number))

    spec = new_spec(definition.partitioning, schema, before)
    if version == 1 and spec.fields != before.spec().fields:
        raise AnalysisException(
            "a table of format version 1 keeps its partitioning. Set the table property format-version to 2."
        )
    number = next((each.spec_id for each in before.partition_specs if each.fields == spec.fields), -1)
    if number < 0:
        spec = spec.model_copy(update={"spec_id": max(before.specs()) + 1})
        updates.append(update.AddPartitionSpecUpdate(spec=spec))
    updates.append(update.SetDefaultSpecUpdate(spec_id=number))

    if before.sort_order_by_id(0) is None:
        updates.append(update.AddSortOrderUpdate(sort_order=UNSORTED_SORT_ORDER))
    updates += [
        update.SetDefaultSortOrderUpdate(sort_order_id=0),
        update.SetPropertiesUpdate(updates=properties),
    ]
    after = update.update_table_metadata(before, tuple(updates))
    return Draft(old.catalog, old.name, old.table, after, tuple(updates), is_replaced=True)


def _format_version(properties: dict[str, str], least: int, usual: int) -> int:
    """Takes it out of the properties, since it is not stored as one."""
    if (given := properties.pop(_VERSION, str(usual))) not in ("1", "2")[least - 1 :]:
        raise IllegalArgumentException(f"the table property {_VERSION} is {shown(given)}. Set it to 2.")
    return int(given)
