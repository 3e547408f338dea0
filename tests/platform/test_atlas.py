"""Publishing lineage with Atlas's official client, to a stand-in."""

import copy
import json
import logging
import socket

import pytest
from typer.testing import CliRunner

from firesteel.cli import app
from firesteel.core.errors import FiresteelError
from firesteel.core.provenance import Source
from firesteel.integrations.atlas import publishLineage
from firesteel.ml.feature import Imputer
from firesteel.sql import DataFrame
from tests.platform.services.atlas import PASSWORD, USER, Refusal
from tests.platform.services.process import HOST

LOGIN = USER, PASSWORD
RAW = (
    Source("hive", "Raw.Orders", "spark_catalog"),
    Source("iceberg", "raw.`a&b c`", "lake", 2**62 + 1),
    Source("files", format="csv", paths=("hdfs://nameservice/landing/Rates/",)),
)


@pytest.fixture
def fit(session):
    def fit(*sources):
        relation = session.range(9).selectExpr("double(id) AS x")._relation.read_from(*sources)
        return Imputer(inputCol="x", outputCol="y").fit(DataFrame(relation).where("x > 1"))

    return fit


@pytest.fixture
def model(fit):
    return fit(Source("iceberg", "ml.features", "lake", 5, sources=RAW))


def entity(kind, name, links=None, **attributes):
    attributes |= {"qualifiedName": name, "name": name}
    return {"typeName": kind, "guid": "-1", "attributes": attributes, "relationshipAttributes": links or {}}


def test_lineage_runs_from_raw_tables_to_the_model_and_leaves_a_hooks_entities_alone(atlas, model, tmp_path):
    atlas.store([entity("hive_table", "raw.orders@prod", comment="the hook's", owner="etl")])
    atlas.store([entity("spark_table", "ml.features@prod")])
    hooks = copy.deepcopy(atlas.entities)
    model.save(tmp_path / "churn")
    done = publishLineage(tmp_path / "churn", atlas.url, cluster="prod", auth=LOGIN)
    assert atlas.upstream(done.guid) == {"ml.features@prod"}
    assert atlas.upstream(atlas.find("spark_table", "ml.features@prod")["guid"]) == {
        "raw.orders@prod",
        "raw.a&b c@prod",
        "hdfs://nameservice/landing/Rates@prod",
    }
    assert atlas.entities[done.guid]["attributes"]["name"] == "churn"
    assert all(atlas.entities[guid] == each for guid, each in hooks.items())
    assert f'\\"snapshotId\\": \\"{2**62 + 1}\\"' in json.dumps(atlas.entities)
    before = copy.deepcopy(atlas.entities), atlas.writes
    for same in tmp_path / "churn", model:
        assert publishLineage(same, atlas.url, cluster="prod", auth=LOGIN) == (*done[:2], [])
    assert (atlas.entities, atlas.writes) == before


def test_a_later_fit_adds_only_itself_and_a_catalog_may_have_its_own_namespace(atlas, model, fit):
    options = {"auth": LOGIN, "catalogClusters": {"lake": "ice"}}
    first = publishLineage(model, atlas.url, **options)
    later = fit(Source("iceberg", "ml.features", "lake", 5, sources=RAW), RAW[0])
    second = publishLineage(later, atlas.url, **options)
    assert [kind for kind, _ in second.created] == ["spark_ml_model", "spark_process"]
    assert atlas.upstream(first.guid) == {"ml.features@ice"}
    assert atlas.upstream(second.guid) == {"ml.features@ice", "raw.orders@primary"}


def test_the_command_takes_its_password_from_the_environment(atlas, model, tmp_path, caplog):
    model.save(path := str(tmp_path / "model"))
    login = {"ATLAS_USER": USER, "ATLAS_PASSWORD": PASSWORD}
    with caplog.at_level(logging.DEBUG):
        runs = [CliRunner().invoke(app, ["lineage", path, "--url", atlas.url], env=login) for _ in range(2)]
    assert "Created hive_table ml.features@primary" in runs[0].output and "Nothing changed" in runs[1].output
    assert "-of-the-tests" not in runs[0].output + caplog.text + json.dumps(atlas.entities)


def test_faults_are_explained_without_the_password(atlas, model, fit):
    with socket.create_server((HOST, 0)) as silent, socket.socket() as closed:
        closed.bind((HOST, 0))
        for url, words in (
            (atlas.url, "401.*ATLAS_PASSWORD"),
            (f"http://{HOST}:{silent.getsockname()[1]}", "within 0.5 s"),
            (f"http://{HOST}:{closed.getsockname()[1]}", "cannot be reached"),
            (atlas.url.replace("//", "//me:hunter2@"), "holds a login"),
            (atlas.url.removeprefix("http://"), "Write it as"),
        ):
            with pytest.raises(FiresteelError, match=words) as caught:
                publishLineage(model, url, auth=(USER, "hunter2"), timeout=30 if url == atlas.url else 0.5)
            assert "hunter2" not in str(caught.value)
    with pytest.raises(FiresteelError, match="404.*Check the address"):
        publishLineage(model, atlas.url + "/wrong", auth=LOGIN)
    with pytest.raises(FiresteelError, match="data in memory"):
        publishLineage(fit(Source("memory")), atlas.url, auth=LOGIN)
    assert not atlas.entities


def test_a_kerberos_ticket_logs_in(atlas, model, kdc, monkeypatch):
    import kerberos

    def accepts(token):
        _, context = kerberos.authGSSServerInit("")
        kerberos.authGSSServerStep(context, token)
        return kerberos.authGSSServerUserName(context).startswith("analyst@")

    atlas.accepts_ticket, url = accepts, atlas.url.replace(HOST, "localhost")
    for name, value in (
        kdc.env(None) | {"KRB5_KTNAME": str(kdc.keytab("HTTP")), "KRB5RCACHETYPE": "none"}
    ).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(FiresteelError, match="HTTP@localhost.*kinit"):
        publishLineage(model, url, kerberos=True)
    monkeypatch.setenv("KRB5CCNAME", kdc.env("analyst")["KRB5CCNAME"])
    assert publishLineage(model, url, kerberos=True).created


@pytest.mark.parametrize(
    "wrong",
    [
        entity("iceberg_table", "a"),
        entity("hive_db", "a"),
        entity("hive_table", "a", snapshotId="1"),
        entity("hive_table", "a", comment=1),
        entity("hive_table", "a", {"db": {"guid": "-1", "typeName": "hive_table"}}),
        entity("spark_process", "a", {"inputs": [{"guid": "-2", "typeName": "hive_table"}]}),
    ],
)
def test_the_stand_in_refuses_what_the_types_do_not_allow(atlas, wrong):
    with pytest.raises(Refusal):
        atlas.store([wrong])
    assert not atlas.entities
