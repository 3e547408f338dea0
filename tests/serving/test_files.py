"""`firesteel score`. Its files are read back with pandas and PyArrow."""

import csv
import gzip
import json
import subprocess
import sys
import warnings

import pandas as pd
import pytest
from pyarrow import parquet

import firesteel
from firesteel.core.errors import FiresteelError
from firesteel.ml import Pipeline, feature
from firesteel.ml.regression import LinearRegression
from firesteel.serving.files import Choices, score_file
from tests.serving.shop import chances, orders, pipeline

TABLE = orders().drop(columns="label")
CLEAN = TABLE.to_csv(index=False)
SCORE = [sys.executable, "-m", "firesteel", "score"]


@pytest.fixture(scope="module")
def model():
    """It keeps unseen categories, so a misread one would pass without an error."""
    return pipeline(unseen="keep").fit(orders())


@pytest.fixture
def score(model, tmp_path):
    def run(content, source="in.csv", target="out.csv", model=model, **choices):
        if content is not None:
            (tmp_path / source).write_bytes(content if isinstance(content, bytes) else content.encode())
        score_file(firesteel.load(model), str(tmp_path / source), str(tmp_path / target), Choices(**choices))
        return tmp_path / target

    return run


def chances_in(path):
    if path.suffix == ".parquet":
        return [each["values"][1] for each in parquet.read_table(path)["probability"].to_pylist()]
    if path.suffix == ".jsonl":
        return [json.loads(line)["probability"][1] for line in path.read_text().splitlines()]
    return [
        json.loads(cell)[1]
        for cell in pd.read_csv(path, sep="\t" if ".tsv" in path.name else ",").probability
    ]


@pytest.mark.parametrize("target", ["out.csv", "out.tsv.gz", "out.parquet", "out.jsonl"])
@pytest.mark.parametrize("source", ["in.csv", "in.parquet", "in.jsonl"])
def test_any_format_to_any_other(score, model, source, target):
    contents = {
        "in.csv": CLEAN,
        "in.parquet": TABLE.to_parquet(),
        "in.jsonl": TABLE.to_json(orient="records", lines=True),
    }
    assert chances_in(score(contents[source], source, target)) == pytest.approx(
        chances(model, TABLE), abs=1e-12
    )


SAVED = {
    "semicolons": TABLE.to_csv(index=False, sep=";"),
    "from Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "a title and empty rows": "Orders,,,,\n\n" + CLEAN.replace("\n00007", "\n,,,,\n00007"),
    "capitals": CLEAN.upper(),
    "spaces": CLEAN.replace(",", ", "),
    "another order": TABLE[TABLE.columns[::-1]].to_csv(),
    "zeros lost": TABLE.assign(zip=TABLE.zip.astype(int)).to_csv(index=False),
    "whole numbers as decimals": TABLE.astype({"items": float}).to_csv(index=False),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_same_scores(score, model, form):
    assert chances_in(score(SAVED[form])) == pytest.approx(chances(model, TABLE), abs=1e-12)


def test_a_compressed_file_and_a_folder_of_parts_are_read(score, model, tmp_path):
    (tmp_path / "parts").mkdir()
    for number, part in enumerate([TABLE[:100], TABLE[100:]]):
        part.to_parquet(tmp_path / "parts" / f"part-{number}.parquet", index=False)
    for path in (score(gzip.compress(CLEAN.encode()), "in.csv.gz"), score(None, "parts", "other.csv")):
        assert chances_in(path) == pytest.approx(chances(model, TABLE), abs=1e-12)


HEADER = "id,city,zip,items,price\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "id;city;zip;items;price\n1;Oslo;0150;2;3\n2;Oslo;0150;2;12,5\n",
            "data row 2 .*'price' holds '12,5'.*comma",
        ),
        (HEADER + "1,Oslo,0150,2,cheap\n", "'price' holds 'cheap'"),
        (HEADER + "1,Oslo,0150,2,$5\n", r"'price' holds '\$5'.*unit"),
        (HEADER.replace("price", "prize") + "1,Oslo,0150,2,3\n", "no column 'price'.*Did you mean 'prize'"),
        (HEADER.replace("id", "prediction") + "1,Oslo,0150,2,3\n", "already has the column 'prediction'"),
        ("", "no column"),
    ],
)
def test_a_fault_is_named_and_leaves_the_old_output(score, tmp_path, content, cause):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(FiresteelError, match=cause):
        score(content, overwrite=True)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


def test_a_late_fault_names_its_row_and_leaves_no_output(score, tmp_path):
    strict = pipeline(unseen="error").fit(orders())
    with pytest.raises(FiresteelError, match="StringIndexerModel: in data row 70,001 of .*in.csv.*'Kyiv'"):
        score(HEADER + "1,Oslo,0150,2,3\n" * 70_000 + "2,Kyiv,0150,2,3\n", model=strict)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_an_output_is_replaced_only_on_request(score):
    score(CLEAN)
    with pytest.raises(FiresteelError, match="--overwrite"):
        score(CLEAN)
    assert len(pd.read_csv(score(HEADER, overwrite=True))) == 0


def test_a_skipped_row_keeps_its_place_and_its_cells(score):
    path = score(
        HEADER + "007,Oslo,0150,2,3\n008,Lima,0467,2,NA\n009,Lima,0467,2,1.50\n", keep=["ID", "price"]
    )
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert list(rows[0]) == ["id", "price", "rawPrediction", "probability", "prediction", "skipped"]
    assert [(row["id"], row["price"], row["skipped"], bool(row["prediction"])) for row in rows] == [
        ("007", "3", "false", True),
        ("008", "NA", "true", False),
        ("009", "1.50", "false", True),
    ]


def test_other_spellings_and_unseen_categories_are_reported(score):
    content = HEADER + "1,OSLO,0150,2,3\n2,Kyiv,0150,2,3\n3,Kyiv,0150,2,3\n"
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        mended, exact = (
            chances_in(score(content)),
            chances_in(score(content, target="exact.csv", verbatim=True)),
        )
    assert mended[0] != mended[1] == exact[0]
    assert "'OSLO' as 'Oslo'" in str(notes[0].message)
    assert "2 rows" in str(notes[1].message) and "'Kyiv'" in str(notes[1].message)


@pytest.mark.filterwarnings("ignore")
def test_a_spelling_that_two_categories_share_is_not_guessed(score):
    stage = feature.StringIndexer(inputCol="code", outputCol="index", handleInvalid="keep")
    model = stage.fit(pd.DataFrame({"code": ["ab", "ab", "AB"]}))
    assert list(pd.read_csv(score("code\nab\nAB\nAb\n", model=model))["index"]) == [0, 1, 2]


def test_no_cell_becomes_a_formula(score):
    cells = ["=1+1", "@home", "+A1", "-A1", "-1.5", "-", "a=b"]
    content = HEADER + "".join(f"{cell},Oslo,0150,2,3\n" for cell in cells)
    assert list(pd.read_csv(score(content)).id) == ["'=1+1", "'@home", "'+A1", "'-A1", "-1.5", "-", "a=b"]
    assert list(pd.read_csv(score(content, target="exact.csv", verbatim=True)).id) == cells


def test_vectors_and_dates_are_read_from_text(score, session):
    days = session.sql(
        "SELECT date_add(DATE '2024-03-01', CAST(id AS INT)) AS day, 2.0D * id AS label FROM range(9)"
    )
    stages = [
        feature.SQLTransformer(statement="SELECT *, dayofmonth(day) AS d FROM __THIS__"),
        feature.VectorAssembler(inputCols=["d"], outputCol="features"),
        LinearRegression(),
    ]
    model = Pipeline(stages=stages).fit(days)
    with pytest.raises(FiresteelError, match="'02/03/2024'.*dateFormat"):
        score("day\n02/03/2024\n", model=model)
    dated = score("day\n02/03/2024\n", model=model, options={"dateformat": "dd/MM/yyyy"})
    assert pd.read_csv(dated).prediction[0] == pytest.approx(2)
    for content, source in (('{"features": [4]}\n', "in.jsonl"), ("features\n[4]\n", "in.csv")):
        listed = score(content, source, model=model.stages[-1], overwrite=True)
        assert pd.read_csv(listed).prediction[0] == pytest.approx(6)


def test_the_command(model, tmp_path):
    model.save(str(tmp_path / "model"))
    (tmp_path / "in.csv").write_bytes(CLEAN.replace("Lima", "LIMA").encode("cp1252"))
    options = ["--keep", "id", "--output", "probability", "--option", "encoding=cp1252"]
    command = [*SCORE, "model", "in.csv", "out.jsonl", *options]
    done, again = (subprocess.run(command, cwd=tmp_path, capture_output=True, text=True) for _ in range(2))
    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("firesteel: in column 'city'") and done.stderr.endswith(
        "Scored 300 rows.\n"
    )
    assert chances_in(tmp_path / "out.jsonl") == pytest.approx(chances(model, TABLE), abs=1e-12)
    assert (again.returncode, again.stderr.count("\n")) == (1, 1)
