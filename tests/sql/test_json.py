"""JSON files as people save them."""

import gzip
import json
import random

import pytest

from firesteel.core.errors import FiresteelError


@pytest.fixture
def read(session, tmp_path):
    def read(text, name="in[1].json", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return session.read.json(str(tmp_path / name), **options)

    return read


RECORDS = [{"km": 12, "a.b'; --": {"tags": ["é", "it's"]}}, {"km": 7, "a.b'; --": None}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
PRETTY = json.dumps(RECORDS, indent=2)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (LINES, {}),
        ("\ufeff \n" + LINES.replace("\n", "\r\n\r\n"), {}),
        (LINES.replace("\n", ",\n"), {}),
        (LINES.replace("\n", ""), {}),
        (LINES.replace("\n", "~"), {"lineSep": "~"}),
        ("// Trips\n" + LINES.replace('"km"', "km"), {}),
        (LINES.replace('"km"', "'km'"), {"mode": "FAILFAST"}),
        (json.dumps(RECORDS), {}),
        (PRETTY, {}),
        (PRETTY, {"multiLine": True}),
        ("/* Trips,\nby me */" + PRETTY.replace("}\n]", "},\n]"), {}),
        ("\n".join(json.dumps(record, indent=1) for record in RECORDS), {}),
        (LINES.encode("utf-16"), {}),
        (LINES.encode("cp1252"), {"encoding": "cp1252"}),
        (gzip.compress(LINES.encode(), mtime=0), {"name": "in.json.gz"}),
        (LINES + '{"km": \n', {"mode": "DROPMALFORMED"}),
    ],
)
def test_gives_what_a_clean_file_gives(read, text, options):
    assert [row.asDict(True) for row in read(text, **options).collect()] == RECORDS


def nested(depth, name="a"):
    return f'{{"{name}":' * depth + "1" + "}" * depth + "\n"


def test_the_deepest_record_and_brackets_in_text_are_read(read):
    assert read(nested(60)).select("a" + ".a" * 59).first()[0] == 1
    assert read('{"a": "' + "[" * 100 + '"}').first().a == "[" * 100


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (LINES + '\n{"km": \n' + LINES, {}, "line 4 of .* not a JSON record"),
        ('[\n{"a": 1},\n{"a": oops}\n]', {}, "line 3 of .*oops"),
        ('[\n{"a": 1},\n{"a": 2}', {}, "line 3 of"),
        ("[1, 2]\n", {}, "line 1 of .*expecting an object"),
        ("a,b\n1,2\n", {}, "line 1 of .*'a,b'"),
        pytest.param(nested(61), {}, "line 1 of .*nested more than 60 deep", id="deep"),
        pytest.param(nested(1) + nested(200_000, "}"), {}, "line 2 of .*more than 60 deep", id="bottomless"),
        ("{'a': 1}", {"allowSingleQuotes": False}, "line 1 of"),
        ('{"a": NaN}', {"allowNonNumericNumbers": False}, "line 1 of"),
        ('[\n{"a": 1},\n\n{"a": "2"}\n]', {"schema": "a int"}, "'a' in line 4 of .* '2', which is not int"),
        ('{"a": [{"b": 1.5}]}', {"schema": "a array<struct<b: int>>"}, "1.5, which is not int"),
        ('{"a": "NA"}', {"schema": "a int", "mode": "FAILFAST"}, "'NA'"),
        ('{"a": 1.5}', {"prefersDecimal": True}, "does not support .*prefersDecimal"),
    ],
)
def test_a_fault_is_refused_with_its_cause(read, text, options, words):
    with pytest.raises(FiresteelError, match=words):
        read(text, **options)


@pytest.mark.parametrize("text", ["", " \n", "[]", "{}\n"])
def test_a_file_without_fields(read, text):
    assert read(text).columns == []


def test_a_line_break_inside_a_text_is_kept(read):
    assert read('{\n"a": "x\ny"\n}').collect() == [("x\ny",)]


def test_types_widen_across_files(session, read, tmp_path):
    read('{"a": 1, "b": "", "c": 1}\n', name="1.json"), read('{"a": 0.5, "b": 2, "c": "x"}\n', name="2.json")
    assert (
        repr([*map(tuple, session.read.json(str(tmp_path)).collect())]) == "[(1.0, None, '1'), (0.5, 2, 'x')]"
    )


@pytest.mark.parametrize("seed", range(10))
def test_reads_what_pythons_json_module_writes(read, seed):
    draw = random.Random(seed)

    def maybe(value):
        return draw.choice([value, value, None])

    def record():
        text = "".join(draw.choices(['"', "\\", "\n", "é", "😀", "}\n{", "2020-01-01"], k=draw.randint(1, 3)))
        items = [maybe({"n": draw.getrandbits(63), "t": maybe(text)}) for _ in range(draw.randint(0, 3))]
        return {"items": maybe(items), "x": maybe(draw.uniform(-1, 1) * 10 ** draw.randint(-20, 15))}

    records = [record() for _ in range(30)]
    text = draw.choice(["\n", "\n\n"]).join(map(json.dumps, records))
    assert [row.asDict(True) for row in read(text).collect()] == records


@pytest.mark.parametrize(
    ("first", "last", "kind"),
    [
        ("1", "2", "bigint"),
        ("1", "2.5", "double"),
        ("null", "7", "bigint"),
        ('""', "true", "boolean"),
        ("[]", "[1]", "array<bigint>"),
        ('{"y": 1}', '{"x": true}', "struct<x:boolean,y:bigint>"),
        ("{}", '{"x": 1}', "struct<x:bigint>"),
    ],
)
def test_the_last_record_counts_for_a_type(read, monkeypatch, first, last, kind):
    monkeypatch.setattr("firesteel.sql.formats.lines._PIECE_BYTES", 64)
    frame = read(f'{{"a": {first}, "n": 0}}\n' * 20 + f'{{"a": {last}, "n": 0}}\n')
    assert (frame.dtypes, frame.count()) == ([("a", kind), ("n", "bigint")], 21)


def test_a_word_in_a_number_field_is_reported(read):
    with pytest.warns(UserWarning, match="'many', which is not int"):
        assert read('{"a": "NA"}\n{"a": "many"}\n', schema="a int").collect() == [(None,), (None,)]


def test_each_item_of_an_rdd_is_a_record(session):
    texts = session.sparkContext.parallelize(['{"a": 1}', json.dumps({"a": 2}, indent=1)])
    assert session.read.json(texts).collect() == [(1,), (2,)]
