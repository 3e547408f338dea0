"""What a notebook is given to show. The real notebooks are in tests/platform."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.core.errors import IllegalArgumentException
from firesteel.integrations.notebooks.zeppelin import html_text, table_text
from firesteel.ml import Pipeline, Transformer
from firesteel.ml.feature import SQLTransformer
from firesteel.ml.param import Param, Params
from firesteel.ml.table import Table
from firesteel.sql import functions as F
from tests.laws.support import every_form, ours
from tests.notebooks.page import MARKUP, Page

texts = st.lists(st.sampled_from([*MARKUP, "%", "%table ", " ", "\r", "\n", "é"]), max_size=4).map("".join)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_any_text_keeps_its_place_in_zeppelins_table(rows):
    cells = [line.split("\t") for line in re.split("[\r\n]", table_text(rows[0], rows[1:]))]
    assert [len(line) for line in cells] == [2] * len(rows)
    assert not any(cell.strip().startswith("%") for line in cells for cell in line)


@given(st.lists(texts, max_size=4))
def test_any_text_stays_text_in_html(values):
    markup = html_text(Table({"<u>": values})._repr_html_())
    assert Page(markup).cells == values and not re.search(r"\n\s*%", markup)


@every_form
def test_every_stage_shows_its_class(entry, fitted):
    stage = ours(entry, fitted)
    assert Page(stage._repr_html_()).text.startswith(type(stage).__name__)


def test_parameters_stay_text_and_credentials_are_hidden():
    class Lookup(Transformer):
        password = Param(Params._dummy(), "password", "")

    statement = SQLTransformer(statement="SELECT '<i>', aes_decrypt(x, 'hunter2') FROM __THIS__")
    page = Page(Pipeline(stages=[statement, Lookup(password="hunter2")])._repr_html_())
    assert "'<i>'" in page.text and "Lookup password=" in page.text and "hunter2" not in page.text


@pytest.fixture
def eager(session):
    yield lambda name, value: session.conf.set(f"spark.sql.repl.eagerEval.{name}", value)
    for name in ("enabled", "maxNumRows", "truncate"):
        session.conf.unset(f"spark.sql.repl.eagerEval.{name}")


def test_sparks_settings_choose_what_a_frame_shows(session, eager):
    frame = session.createDataFrame([("abcdefgh", None), ("b", 1.5), ("c", 2.0)], "s string, x double")
    eager("maxNumRows", 2), eager("truncate", 6)
    assert Page(frame._repr_html_()).cells == ["abc...", "NULL", "b", "1.5"]
    eager("truncate", "wide")
    with pytest.raises(IllegalArgumentException, match="truncate is 'wide'"):
        frame._repr_html_()
    eager("enabled", False)
    page = Page(frame.select(F.udf(lambda x: 1 / 0)("x").alias("never"))._repr_html_())
    assert page.cells == [] and "never" in page.text
