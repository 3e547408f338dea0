"""What needs no metastore: its settings, its absence, and Hive's text."""

import socket

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from firesteel.core.errors import FiresteelError
from firesteel.core.schema import Field, Schema
from firesteel.sql.catalogs.hive import delimited, hive_settings, is_enabled
from firesteel.store.location import Location


@pytest.fixture
def configure(session, monkeypatch):
    for name in ("HIVE_CONF_DIR", "SPARK_CONF_DIR", "SPARK_HOME", "HADOOP_CONF_DIR", "HADOOP_HOME"):
        monkeypatch.delenv(name, raising=False)
    keys = ["spark.sql.catalogImplementation"]

    def configure(values):
        keys.extend(values)
        return type(session).builder.config(map=values).enableHiveSupport().getOrCreate()

    yield configure
    for key in keys:
        session.conf.unset(key)


def test_the_session_outranks_hive_site(configure, tmp_path, monkeypatch):
    configure({})
    assert not is_enabled()
    site = "<property><name>hive.metastore.uris</name><value>from the file</value></property>"
    (tmp_path / "hive-site.xml").write_text(f"<configuration>{site}</configuration>")
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    assert is_enabled() and hive_settings()["hive.metastore.uris"] == "from the file"
    for prefix in ("spark.hadoop.", "spark.", ""):
        configure({f"{prefix}hive.metastore.uris": f"by {prefix}"})
        assert hive_settings()["hive.metastore.uris"] == f"by {prefix}"


def test_a_metastore_that_is_down_or_silent(configure):
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        down, quiet = (f"thrift://127.0.0.1:{each.getsockname()[1]}" for each in (closed, silent))
        for uris, words in [
            (down, f"{down} cannot be reached: Connection refused"),
            (f"{down},{quiet}", "gave no answer in 0.1 s"),
            (down.replace("thrift://", "http://me:secret@"), "Write it as thrift://HOST:PORT"),
        ]:
            spark = configure({"hive.metastore.uris": uris, "spark.firesteel.storage.timeout": "0.1"})
            with pytest.raises(FiresteelError, match=words) as raised:
                spark.table("db.t")
            assert "secret" not in str(raised.value)


TEXTS = st.text("aé ,;\\\n", min_size=1, max_size=4)


@settings(max_examples=10)
@given(st.lists(st.tuples(st.none() | TEXTS, st.lists(TEXTS, max_size=2)), min_size=1, max_size=8))
def test_escaped_text_comes_back(tmp_path_factory, rows):
    def escaped(text):
        return r"\N" if text is None else text.translate({ord(c): f"\\{c}" for c in ",;\\"} | {10: r"\n"})

    file = tmp_path_factory.mktemp("hive") / "rows"
    file.write_text("".join(f"{escaped(text)},{';'.join(map(escaped, items))}\n" for text, items in rows))
    schema = Schema([Field("text", pa.string()), Field("items", pa.list_(pa.string()))])
    layout = {"field.delim": ",", "collection.delim": ";", "escape.delim": "\\"}
    read = delimited.read([Location(file)], schema, layout, 2, "t").table()
    assert [tuple(row.values()) for row in read.to_pylist()] == rows
