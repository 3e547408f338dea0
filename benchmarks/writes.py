"""Writing an Iceberg table, against the same rows as Parquet files and against PyIceberg's own writer."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog

from benchmarks.measure import timed
from benchmarks.tables import FLIGHTS
from firesteel.sql import DataFrame, SparkSession


def race(title: str, rows: DataFrame, keys: list[str], folder: Path) -> None:
    """All three read the rows from the same files, and compress them with zstd."""
    catalog = SqlCatalog("peer", uri="sqlite:///:memory:", warehouse=str(folder / "peer"))
    catalog.create_namespace("db")

    def ours() -> None:
        writer = rows.writeTo("t")
        (writer.partitionedBy(*keys) if keys else writer).createOrReplace()

    def peer() -> None:
        table = rows.toArrow()
        with catalog.create_table_transaction("db.t", table.schema) as creation:
            with creation.update_spec() as spec:
                for key in keys:
                    spec.add_identity(key)
            creation.append(table)
        catalog.drop_table("db.t")

    contenders: dict[str, Callable[[], None]] = {
        "Iceberg": ours,
        "Parquet": lambda: rows.write.parquet(folder / "files", "overwrite", keys, "zstd"),
        "PyIceberg": peer,
    }
    seconds = {name: timed(write, 1.5)[0] for name, write in contenders.items()}
    assert rows.sparkSession.table("t").count() == rows.count()
    print(
        title,
        *(f"{name} {s:.3f} s ({s / seconds['Iceberg']:.2f}x)" for name, s in seconds.items()),
        sep=" | ",
    )
    shutil.rmtree(folder / "files")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        spark = SparkSession.builder.config("spark.sql.warehouse.dir", name).getOrCreate()
        flights = spark.read.parquet(*[str(FLIGHTS)] * 5)
        race("Flights", flights, [], Path(name))
        race("Flights by carrier", flights, ["carrier"], Path(name))
        race("Flights by destination", flights, ["dest"], Path(name))
        race("1,000 flights", flights.limit(1000), [], Path(name))
