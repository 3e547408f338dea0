"""Parameters look and behave as PySpark's do."""

import inspect
import runpy
from pathlib import Path

import pytest

from tests.compare import MLLIB
from tests.laws.support import (
    IN_SPARK,
    each_form_of,
    each_of,
    every_entry,
    every_form,
    ours,
    own_default,
    spark_has,
    state,
)


@each_form_of(IN_SPARK)
def test_it_has_pysparks_parameters_and_members(entry, fitted, needs_spark):
    from pyspark.ml.param import Param

    stage = ours(entry, fitted)
    theirs = getattr(MLLIB, type(stage).__name__)
    members = {name for name in dir(theirs) if not name.startswith("_")}
    assert members - set(dir(stage)) == set()
    params = {name for name in members if isinstance(getattr(theirs, name), Param)}
    assert {param.name for param in stage.params if spark_has(param.since)} == params


@each_of(IN_SPARK)
def test_it_has_pysparks_defaults_and_keywords(entry, spark):
    stage, theirs = type(entry.make())(), getattr(MLLIB, entry.name)()
    mine, other = (repr(sorted(state(s, own_default).items())).replace(s.uid, "") for s in (stage, theirs))
    assert mine == other
    assert set(inspect.signature(type(theirs)).parameters) <= set(inspect.signature(type(stage)).parameters)


@every_entry
def test_keywords_setters_and_getters_agree(entry):
    stage = entry.make()
    keywords = inspect.signature(type(stage)).parameters
    assert sorted(keywords) == [param.name for param in stage.params]
    positional = {name for name, each in keywords.items() if each.kind != inspect.Parameter.KEYWORD_ONLY}
    assert positional <= {"transformers"}  # as in scikit-learn
    for param, value in stage._paramMap.items():
        blank, title = type(stage)(), param.name[0].upper() + param.name[1:]
        assert getattr(blank, f"set{title}")(value) is blank
        assert getattr(blank, f"get{title}")() == value
        assert [each.name for each in blank.params if blank.isSet(each)] == [param.name]
        blank.clear(blank.getParam(param.name))
        assert not blank.isSet(param.name)


@every_form
def test_each_parameter_is_explained(entry, fitted):
    stage = ours(entry, fitted)
    lines = [stage.explainParam(param) for param in stage.params]
    assert stage.explainParams() == "\n".join(lines)
    for param, line in zip(stage.params, lines):
        assert line.startswith(f"{param.name}: {param.doc}") and param.doc.endswith(".")
        assert ("current: " in line) == stage.isSet(param)
        assert ("default: " in line) == stage.hasDefault(param)


@every_entry
def test_a_value_of_the_wrong_type_is_refused_by_name(entry):
    stage = entry.make()
    for param in stage.params:
        if param.name not in ("estimator", "evaluator"):
            with pytest.raises(TypeError, match=f"{entry.name}: cannot set {param.name}"):
                stage.set(param, object())


def test_the_reference_page_is_current():
    script = Path(__file__).parents[2] / "docs" / "parameters.py"
    page = runpy.run_path(str(script))["page"]()
    assert script.with_suffix(".md").read_text("utf-8") == page, "Run `python docs/parameters.py`."
