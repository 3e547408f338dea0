"""The table that a statement or a writer names, and what can be done to it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from sqlglot import exp

from firesteel.core.errors import shown
from firesteel.core.provenance import SOURCES_KEY, sources_to_json
from firesteel.core.schema import Field
from firesteel.sql.catalogs.definitions import Definition, IfExists, Partitioning, Replacing
from firesteel.sql.catalogs.iceberg.catalog import IcebergCatalog
from firesteel.sql.catalogs.iceberg.plain_tables import column_notes
from firesteel.sql.catalogs.iceberg.table import IcebergTable
from firesteel.sql.catalogs.iceberg.writing import commits, drafts, files, overwrites
from firesteel.sql.catalogs.iceberg.writing.fitting import fitted
from firesteel.sql.catalogs.iceberg.writing.partitions import partitioning_in
from firesteel.sql.catalogs.iceberg.writing.snapshots import Change
from firesteel.sql.catalogs.lookup import missing
from firesteel.sql.catalogs.names import SESSION, TableName, dotted
from firesteel.sql.formats.files import check_options
from firesteel.sql.plan.relation import Relation
from firesteel.sql.refusals import Unsupported
from firesteel.sql.settings import conf

_NOTE = "snapshot-property."
# These tune Spark's tasks, or ask for checks that are always made.
_WITHOUT_EFFECT = """check-nullability check-ordering distribution-mode fanout-enabled isolation-level
use-table-distribution-and-ordering write-format""".split()  # noqa: SIM905


class Target:
    def __init__(self, catalog: IcebergCatalog, name: TableName, table: IcebergTable | None) -> None:
        self.catalog, self.name, self._table = catalog, name, table

    @property
    def exists(self) -> bool:
        return self._table is not None

    @property
    def table(self) -> IcebergTable:
        if self._table is None:
            raise missing(self.name)
        return self._table

    @property
    def partitioning(self) -> list[Partitioning]:
        return partitioning_in(self.table)

    def define(
        self,
        content: Relation | Sequence[Field],
        definition: Definition,
        if_exists: IfExists,
        options: Mapping[str, str],
    ) -> None:
        """Creates or replaces the table, from rows or from columns alone."""
        if definition.provider not in (None, "iceberg", "parquet"):
            raise Unsupported(f"a table of the format {shown(definition.provider)}, only iceberg")
        if self.exists and if_exists == "ignore":
            return
        if self.exists and if_exists == "error":
            raise commits.exists(self.name)
        rows = content if isinstance(content, Relation) else None
        if self.exists:
            draft = drafts.replaced(self._loaded(), content, definition)
        else:
            draft = drafts.created(self.catalog, self.name, content, definition)
        if rows and definition.provider != "iceberg" and self.name.catalog == SESSION:
            options = {**options, **{_NOTE + key: text for key, text in column_notes(rows.schema).items()}}
        try:
            self._write(draft, rows, "nothing" if draft.is_new else "everything", True, options)
        except commits.TableExists:
            if if_exists == "replace":
                raise commits.conflict(draft, "was made by another writer during this write") from None
            if if_exists == "error":
                raise

    def write(
        self, rows: Relation, replacing: Replacing, options: Mapping[str, str], *, by_name: bool
    ) -> None:
        self._write(self._loaded(), rows, replacing, by_name, options)

    def _loaded(self) -> drafts.Draft:
        table = self.table.table
        if table.format_version > 2:
            raise Unsupported(f"writing to a table of Iceberg's format version {table.format_version}")
        if table.properties.get("write.wap.enabled", "").lower() == "true":
            for key in ("spark.wap.id", "spark.wap.branch"):
                if conf.get(key, None):
                    raise Unsupported(f"{key}, which keeps a write from readers until it is audited")
        return drafts.Draft(self.catalog, self.name, table, table.metadata)

    def _write(
        self,
        draft: drafts.Draft,
        rows: Relation | None,
        replacing: Replacing,
        by_name: bool,
        options: Mapping[str, str],
    ) -> None:
        notes = {key.removeprefix(_NOTE): text for key, text in options.items() if key.startswith(_NOTE)}
        notes.pop("operation", None)
        check_options(options, "iceberg", [*files.OPTIONS, *_WITHOUT_EFFECT, *(_NOTE + key for key in notes)])
        store, schema = files.Files(draft.table.io, draft.metadata, options), draft.metadata.schema()
        batches: Iterable = fitted(rows, schema, by_name=by_name) if rows else ()
        overwrite: overwrites.Overwrite | None = None
        sources = rows.sources() if rows else ()
        if replacing == "everything" or _is_true(replacing):
            overwrite = overwrites.Everything()
        elif not isinstance(replacing, str):
            overwrite = matching = overwrites.Matching(self.table, replacing)
            batches = chain(*(fitted(each, schema, by_name=False) for each in matching.spared), batches)
            if matching.spared:  # They count as added, so a reader may not look at the earlier snapshots.
                sources = tuple(dict.fromkeys([*sources, *self.table.read({}).sources()[0].sources]))
        self.catalog.announce_write()
        try:
            added = store.write(batches, self.catalog.calling)
        except BaseException:
            store.discard()
            raise
        if replacing == "partitions":
            if not added:
                return
            overwrite = (
                overwrites.Partitions(added) if draft.metadata.spec().fields else overwrites.Everything()
            )
        notes |= {"engine-name": "firesteel", SOURCES_KEY: sources_to_json(sources)}
        change = Change(draft.metadata.new_snapshot_id(), store, added, overwrite, notes)
        commits.commit(draft, change, self._base_id(draft, rows), has_rows=rows is not None)

    def _base_id(self, draft: drafts.Draft, rows: Relation | None) -> int | None:
        """A frame keeps to the snapshot that it first saw, so an overwrite must answer for all since then."""
        own = dotted((self.name.catalog, *self.catalog.identifier(self.name.identifier)))
        read = [s.snapshotId for s in (rows.sources() if rows else ()) if s.isLatest and s.table == own]
        order = {each.snapshot_id: each.timestamp_ms for each in draft.metadata.snapshots}
        return min(
            read, key=lambda number: order.get(number or 0, 0), default=draft.metadata.current_snapshot_id
        )


def _is_true(condition: Replacing) -> bool:
    return not isinstance(condition, str) and (condition == exp.true() or condition.meta.get("value") is True)
