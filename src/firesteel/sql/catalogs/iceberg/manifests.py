"""The files of a snapshot. PyIceberg's own planner refuses equality deletes and does not number rows."""

import json
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from pyiceberg import manifest as format
from pyiceberg.avro.decoder import new_decoder
from pyiceberg.avro.file import META_SCHEMA, AvroFileHeader
from pyiceberg.avro.resolver import construct_reader, resolve_reader
from pyiceberg.exceptions import ResolveError
from pyiceberg.manifest import DataFile, ManifestContent, ManifestEntryStatus, ManifestFile
from pyiceberg.utils.schema_conversion import AvroSchemaConversion

from firesteel.core.errors import StorageError
from firesteel.core.remembered import remembered
from firesteel.core.threads import parallel_map
from firesteel.sql.catalogs.iceberg.files import Files
from firesteel.sql.formats.files import UnreadableFile
from firesteel.store.location import Location

_HEADER = construct_reader(META_SCHEMA, {-1: AvroFileHeader})


class Entry(NamedTuple):
    file: DataFile
    sequence: int
    start: int  # the place of its first row in the snapshot, counting deleted rows


class Manifest:
    def __init__(self, listed: ManifestFile, io: Files) -> None:
        self.listed, self._io = listed, io

    @remembered
    def rows(self) -> int:
        counts = self.listed.added_rows_count, self.listed.existing_rows_count
        return sum(entry.file.record_count for entry in self.entries) if None in counts else sum(counts)

    @remembered
    def entries(self) -> list[Entry]:
        """Their rows are numbered from the manifest's first."""
        found, start = [], 0
        for entry in _records(self._io.location(self.listed.manifest_path), is_list=False):
            if entry.status != ManifestEntryStatus.DELETED:
                entry.data_file.spec_id = self.listed.partition_spec_id
                sequence = (
                    self.listed.sequence_number if entry.sequence_number is None else entry.sequence_number
                )
                found.append(Entry(entry.data_file, sequence or 0, start))
                start += entry.data_file.record_count
        return found


class Manifests:
    """Of one snapshot. Each is read when it is first needed."""

    def __init__(self, manifest_list: str | None, io: Files) -> None:
        self._list, self._io = manifest_list, io

    @remembered
    def _all(self) -> list[Manifest]:
        """The oldest commit comes first, so that an append leaves the keys of earlier rows as they were."""
        listed = _records(self._io.location(self._list), is_list=True) if self._list else []
        commits = [list(same) for _, same in groupby(listed, lambda each: each.added_snapshot_id)]
        return [Manifest(each, self._io) for commit in reversed(commits) for each in commit]

    def data(self) -> Iterator[tuple[Manifest, int]]:
        """With the place of each one's first row."""
        start = 0
        for manifest in self._all:
            if manifest.listed.content == ManifestContent.DATA:
                yield manifest, start
                start += manifest.rows

    def deletes(self) -> list[Entry]:
        own = [each for each in self._all if each.listed.content == ManifestContent.DELETES]
        return [entry for entries in entries_of(own) for entry in entries]


def entries_of(manifests: list[Manifest]) -> list[list[Entry]]:
    """Threads hide the wait for a remote file. Decoding holds the interpreter's lock in any case."""
    is_remote = any(not each.listed.manifest_path.startswith(("/", "file:")) for each in manifests)
    return list((parallel_map if is_remote else map)(lambda each: each.entries, manifests))


def _records(location: Location, is_list: bool) -> list[Any]:
    try:
        content = location.read_bytes()
        if not content.startswith(b"Obj\x01"):
            raise ValueError("it is no Avro file")
        header = _HEADER.read(decoder := new_decoder(content))
        if not content.endswith(header.sync):  # PyIceberg would give the records before the cut.
            raise ValueError("it is cut short")
        reader, codec, found = _reader(header.meta["avro.schema"], is_list), header.compression_codec(), []
        while decoder.tell() < len(content):
            count, block = decoder.read_int(), decoder.read_bytes()
            if decoder.read(16) != header.sync:
                raise ValueError("a block is damaged")
            inner = new_decoder(codec.decompress(block) if codec else block)
            found += [reader.read(inner) for _ in range(count)]
        return found
    except StorageError as error:
        raise UnreadableFile(f"{error} {if_expired(location)}".strip()) from None
    except (
        ValueError,
        LookupError,
        EOFError,
        TypeError,
        MemoryError,
        SystemError,
        ResolveError,
        zlib.error,
    ) as error:
        raise UnreadableFile(f"{location} cannot be read as a manifest: {str(error)[:200]}.") from None


def if_expired(location: Location) -> str:
    try:
        is_gone = not location.exists()
    except StorageError:
        is_gone = False
    return "The snapshot may have expired since the frame was made. Read the table again." * is_gone


@lru_cache(64)
def _reader(avro_schema: str, is_list: bool) -> Any:
    """Making one takes far longer than reading a small manifest."""
    stored = AvroSchemaConversion().avro_to_iceberg(json.loads(avro_schema))
    if is_list:
        kinds = {-1: ManifestFile, 508: format.PartitionFieldSummary}
        wanted = format.MANIFEST_LIST_FILE_SCHEMAS[2]
        counts = (
            f.model_copy(update={"required": False}) if f.name.endswith("_count") else f
            for f in wanted.fields
        )
        return resolve_reader(stored, type(wanted)(*counts), kinds, {517: ManifestContent})
    enums = {0: ManifestEntryStatus, 101: format.FileFormat, 134: format.DataFileContent}
    return resolve_reader(
        stored, format.MANIFEST_ENTRY_SCHEMAS[3], {-1: format.ManifestEntry, 2: DataFile}, enums
    )
