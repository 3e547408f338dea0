"""A table by its folder or its metadata file, with no catalog."""

from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import Table

from firesteel.core.secrets import redacted
from firesteel.sql.catalogs.iceberg.faults import explained
from firesteel.sql.catalogs.iceberg.files import Files
from firesteel.sql.catalogs.iceberg.hadoop import newest_metadata
from firesteel.sql.catalogs.iceberg.table import IcebergTable
from firesteel.sql.catalogs.names import TableName, absolute
from firesteel.sql.catalogs.protocol import MissingTable


def table_at(path: str) -> IcebergTable:
    """`path#snapshots` names a metadata table."""
    place, _, selector = path.partition("#")
    io, place = Files(), absolute(place).rstrip("/")
    name = redacted(place)
    with explained(f"the Iceberg table at {name}", {}):
        if place.endswith((".metadata.json", ".metadata.json.gz")):
            file = place
        elif found := newest_metadata(io, place):
            file = found[1]
        else:
            # Its folder may also hold the files of commits that failed, and only the catalog knows which.
            raise MissingTable(
                f"there is no Iceberg table at {name}: it has no metadata/v1.metadata.json or later. "
                "Read a table of a Hive or REST catalog by its name, or by the path of a .metadata.json file."
            )
        metadata = FromInputFile.table_metadata(io.new_input(file))
    table = Table((name,), metadata, file, io, NoopCatalog("path"))
    return IcebergTable(TableName("", (), name), table, None, selector or None)
