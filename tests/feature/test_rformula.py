"""RFormula against real Spark, and on bad input."""

import itertools
import random
import warnings

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firesteel.core.errors import FiresteelError, IllegalArgumentException, InterchangeWarning, StorageError
from firesteel.core.schema import Field, Schema
from firesteel.engine import open_frame
from firesteel.ml.feature import RFormula, RFormulaModel
from firesteel.ml.feature.recipes.formula import Formula
from tests.compare import MLLIB, OURS, assert_same_frame, column

NAMES = ["y", "kind", "a", "b", "n", "flag", "s", "t", "v"]
SCHEMA = Schema(Field(name, pa.float64()) for name in "yabcd")
TABLE = pa.table({"y": [1, 0, 1, 1], "x": [1.0, 2.0, 3.0, 4.0], "s": ["p", "q", "p", "r"]})


def rows(ml, seed, gaps=False):
    draw, found = np.random.default_rng(seed), []
    for index in range(60):
        y, a, b = draw.normal(size=3).tolist()
        kind, s, t = (str(draw.choice(list(letters))) for letters in ("uvw", "pqré", "ij"))
        if gaps:
            a, s, kind = (None if index % step == 1 else v for step, v in ((5, a), (7, s), (11, kind)))
            t = f"new{seed}" if index % 13 == 2 else t
        vector = ml.Vectors.dense(b, 1.0) if index % 2 else ml.Vectors.sparse(2, {1: y})
        found.append((y, kind, a, b, int(draw.integers(3)), bool(index % 3), s, t, vector))
    return found


def terms(text, schema=SCHEMA):
    return [":".join(term) for term in Formula(text).resolve(schema).terms]


def labels(frame, name="features"):
    slots = open_frame(frame).schema[name].slots
    return [slots.label(slot) for slot in range(slots.size)]


def random_sum(draw, depth):
    if depth == 0 or draw.random() < 0.2:
        return draw.choice("abcdabcd.01")
    if draw.random() < 0.25:
        return f"({random_sum(draw, depth - 1)})" + draw.choice(["", "", "^1", "^2", "^3"])
    return random_sum(draw, depth - 1) + draw.choice("++*:") + random_sum(draw, depth - 1)


def test_random_formulas_have_sparks_terms_in_sparks_order(spark):
    draw, parser = random.Random(5), spark._jvm.org.apache.spark.ml.feature.RFormulaParser
    schema = spark.createDataFrame([(0.0,) * 5], SCHEMA.names)._jdf.schema()
    texts = [f"y ~ {random_sum(draw, 3)}" + f" - {random_sum(draw, 2)}" * (n % 2) for n in range(300)]
    texts += ["~ a", "y ~ a - (b - a)", "y ~ (a + b - a):c", "y ~ . - zz", "y ~ a - 1 + 1", "y ~ y + a:1"]
    for text in (text for text in texts if text.count("^") < 3):
        assert str(Formula(text).resolve(SCHEMA)) == parser.parse(text).resolve(schema).toString(), text


@pytest.mark.parametrize(
    ("settings", "gaps"),
    [
        ({"formula": "y ~ ."}, False),
        ({"formula": "kind ~ s * t + w:s + flag + a:n - 1", "stringIndexerOrderType": "alphabetDesc"}, False),
        ({"formula": "n ~ v + (a + s + w)^3 - a:s", "forceIndexLabel": True, "labelCol": "z"}, False),
        ({"formula": "flag ~ 1", "featuresCol": "f"}, False),
        ({"formula": "kind ~ a + s + t + b:t", "handleInvalid": "skip"}, True),
        ({"formula": "kind ~ 0 + a + s + t + s:t", "handleInvalid": "keep"}, True),
        ({"formula": "a ~ b"}, True),
    ],
    ids=lambda value: value["formula"] if isinstance(value, dict) else "",
)
def test_it_equals_spark(settings, gaps, spark, session):
    found = []
    for ml, engine in ((OURS, session), (MLLIB, spark)):
        training, new = (engine.createDataFrame(rows(ml, seed, gaps), NAMES).coalesce(1) for seed in (1, 2))
        training, new = map(
            ml.VectorAssembler(inputCols=["b", "n"], outputCol="w").transform, (training, new)
        )
        model = ml.RFormula(**settings).fit(training)
        found.append((model.transform(new), [text(model).replace(model.uid, "") for text in (str, repr)]))
    (ours, our_words), (theirs, their_words) = found
    assert_same_frame(ours, theirs, layout=spark.version.startswith("3."))
    assert our_words == their_words


def test_a_model_with_an_indexed_label_goes_to_spark_and_back(spark, session, tmp_path):
    mine, other = session.createDataFrame(rows(OURS, 3), NAMES), spark.createDataFrame(rows(MLLIB, 3), NAMES)
    model = RFormula(formula="kind ~ s + t:a").fit(mine)
    model.save(tmp_path / "ours")
    theirs = MLLIB.RFormulaModel.load(str(tmp_path / "ours"))
    theirs.save(str(tmp_path / "theirs"))
    back = RFormulaModel.load(tmp_path / "theirs").transform(mine)
    assert_same_frame(back, theirs.transform(other), layout=False)
    assert labels(back) == labels(model.transform(mine))


@given(st.lists(st.sampled_from("abcd"), min_size=1, unique=True), st.integers(1, 10**8))
def test_a_power_gives_each_subset_up_to_its_size(names, power):
    subsets = {frozenset(c) for n in range(1, min(power, 4) + 1) for c in itertools.combinations(names, n)}
    found = terms(f"y ~ ({'+'.join(names)})^{power}")
    assert len(found) == len(subsets) and {frozenset(term.split(":")) for term in found} == subsets


@given(st.text("ya~.:+-*^()`012 é", max_size=12))
def test_any_text_is_parsed_or_refused(text):
    try:
        Formula("y~" + text).resolve(SCHEMA)
    except IllegalArgumentException as error:
        assert "the formula" in str(error)


def test_what_spark_cannot_parse(tmp_path):
    table = pa.table({"net pay": [1.0, 2.0], "a`b": [3.0, 4.0], "_c0": [5, 6], "größe": [7, 8]})
    stage = RFormula(formula="`net pay` ~ -1 + `a``b` + _c0:GRÖßE")
    made = stage.fit(table).transform(table)
    assert [list(vector) for vector in column(made, "features")] == [[3, 35], [4, 48]]
    assert column(made, "label") == [1, 2]
    with pytest.warns(InterchangeWarning, match="cannot parse"):
        stage.save(tmp_path / "odd")
    with warnings.catch_warnings(action="error"):
        RFormula(formula="a_b ~ c.d + (e - 1)").save(tmp_path / "plain")


def test_an_interaction_that_was_removed_can_be_added_again():
    assert terms("y ~ (a + b + c)^2 - a:. + a:b") == ["b", "c", "b:c", "a:b"]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("y", "ends where '~'"),
        ("y ~", "ends where a column"),
        ("y ~ log(a)", r"has '\(' where one of"),
        ("y ~ (a + b", r"ends where '\)'"),
        ("y ~ a^0", "a whole power"),
        ("y ~ a^" + "9" * 5000, "a whole power"),
        ("y ~ 2", "has '2'"),
        ("y ~ `a", "has '`'"),
        ("y ~ " + "(" * 10**4 + "a" + ")" * 10**4, "50 deep"),
        ("y ~ " + "a+" * 10**6 + "a", "longer than"),
        ("y ~ " + "*".join(f"x{n}" for n in range(60)), "too many terms"),
        ("y ~ (a - b)^99999999", "too many terms"),
        ("y ~ .^99999999", "too many terms"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_formula(text, fault):
    with pytest.raises(IllegalArgumentException, match=f"^RFormula: the formula .*{fault}") as caught:
        RFormula(formula=text).fit(TABLE)
    assert len(str(caught.value)) < 300


def test_a_wide_table_is_not_crossed_with_itself():
    with pytest.raises(IllegalArgumentException, match="31,375 terms"):
        terms("~ .^2", Schema(Field(f"x{n}", pa.float64()) for n in range(250)))


def test_slots_have_readable_names_and_no_column_is_left_over():
    made = RFormula(formula="y ~ s * x").fit(TABLE).transform(TABLE)
    assert made.column_names == ["y", "x", "s", "features", "label"]
    assert labels(made) == ["s=p", "s=q", "x", "s=p:x", "s=q:x", "s=r:x"]


@pytest.mark.parametrize("formula", ["y ~ x", "s ~ x"])
def test_rows_to_be_scored_need_no_response(formula):
    model = RFormula(formula=formula).fit(TABLE).setFeaturesCol("f")
    assert model.transform(TABLE.select(["x"])).column_names == ["x", "f"]


def test_skipping_every_row_leaves_none():
    model = RFormula(formula="y ~ s", handleInvalid="skip").fit(TABLE)
    assert len(model.transform(pa.table({"s": ["new"]}))) == 0


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"s": ["new"]}, "column 's' holds 'new'"),
        ({"x": [float("nan")]}, "column 'x' holds NaN"),
        ({"x": ["1,5"]}, r"column 'x' is of type string \(such as '1,5'\)"),
        ({"y": ["yes"]}, "column 'y' is of type string"),
        ({"features": [1.0]}, "column 'features' already exists"),
        ({"label": ["a"]}, "column 'label' is of type string"),
    ],
)
def test_bad_rows_to_score(changes, fault):
    model = RFormula(formula="y ~ s + x").fit(TABLE)
    with pytest.raises(FiresteelError, match=f"^RFormulaModel: {fault}"):
        model.transform(pa.table({"y": [1], "x": [1.0], "s": ["p"]} | changes))


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({}, "formula is not set"),
        ({"formula": "y ~ xx"}, "no column 'xx'. Did you mean 'x'"),
        ({"formula": "~ x", "forceIndexLabel": True}, "needs a label"),
        ({"formula": "s ~ x", "labelCol": "y"}, "'y' already exists"),
    ],
)
def test_bad_settings(settings, fault):
    with pytest.raises(FiresteelError, match=f"^RFormula: .*{fault}"):
        RFormula(**settings).fit(TABLE)


def test_a_lost_inner_stage_is_noticed(tmp_path):
    RFormula(formula="y ~ s").fit(TABLE).save(tmp_path / "model")
    min((tmp_path / "model" / "pipelineModel" / "stages").iterdir()).rename(tmp_path / "lost")
    with pytest.raises(StorageError, match="4 stages, where 5"):
        RFormulaModel.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["flag", "v"])
def test_saving_a_product_that_spark_cannot_run_warns(tmp_path, name):
    table = TABLE.append_column("flag", [[True, False, True, True]])
    table = OURS.VectorAssembler(inputCols=["x"], outputCol="named").transform(table)
    table = OURS.Normalizer(inputCol="named", outputCol="v").transform(table)
    with pytest.warns(InterchangeWarning, match=f"cannot multiply column '{name}'"):
        RFormula(formula=f"y ~ x:{name}").fit(table).save(tmp_path / "odd")
    with pytest.warns(InterchangeWarning, match=f"cannot multiply column '{name}'"):
        RFormulaModel.load(tmp_path / "odd").save(tmp_path / "again")
    with warnings.catch_warnings(action="error"):
        RFormula(formula=f"y ~ {name} + s:named").fit(table).save(tmp_path / "plain")
