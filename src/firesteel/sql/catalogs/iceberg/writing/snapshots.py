"""A new snapshot: its manifests, their list and its summary."""

# PyIceberg's models take their fields by name, and mypy knows only the aliases.
# mypy: disable-error-code="call-arg"

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pyiceberg import manifest
from pyiceberg.io import FileIO
from pyiceberg.manifest import DataFile, ManifestContent, ManifestEntry, ManifestEntryStatus, ManifestFile
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.snapshots import (
    Operation,
    Snapshot,
    SnapshotSummaryCollector,
    Summary,
    update_snapshot_summaries,
)

from firesteel.sql.catalogs.iceberg.writing.files import Files
from firesteel.sql.catalogs.iceberg.writing.overwrites import Overwrite


def changed_files(one: Snapshot | None, other: Snapshot | None, io: FileIO) -> set[DataFile]:
    """Those that only one of the two holds. The manifests that they share are not read."""
    ours, theirs = ({m.manifest_path: m for m in each.manifests(io)} if each else {} for each in (one, other))

    def only(these: Mapping[str, ManifestFile], those: Mapping[str, ManifestFile]) -> set[DataFile]:
        return {e.data_file for path in these.keys() - those for e in these[path].fetch_manifest_entry(io)}

    return only(ours, theirs) ^ only(theirs, ours)


@dataclass(frozen=True)
class Change:
    snapshot_id: int  # the same in every attempt, so that one that did land is recognised
    files: Files
    added: Sequence[DataFile]
    overwrite: Overwrite | None
    notes: Mapping[str, str]

    def snapshot(self, metadata: TableMetadata, parent: Snapshot | None) -> Snapshot:
        status, totals = ManifestEntryStatus.ADDED, SnapshotSummaryCollector()
        new = [
            ManifestEntry.from_args(status=status, snapshot_id=self.snapshot_id, data_file=f)
            for f in self.added
        ]
        manifests = [self._manifest(metadata, metadata.default_spec_id, new=new)] if new else []
        schema, specs = metadata.schema(), metadata.specs()
        for file in self.added:
            totals.add_file(file, schema, specs[file.spec_id])
        for old in parent.manifests(self.files.io) if parent else ():
            entries = old.fetch_manifest_entry(self.files.io) if self.overwrite else []
            gone = [entry for entry in entries if self.overwrite and self.overwrite.removes(entry.data_file)]
            if gone and old.content == ManifestContent.DATA:
                paths = {entry.data_file.file_path for entry in gone}
                kept = [entry for entry in entries if entry.data_file.file_path not in paths]
                manifests.append(self._manifest(metadata, old.partition_spec_id, kept=kept, gone=gone))
            elif len(gone) == len(entries) > 0:  # of delete files
                pass
            else:  # A delete file has no effect on newer rows, so one may stay when its own rows go.
                manifests += [old] if old.has_added_files() or old.has_existing_files() else []
                continue
            for entry in gone:
                totals.remove_file(entry.data_file, schema, specs[old.partition_spec_id])

        sequence, parent_id = metadata.next_sequence_number(), parent.snapshot_id if parent else None
        output = self.files.new_metadata(f"snap-{self.snapshot_id}-1-{uuid.uuid4()}.avro")
        with manifest.write_manifest_list(
            metadata.format_version, output, self.snapshot_id, parent_id, sequence, "deflate"
        ) as writer:
            writer.add_manifests(manifests)
        operation = Operation.OVERWRITE if self.overwrite else Operation.APPEND
        summary = Summary(operation, **{**self.notes, **totals.build()})
        return Snapshot(
            snapshot_id=self.snapshot_id,
            parent_snapshot_id=parent_id,
            sequence_number=sequence,
            manifest_list=output.location,
            summary=update_snapshot_summaries(summary, parent.summary if parent else None),
            schema_id=metadata.current_schema_id,
        )

    def _manifest(
        self,
        metadata: TableMetadata,
        spec_id: int,
        new: Iterable[ManifestEntry] = (),
        kept: Iterable[ManifestEntry] = (),
        gone: Iterable[ManifestEntry] = (),
    ) -> ManifestFile:
        output, spec = self.files.new_metadata(f"{uuid.uuid4()}-m0.avro"), metadata.specs()[spec_id]
        with manifest.write_manifest(
            metadata.format_version, spec, metadata.schema(), output, self.snapshot_id, "deflate"
        ) as writer:
            for entries, add in ((new, writer.add), (kept, writer.existing), (gone, writer.delete)):
                for entry in entries:
                    add(entry)
        return writer.to_manifest_file()
