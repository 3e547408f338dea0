"""Writers that meet, fail or die."""

import signal
import subprocess
import sys
from contextlib import nullcontext

import pytest
from pyiceberg.exceptions import CommitFailedException, CommitStateUnknownException

from firesteel.core.errors import AnalysisException
from firesteel.sql.catalogs.iceberg.hadoop import HadoopCatalog
from firesteel.sql.catalogs.iceberg.writing import commits
from tests.catalogs.writes.conftest import folder_of, opened, rows_of

# Says when it is at its last block of rows, and goes on when it is told to.
WRITER = """
import sys
from firesteel.sql import SparkSession

def paused(batches):
    for number, batch in enumerate(batches):
        if number == 3:
            print(flush=True), input()
        yield batch

spark = SparkSession.builder.config("spark.sql.warehouse.dir", sys.argv[1]).getOrCreate()
for action in iter(input, ""):
    rows = spark.range(20_000).mapInArrow(paused, "id long")
    getattr(rows.writeTo("t").option("target-file-size-bytes", 1), action)()
"""


def test_real_processes(lake, tmp_path):
    def tell(writer, line):
        print(line, file=writer.stdin, flush=True)

    def start(action, *writers):
        for writer in writers:
            tell(writer, action)
        assert all(writer.stdout.readline() for writer in writers)

    lake.range(3).writeTo("t").create()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", WRITER, str(tmp_path)]
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        start("append", one, other)
        tell(one, "go"), tell(other, "go")
        start("createOrReplace", one), start("append", other)
        tell(other, "go"), start("createOrReplace", other)
        other.kill()
        assert other.wait() == -signal.SIGKILL
        # Its third append came after the start of this replacement.
        assert "has changed since it was read" in one.communicate("go\n\n")[1]
    assert lake.table("t").count() == 60_003 and len(opened(tmp_path).snapshots()) == 4
    lake.range(1).writeTo("t").append()
    assert opened(tmp_path).scan().count() == 60_004


@pytest.fixture
def before_next_commit(monkeypatch):
    def arrange(action):
        def delayed(*args):
            monkeypatch.undo(), action()
            commits._send(*args)

        monkeypatch.setattr(commits, "_send", delayed)

    return arrange


@pytest.mark.parametrize(
    ("write", "meanwhile", "left"),
    [
        ("overwritePartitions()", "INSERT INTO t VALUES (2, 'b')", [(2, "b"), (3, "a")]),
        ("overwrite('n < 2')", "INSERT INTO t VALUES (2, 'a')", [(2, "a"), (3, "a")]),
        ("append()", "INSERT OVERWRITE t VALUES (2, 'a')", [(2, "a"), (3, "a")]),
        ("overwritePartitions()", "INSERT INTO t VALUES (2, 'a')", None),
        ("overwrite('n < 2')", "INSERT INTO t VALUES (0, 'b')", None),
        ("overwrite('n < 2')", "INSERT OVERWRITE t VALUES (2, 'b')", None),
        ("overwrite('true')", "INSERT INTO t VALUES (2, 'b')", None),
        ("append()", "CREATE OR REPLACE TABLE t AS SELECT 'x' n, 'a' k", None),
    ],
)
def test_only_a_write_in_the_way_fails(lake, tmp_path, before_next_commit, write, meanwhile, left):
    def other():
        lake.sql(meanwhile)
        after.update(rows=rows_of(lake.table("t")), files=set(folder_of(tmp_path).rglob("*.*")))

    after = {}
    lake.sql("CREATE TABLE t PARTITIONED BY (k) AS SELECT 1 n, 'a' k")
    writer = lake.sql("SELECT 3 n, 'a' k").writeTo("t")
    before_next_commit(other)
    if left:
        eval(f"writer.{write}", {"writer": writer})
    else:
        with pytest.raises(AnalysisException, match="Nothing was written"):
            eval(f"writer.{write}", {"writer": writer})
        gone = after["files"] ^ set(folder_of(tmp_path).rglob("*.*"))  # its data, manifests and their list
        assert gone < after["files"] and {path.suffix for path in gone} == {".parquet", ".avro"}
    assert rows_of(lake.table("t")) == (left or after["rows"])


def test_two_that_make_a_table_by_appending_both_land(lake, before_next_commit):
    before_next_commit(lambda: lake.sql("CREATE TABLE t AS SELECT 2 n"))
    lake.sql("SELECT 1 n").write.saveAsTable("t", mode="append")
    assert rows_of(lake.table("t")) == [(1,), (2,)]


def test_a_stale_frame_does_not_replace_newer_rows(lake):
    lake.range(2).writeTo("t").create()
    stale = lake.table("t").filter("id > 0")
    lake.range(5, 6).writeTo("t").append()
    with pytest.raises(AnalysisException, match="has changed since it was read"):
        stale.writeTo("t").createOrReplace()


def test_a_failing_query_leaves_no_files(lake, tmp_path):
    lake.range(2).writeTo("t").create()
    before = set(folder_of(tmp_path).rglob("*.*"))
    rows = lake.range(1_000_000).selectExpr("if(id < 990000, id, 1e30) AS id")
    with pytest.raises(ValueError, match="does not fit"):
        rows.writeTo("t").option("target-file-size-bytes", 1).append()
    assert set(folder_of(tmp_path).rglob("*.*")) == before


@pytest.mark.parametrize("fault", [CommitFailedException, CommitStateUnknownException, ConnectionResetError])
def test_a_commit_whose_answer_is_lost_stands_once(lake, monkeypatch, fault):
    def unanswered(*args):
        commit(*args)
        raise fault

    lake.range(1).writeTo("t").create()
    commit = HadoopCatalog.commit_table
    monkeypatch.setattr(HadoopCatalog, "commit_table", unanswered)
    doubt = pytest.raises(OSError, match="The write stands if .* has the snapshot")
    with nullcontext() if fault is CommitFailedException else doubt:
        lake.range(1, 2).writeTo("t").append()
    assert rows_of(lake.table("t")) == [(0,), (1,)]


def test_a_commit_to_another_branch_is_not_in_the_way(lake, tmp_path, before_next_commit):
    def on_a_branch():
        table = HadoopCatalog("c", warehouse=str(folder_of(tmp_path).parents[1])).load_table("default.t")
        with table.transaction() as change, change.update_snapshot(branch="audit").fast_append():
            pass

    lake.range(1).writeTo("t").create()
    before_next_commit(on_a_branch)
    lake.range(1, 2).writeTo("t").append()
    assert rows_of(lake.table("t")) == [(0,), (1,)] and set(opened(tmp_path).refs()) == {"main", "audit"}


def test_a_replacement_that_another_overtakes_says_so(lake, before_next_commit):
    before_next_commit(lambda: lake.sql("CREATE TABLE t AS SELECT 2 n"))
    with pytest.raises(AnalysisException, match="made by another writer"):
        lake.range(1).writeTo("t").createOrReplace()
