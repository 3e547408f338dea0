"""Iceberg's `hadoop` catalog: a folder for each namespace and table, and numbered metadata files."""

import re
import uuid
from contextlib import suppress
from typing import Any, NoReturn

from pyarrow import fs
from pyiceberg import exceptions
from pyiceberg.catalog import MetastoreCatalog
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import CommitTableResponse, StagedTable, Table
from pyiceberg.table.metadata import new_table_metadata
from pyiceberg.table.sorting import UNSORTED_SORT_ORDER
from pyiceberg.typedef import EMPTY_DICT, Identifier, Properties

from firesteel.core.errors import AnalysisException, shown
from firesteel.sql.catalogs.iceberg.files import Files, WithOurFiles
from firesteel.sql.refusals import Unsupported

_VERSIONED = re.compile(r"v(\d+)(\.gz)?\.metadata\.json(\.gz)?")


def children(io: Files, location: str) -> list[fs.FileInfo]:
    folder = io.location(location)
    return folder.children() if folder.is_dir() else []


def newest_metadata(io: Files, location: str) -> tuple[int, str] | None:
    """The version and file of the table in a folder. `version-hint.text` may lag, so it is not asked."""
    names = (_VERSIONED.fullmatch(info.base_name) for info in children(io, f"{location}/metadata"))
    return max(((int(name[1]), f"{location}/metadata/{name[0]}") for name in names if name), default=None)


class HadoopCatalog(WithOurFiles, MetastoreCatalog):
    def __init__(self, name: str, **properties: str) -> None:
        super().__init__(name, **properties)
        self._io = self._load_file_io()

    def _location(self, identifier: str | Identifier) -> str:
        parts = self.identifier_to_tuple(identifier)
        for part in parts:
            if part in ("", ".", "..") or re.search(r"[/\\\x00?#]", part):
                raise AnalysisException(f"{shown(part)} cannot name a folder. Use letters, digits and _.")
        return "/".join([self.properties["warehouse"].rstrip("/"), *parts])

    def load_table(self, identifier: str | Identifier) -> Table:
        if not (found := newest_metadata(self._io, self._location(identifier))):
            raise exceptions.NoSuchTableError(identifier)
        metadata = FromInputFile.table_metadata(self._io.new_input(found[1]))
        return Table(self.identifier_to_tuple(identifier), metadata, found[1], self._io, self)

    def _create_staged_table(
        self,
        identifier: str | Identifier,
        schema: Any,
        location: str | None = None,
        partition_spec: Any = UNPARTITIONED_PARTITION_SPEC,
        sort_order: Any = UNSORTED_SORT_ORDER,
        properties: Properties = EMPTY_DICT,
    ) -> StagedTable:
        home = self._location(identifier)
        if location and location.rstrip("/") != home:
            raise Unsupported("a table's own LOCATION in a hadoop or local catalog")
        self._check_writable(home)
        schema = self._convert_schema_if_needed(schema)
        metadata = new_table_metadata(schema, partition_spec, sort_order, home, dict(properties))
        return StagedTable(self.identifier_to_tuple(identifier), metadata, "", self._io, self)

    def create_table(self, identifier: str | Identifier, *args: Any, **options: Any) -> Table:
        if self.table_exists(identifier):
            raise exceptions.TableAlreadyExistsError(identifier)
        self.create_table_transaction(identifier, *args, **options).commit_transaction()
        return self.load_table(identifier)

    def commit_table(self, table: Table, requirements: Any, updates: Any) -> CommitTableResponse:
        home, before, version = self._location(table.name()), None, 1
        self._check_writable(home)
        with suppress(exceptions.NoSuchTableError):
            before = self.load_table(table.name())
            version += int(re.findall(r"v(\d+)\.", before.metadata_location)[-1])
        metadata = self._update_and_stage_table(before, table.name(), requirements, updates).metadata
        draft, final = (f"{home}/metadata/{name}.metadata.json" for name in (uuid.uuid4(), f"v{version}"))
        self._write_metadata(metadata, self._io, draft)
        try:
            if not self._io.location(draft).move_if_new(self._io.location(final)):
                raise exceptions.CommitFailedException(f"another writer made version {version} first")
        finally:
            with suppress(OSError):
                self._io.delete(draft)
        with suppress(OSError):  # The commit stands without a hint.
            with self._io.new_output(f"{home}/metadata/version-hint.text").create(overwrite=True) as hint:
                hint.write(str(version).encode())
            self._io.delete(f"{home}/metadata/.version-hint.text.crc")  # Hadoop's, of the last hint
        return CommitTableResponse(metadata=metadata, metadata_location=final)

    def _check_writable(self, location: str) -> None:
        if not self._io.location(location).has_folders:
            raise AnalysisException(
                f"the catalog {shown(self.name)} is on an object store, where two writers could overwrite "
                "each other's commits. It can be read. To write, use a catalog of type hive or rest."
            )

    def drop_table(self, identifier: str | Identifier) -> None:
        """Its data goes too, as in Spark. The tables of a namespace of the same name stay."""
        self.load_table(identifier)
        self._check_writable(home := self._location(identifier))
        folder = self._io.location(home)
        # In one step, so that an interrupted drop does not bring an old version back.
        (folder / "metadata").move(dropped := folder / f".dropped-{uuid.uuid4()}")
        for each in (folder / "data", dropped):
            each.delete()
        if not folder.children():
            folder.delete()

    purge_table = drop_table

    def _within(self, namespace: str | Identifier, are_tables: bool) -> list[Identifier]:
        parent = self.identifier_to_tuple(namespace)
        names = (info.base_name for info in children(self._io, self._location(parent)) if not info.is_file)
        found = [(*parent, name) for name in names if not name.startswith(".")]
        return [each for each in found if bool(newest_metadata(self._io, self._location(each))) == are_tables]

    def list_tables(self, namespace: str | Identifier) -> list[Identifier]:
        return self._within(namespace, are_tables=True)

    def list_namespaces(self, namespace: str | Identifier = ()) -> list[Identifier]:
        return self._within(namespace, are_tables=False)

    def load_namespace_properties(self, namespace: str | Identifier) -> Properties:
        location = self._location(namespace)
        if not self._io.location(location).is_dir() or newest_metadata(self._io, location):
            raise exceptions.NoSuchNamespaceError(namespace)
        return {"location": location}

    def create_namespace(self, namespace: str | Identifier, properties: Properties = EMPTY_DICT) -> None:
        if self.namespace_exists(namespace):
            raise exceptions.NamespaceAlreadyExistsError(namespace)
        self._check_writable(location := self._location(namespace))
        self._io.location(location).mkdir()

    def drop_namespace(self, namespace: str | Identifier) -> None:
        if children(self._io, location := self.load_namespace_properties(namespace)["location"]):
            raise exceptions.NamespaceNotEmptyError(namespace)
        self._io.location(location).delete()

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise Unsupported("renames, views or the properties of a namespace in a hadoop or local catalog")

    rename_table = register_table = update_namespace_properties = _refuse
    view_exists = list_views = load_view = register_view = drop_view = _refuse
