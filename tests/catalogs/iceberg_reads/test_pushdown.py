"""A filter skips files and row groups, and never changes an answer."""

import datetime as dt
import math
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyiceberg.transforms import BucketTransform, IdentityTransform, MonthTransform, TruncateTransform

from firesteel.core.errors import AnalysisException
from firesteel.sql import functions as F

START = dt.datetime(1970, 12, 1, tzinfo=dt.UTC)
ODD = [math.nan, -0.0, 0.0, None, math.inf, 0.1]


def rows(ids):
    def column(value, kind):
        return pa.array([None if n % 11 == 5 else value(n) for n in ids], kind)

    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "n": column(lambda n: n // 4 - 6, pa.int32()),
            "x": column(lambda n: ODD[n // 7 % 6] if n % 7 == 0 else n / 10, pa.float64()),
            "f": column(lambda n: math.nan if n == 3 else n / 10, pa.float32()),
            "price": column(lambda n: Decimal(n - 20) / 10, pa.decimal128(9, 2)),
            "word": column(lambda n: "abé😀"[n // 12] * 17 + str(n % 3), pa.string()),
            "day": column(lambda n: (START + dt.timedelta(days=2 * n)).date(), pa.date32()),
            "at": column(lambda n: START + dt.timedelta(hours=41 * n), pa.timestamp("us", "UTC")),
            "flag": column(lambda n: n < 16, pa.bool_()),
        }
    )


@pytest.fixture(scope="module")
def frames(session, lake):
    """A table whose partitioning changed with every write, and the same rows in memory."""
    table = lake.create_table("db.mixed", rows([]).schema, properties={"write.parquet.row-group-limit": "3"})
    specs = [[], [("at", MonthTransform()), ("n", BucketTransform(2))], [("flag", IdentityTransform())]]
    specs += [
        [("word", TruncateTransform(2)), ("price", TruncateTransform(50))],
        [("x", IdentityTransform())],
    ]
    for spec, ids in zip(specs, [range(12), range(12, 24), range(24, 32), range(32, 43), range(43, 48)]):
        with table.update_spec() as update:
            for field in table.spec().fields:
                update.remove_field(field.name)
            for name, transform in spec:
                update.add_field(name, transform)
        table.append(rows(list(ids)))
    return session.table("lake.db.mixed"), session.createDataFrame(rows(list(range(48))))


NUMBERS = [
    "-7",
    "-1",
    "0",
    "1",
    "2",
    "2.5",
    "0.1",
    "0.3",
    "0.3D",
    "1.1F",
    "-0.0D",
    "1.255",
    "'2'",
    "3000000000",
    "1e30",
    "double('nan')",
    "NULL",
]
TIMES = [
    "'1970-12-31'",
    "DATE '1971-01-02'",
    "TIMESTAMP '1971-01-02 00:00:01'",
    "'1971-01-01 09:00:00'",
    "'no'",
]
TIMES += ["date_sub(DATE '1971-03-01', 30)"]
VALUES = dict.fromkeys(["n", "x", "f", "price"], NUMBERS) | {"day": TIMES, "at": TIMES}
VALUES |= {"word": ["'b'", f"'{'b' * 17}1'", f"'{'😀' * 17}2'", "''", "3"], "flag": ["true", "false"]}
FORMS = [f"{{c}} {sign} {{a}}" for sign in ("<", "<=", "=", "!=", ">", ">=", "<=>")]
FORMS += ["{a} < {c}", "{c} IN ({a}, {b})", "{c} BETWEEN {a} AND {b}", "{c} IS NULL", "{c} IS NOT NULL"]


@st.composite
def comparisons(draw):
    name = draw(st.sampled_from(sorted(VALUES)))
    value = st.sampled_from(VALUES[name])
    return draw(st.sampled_from(FORMS)).format(c=name, a=draw(value), b=draw(value))


def joined(parts):
    pairs = st.builds("({}) {} ({})".format, parts, st.sampled_from(["AND", "OR"]), parts)
    return pairs | parts.map("NOT ({})".format)


def ids(frame):
    return sorted(frame.select("id").toArrow()["id"].to_pylist())


@settings(max_examples=50)
@given(st.recursive(comparisons() | st.sampled_from(["flag", "word LIKE 'é_%'"]), joined, max_leaves=3))
def test_a_filter_keeps_the_rows_that_it_keeps_in_memory(frames, condition):
    stored, in_memory = frames
    assert ids(stored.where(condition)) == ids(in_memory.where(condition))


@pytest.mark.parametrize("condition", ["x > 100", "f >= 100", "NOT x < 100", "f <= 0.1D", "price = 0.3D"])
def test_nan_and_rounded_bounds(frames, condition):
    stored, in_memory = frames
    assert ids(stored.where(condition)) == ids(in_memory.where(condition)) != []


@pytest.fixture(scope="module")
def daily(session, lake):
    """A commit for each of 4 days, each with 4 row groups. All but the last commit's files are then lost."""
    today = session.sql("SELECT current_date()").first()[0]
    schema = pa.schema({"id": pa.int64(), "day": pa.date32(), "note": pa.string()})
    table = lake.create_table("db.daily", schema, properties={"write.parquet.row-group-limit": "25"})
    with table.update_spec() as update:
        update.add_identity("day")
    for n in range(4):
        day = today - dt.timedelta(days=100 * (3 - n))
        table.append(pa.table([np.arange(100 * n, 100 * n + 100), [day] * 100, [f"n{n}"] * 100], schema))
    draws = session.table("lake.db.daily").select("id", F.rand(1)).collect()
    for task in table.scan("id < 300").plan_files():
        Path(task.file.file_path).unlink()
    return table, draws


def test_files_that_are_ruled_out_stay_closed(session, daily):
    frame = session.table("lake.db.daily")
    for condition in (
        "id >= 300",
        f"id IN {tuple(range(300, 400))}",
        "note LIKE 'n3%'",
        "note = 'n3' OR id < 0",
    ):
        assert ids(frame.where(condition)) == list(range(300, 400))
    assert frame.withColumnRenamed("id", "k").where(F.col("k") > 397).agg(F.sum("k")).first()[0] == 797
    with pytest.raises(AnalysisException, match=r"\.parquet.*may have expired"):
        frame.collect()


def test_skipping_leaves_each_row_its_random_draws(session, daily):
    frame = session.table("lake.db.daily").where("id BETWEEN 330 AND 360")
    assert frame.select("id", F.rand(1)).collect() == daily[1][330:361]
    assert frame.orderBy(F.desc("id")).select("id", F.rand(1)).collect() == daily[1][360:329:-1]
    source = frame._relation.source
    assert sum(map(len, source(()))) == 50  # two row groups


def test_manifests_that_are_ruled_out_stay_closed(session, daily):
    table, _ = daily
    lost = [Path(each.manifest_path) for each in table.current_snapshot().manifests(table.io)[1:]]
    for path in lost:
        path.rename(path.with_suffix(".away"))
    try:
        query = "SELECT count(*) FROM lake.db.daily t WHERE t.day >= date_sub(current_date(), 50)"
        assert session.sql(query).first()[0] == 100
    finally:
        for path in lost:
            path.with_suffix(".away").rename(path)


def test_where_reaches_the_tables_of_a_join(session, daily, frames):
    joined = "SELECT count(*) FROM lake.db.daily d LEFT JOIN lake.db.mixed m ON d.id - 300 = m.id"
    joined += " WHERE d.id >= 300"
    assert session.sql(joined).first()[0] == 100
    assert session.sql(f"{joined} AND m.id IS NULL").first()[0] == 100 - 48
