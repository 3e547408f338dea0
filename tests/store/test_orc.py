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
