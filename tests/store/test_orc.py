import resource

import pyarrow as pa
import pytest
from pyarrow import orc

from firesteel.core.errors import StorageError
from firesteel.sql.readwriter import DataFrameReader


def test_rows_are_counted_and_a_changed_file_is_noticed(tmp_path):
    orc.write_table(pa.table({"n": [1, 2, 3]}), path := tmp_path / "a.orc")
    frame = DataFrameReader().orc(path)
    assert frame.count() == 3
    assert DataFrameReader().schema("absent int").orc(path).collect() == [(None,)] * 3
    orc.write_table(pa.table({"n": range(1000)}), path)
    with pytest.raises(StorageError, match="changed or gone"):
        frame.collect()


def test_a_full_disk_is_an_error_and_leaves_the_old_table(session, tmp_path):
    rows, path = session.range(200_000).selectExpr("rand(1) AS x"), str(tmp_path / "t")
    rows.write.orc(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(StorageError, match="File too large"):
            rows.write.orc(path, "overwrite")
        with pytest.raises(StorageError, match="is full.*TMPDIR.*unchanged"):
            rows.write.csv(path, "overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    (file,) = tmp_path.glob("*/part-*")
    assert orc.read_table(file)["x"].equals(rows.toArrow()["x"])
