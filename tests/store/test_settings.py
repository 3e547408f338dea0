import pickle
import random
import string
import sys

import pytest

from firesteel.core.errors import IllegalArgumentException, StorageError
from firesteel.core.secrets import redacted
from firesteel.store import settings
from firesteel.store.filesystems import remote
from firesteel.store.location import Location


@pytest.fixture(autouse=True)
def embedded(monkeypatch, tmp_path):
    monkeypatch.setattr(remote, "live_context", lambda: None)
    monkeypatch.setattr(settings, "session", {})
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))


def site(*pairs, more=""):
    body = "".join(f"<property><name>{name}</name><value>{value}</value></property>" for name, value in pairs)
    return f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{body}{more}</configuration>'


def test_files_includes_variables_and_the_session_make_the_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("RACK", "r1")
    (tmp_path / "more.xml").write_text(site(("c", "${a}/${env.RACK}/${unknown}"), ("loop", "${loop}")))
    (tmp_path / "core-site.xml").write_text(site(("a", 1), ("b", 1), more='<xi:include href="more.xml"/>'))
    (tmp_path / "hdfs-site.xml").write_text(site(("b", "\n 2 ")))
    settings.session.update({"spark.hadoop.a": "3", "fs.x": "4", "spark.app.name": "no"})
    expected = {"a": "3", "b": "2", "c": "3/r1/${unknown}", "loop": "${loop}", "fs.x": "4"}
    assert settings.hadoop_settings() == expected


def test_a_broken_file_is_named(tmp_path):
    (tmp_path / "core-site.xml").write_text("<configuration>")
    with pytest.raises(StorageError, match="core-site.xml.*Mend"):
        Location("hdfs:///models")


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("hdfs:///models/a", "names no name node. Set HADOOP_CONF_DIR"),
        ("s3a:///a", "names no bucket"),
        ("ftp://127.0.0.1/a", "ftp:// need a real Spark"),
        ("abfss://container/a", "must be abfss://container@account"),
        ("ftp://me:hunter2@127.0.0.1/a", r"ftp://\*\*\*@127.0.0.1/a holds a credential"),
        ("abfss://container/a?sv=1&sig=hunter2", r"sig=\*\*\* holds a credential"),
    ],
)
def test_an_address_that_cannot_work_says_why(uri, message):
    with pytest.raises(StorageError, match=message):
        Location(uri)


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "hdfs_native", None)
    with pytest.raises(StorageError, match=r'pip install "\.\[hdfs\]"'):
        Location("hdfs://nameservice/a")


def test_encryption_that_would_be_skipped_is_refused():
    with pytest.raises(StorageError, match="encryption.algorithm cannot be honoured"):
        Location("s3a://bucket/a", {"fs.s3a.encryption.algorithm": "SSE-KMS"})


def test_a_bad_time_limit_is_refused():
    settings.session[settings.TIMEOUT] = "soon"
    with pytest.raises(IllegalArgumentException, match="'soon'. Pass a number of seconds"):
        settings.patience()


def test_no_secret_survives_redaction():
    draw = random.Random(8)
    for _ in range(200):
        secret = "k" + "".join(draw.choices(string.ascii_letters + string.digits + "+/", k=20))
        for text in (
            f"cannot read s3a://AKIA:{secret}@bucket/a",
            f"https://host/a?X-Amz-Signature={secret}&b=1",
            f"postgresql://host/db?user=me&password={secret}",
            f"--conf spark.hadoop.fs.s3a.secret.key={secret} job.py",
            f"fs.azure.account.key.store.dfs.core.windows.net={secret}",
            str({"s3.secret-access-key": secret}),
            f"Authorization: Bearer {secret}",
        ):
            assert secret[:8] not in redacted(text) and secret[-8:] not in redacted(text), text
        assert redacted(f"bad key {secret}.", {"fs.s3a.secret.key": secret}) == "bad key ***."


@pytest.mark.parametrize(
    "text",
    [
        "hdfs://name:8020/user/analyst@EXAMPLE.COM/token=7/part-0",
        "abfss://models@account.dfs.core.windows.net/a",
        "column 'tokens' holds 3, and passwords: none",
    ],
)
def test_what_is_no_secret_is_left(text):
    assert redacted(text) == text


def test_a_listed_file_can_be_pickled(tmp_path):
    """Pieces of a JSON file carry their location when they spill to disk."""
    (tmp_path / "a").write_text("text")
    assert pickle.loads(pickle.dumps(Location(tmp_path).inside()[0])).read_bytes() == b"text"
