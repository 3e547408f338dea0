"""The kernels that take large texts apart agree with Python."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firesteel.sql import SparkSession
from firesteel.sql.tables import to_arrow

SHORT = st.none() | st.text(max_size=3) | st.text("ab", min_size=9, max_size=12)
TEXTS = st.lists(SHORT, min_size=1) | st.lists(SHORT | st.text(min_size=13), min_size=1)


@settings(max_examples=25, deadline=None)
@given(TEXTS)
def test_polars_texts_are_read_as_they_are(texts):
    column = pl.Series("t", texts * (20_000 // len(texts) + 1), pl.String)
    for changed in (column, column[3:], column.shuffle(0), pl.concat([column, column + "é"])):
        read = to_arrow(changed.to_frame())["t"]
        read.validate(full=True)
        assert read.to_pylist() == changed.to_list()


@pytest.mark.parametrize("end", ["\n", "\0", "|"])
def test_lines_of_every_length_are_split(tmp_path, end):
    # Bytes next to the separator in value would fool a careless search of eight at a time.
    letters = f"{chr(ord(end) ^ 1)}a{chr(ord(end) + 128)}b" * 10
    lines = [letters[start % 4 :][:length] for start in range(600) for length in (*range(30), 0, 0, 1)]
    (path := tmp_path / "lines.txt").write_bytes((end.join(lines) + end).encode())
    read = SparkSession.builder.getOrCreate().read.text(str(path), lineSep=end)
    assert read.toArrow()["value"].to_pylist() == lines
