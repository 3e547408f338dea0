"""Joins, set operations, views and SQL text."""

import random
from collections import Counter

import pytest

from firesteel.core.errors import FiresteelError
from firesteel.ml.feature import StringIndexer, VectorAssembler
from firesteel.sql import functions as F
from tests.sql.join_cases import CALLS, QUERIES, TABLES, names_for, outcome


@pytest.fixture(scope="module")
def ours(session):
    yield names_for(session, F)
    for name in TABLES:
        session.catalog.dropTempView(name)


@pytest.fixture(scope="module")
def theirs(spark):
    from pyspark.sql import functions

    quicker = {"spark.sql.adaptive.enabled": "false", "spark.sql.codegen.wholeStage": "false"}
    for key, value in quicker.items():
        spark.conf.set(key, value)
    names = names_for(spark, functions)
    frames = [names[name].cache() for name in "abc"]
    yield names
    for name, frame in zip(TABLES, frames):
        frame.unpersist()
        spark.catalog.dropTempView(name)
    for key in quicker:
        spark.conf.unset(key)


@pytest.mark.parametrize("case", CALLS + QUERIES)
def test_like_spark(ours, theirs, case):
    assert outcome(case, ours) == outcome(case, theirs)


def rows(frame):
    return list(map(tuple, frame.collect()))


@pytest.mark.parametrize("seed", range(3))
def test_joins_and_set_operations_follow_their_definitions(session, seed):
    draw = random.Random(seed)
    xs, ys = ([(draw.choice([None, 0, 1, 2, 3 + n]), draw.randrange(3)) for _ in range(25)] for n in (0, 1))
    a, b = (session.createDataFrame(each, "k int, v int") for each in (xs, ys))
    condition = (a.k == b.k) & (a.v < b.v)
    partners = [[y for y in ys if x[0] is not None and x[0] == y[0] and x[1] < y[1]] for x in xs]
    padded = [x + y for x, some in zip(xs, partners) for y in some or [(None, None)]]
    assert rows(a.join(b, condition, "left")) == padded
    assert rows(a.join(b, condition, "semi")) == [x for x, some in zip(xs, partners) if some]
    assert Counter(rows(a.exceptAll(b))) == Counter(xs) - Counter(ys)
    assert Counter(rows(a.intersectAll(b))) == Counter(xs) & Counter(ys)
    assert rows(a.subtract(b)) == [x for x in dict.fromkeys(xs) if x not in ys]


def test_a_split_of_a_join_is_disjoint_complete_and_repeatable(session):
    left = session.range(3000).withColumn("k", F.col("id") % 7)
    joined = left.join(session.range(40).selectExpr("id % 9 AS k", "id AS other"), "k", "full")
    first, second = joined.randomSplit([0.5, 0.5], seed=1)
    assert Counter(rows(first) + rows(second)) == Counter(rows(joined))
    assert rows(first.select("other")) == [(row.other,) for row in first.collect()]
    assert first.select("id").distinct().count() > 2500  # Copies of one row draw apart.


def test_a_column_belongs_to_the_side_that_its_frame_is_on(session):
    whole = session.range(4)
    low, high = whole.filter("id < 2"), whole.filter("id > 0")
    joined = low.limit(9).join(high.orderBy("id"), low.id < high.id).limit(9).distinct()
    assert rows(joined.select(high.id, low.id)) == [(1, 0), (2, 0), (3, 0), (2, 1), (3, 1)]
    assert rows(joined.drop(high.id)) == [(0,), (0,), (0,), (1,), (1,)]
    assert rows(joined.select(high["*"])) == rows(joined.select(joined[1])) == rows(joined.drop(low.id))
    assert rows(whole.join(high, "id", "left").filter(high.id.isNull())) == [(0,)]
    third = whole.alias("third")
    assert rows(joined.join(third, third.id == high.id + 2).select(low.id, high.id, third.id)) == [(0, 1, 3)]
    with pytest.raises(FiresteelError, match="ambiguous"):
        joined.select(whole.id)
    with pytest.raises(FiresteelError, match="another frame"):
        joined.select(low.id).select(high.id)


def test_a_column_that_was_made_after_a_join_can_be_named(session):
    joined = session.range(3).join(session.range(2).withColumn("x", F.lit(4)), "id", "left").fillna(1)
    assert rows(joined.groupBy().sum("x")) == [(9,)]
    assert rows(joined.limit(1).select(joined.filter("id > 0").x)) == [(4,)]


def test_vectors_and_metadata_pass_through_and_can_be_keys(ours):
    homes = ours["b"].filter("HOME <> 20")
    indexed = StringIndexer(inputCol="town", outputCol="n").fit(homes).transform(homes)
    made = VectorAssembler(inputCols=["n", "HOME"], outputCol="v").transform(indexed)
    joined = ours["a"].join(made, "home", "left")
    assert [joined.schema[name].metadata for name in "nv"] == [made.schema[name].metadata for name in "nv"]
    assert [row.v and list(row.v) for row in joined.collect()] == [[0, 10], [0, 10], None, None, None, None]
    assert made.join(made.select("v"), "v").count() == 2
    assert rows(made.subtract(made.limit(1))) == rows(made)[1:]


def test_a_udf_in_a_condition(ours):
    a, b = ours["a"].dropna(), ours["b"].dropna()
    tenth, near = F.udf(lambda x: x // 10, "int"), F.udf(lambda x, y: abs(x - y) == 30, "boolean")
    assert [row.town for row in a.join(b, a.id == tenth(b.HOME), "left").collect()] == [
        "Ayr",
        "Rye",
        None,
        None,
    ]
    assert [row.id for row in a.join(b, near(a.home, b.HOME)).collect()] == [5, 5]
    with pytest.raises(FiresteelError, match="reads both sides"):
        a.join(b, near(a.home, b.HOME), "left")


def test_tables_in_a_list_are_not_multiplied(session):
    text = "SELECT count(*) FROM {t} a, {t} b, {t} c WHERE a.id = c.id AND b.id = c.id + 1"
    assert rows(session.sql(text, t=session.range(100_000))) == [(99_999,)]


def test_odd_names_and_values_stay_data(session):
    odd = 'a.b "c"; DROP VIEW x -- \'\\'
    frame = session.createDataFrame([(odd, 1)], [odd, "position"])
    assert rows(frame.join(frame.withColumnRenamed("position", "key"), odd)) == [(odd, 1, 1)]
    assert rows(session.sql("SELECT position FROM {t} WHERE {c} = {v}", t=frame, c=frame[odd], v=odd)) == [
        (1,)
    ]
    assert rows(session.sql("SELECT :v", {"v": odd})) == [(odd,)]


def test_views_come_and_go(session):
    catalog = session.catalog
    session.sql("-- first\nCREATE OR REPLACE TEMP VIEW Few (n) AS SELECT id FROM range(2);")
    session.table("FEW").select("few.n").createGlobalTempView("few")
    assert rows(session.sql("SELECT few.n FROM global_temp.few")) == [(0,), (1,)]
    assert [(t.name, t.database) for t in catalog.listTables("global_temp", "f*w")] == [
        ("few", "global_temp"),
        ("Few", None),
    ]
    session.sql("CACHE TABLE few")
    assert catalog.isCached("few")
    session.sql("CLEAR CACHE")
    assert not catalog.isCached("few")
    session.sql("DROP VIEW few")
    session.sql("DROP TABLE IF EXISTS few")
    assert not catalog.tableExists("few")
    assert [catalog.dropGlobalTempView("few") for _ in range(2)] == [True, False]
    assert rows(session.sql("SET my.setting = a b;")) == [("my.setting", session.conf.get("my.setting"))]
    assert rows(session.sql("SET my.setting")) == [("my.setting", "a b")]
    session.conf.unset("my.setting")


def test_a_view_made_by_sql_follows_those_that_it_reads(session):
    session.range(2).createOrReplaceTempView("base")
    session.sql("CREATE TEMP VIEW total AS SELECT count(*) AS id FROM base")
    session.range(5).createOrReplaceTempView("base")
    assert rows(session.table("total")) == [(5,)]
    session.sql("CREATE OR REPLACE TEMP VIEW total AS SELECT id + 1 FROM total")
    assert rows(session.table("total")) == [(6,)]
    assert all(map(session.catalog.dropTempView, ["base", "total"]))


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("a.join(b, 'home', 'sideways')", "not a kind of join"),
        ("a.join(c, 'home')", "right side.*no column 'home'"),
        ("a.join(b, 'home').select('kg')", "2 columns are named 'kg'"),
        ("a.join(a, a.id < a.id)", "ambiguous"),
        ("a.join(b.toPandas(), 'home')", "createDataFrame"),
        ("a.unionByName(b)", "allowMissingColumns"),
        ("a.intersect(b)", "same number of columns"),
        ("a.createTempView('PETS')", "exists"),
        ("s.sql('SELECT id FROM pets a, pets b WHERE a.id = b.id')", "2 columns are named 'id'"),
        ("s.sql('SELECT pets.id FROM pets p')", "no column"),
        ("s.sql('SELECT * FROM pest')", "no view 'pest'"),
        ("s.sql('SELECT (SELECT id FROM pets)')", "several rows"),
        ("s.sql('SELECT (SELECT max(id) FROM pets WHERE id < p.id) FROM pets p')", "does not support"),
        ("s.sql('SELECT :x')", "no value"),
        ("s.sql('SELECT 1; SELECT 2')", "one at a time"),
        ("s.sql('CREATE VIEW t AS SELECT 1')", "does not support"),
        ("s.sql('INSERT INTO pets SELECT * FROM pets')", "'pets' is a view"),
    ],
)
def test_errors_say_what_is_wrong(ours, case, words):
    with pytest.raises(FiresteelError, match=words):
        eval(case, ours)
