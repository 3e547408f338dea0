"""Feeds our parsers edited and swollen text: `python -m tests.fuzz.texts COUNT SEED [NAME...]`."""

import re
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from random import Random

import pyarrow as pa

from firesteel.core.memory import parse_size
from firesteel.core.spark_schema import PARQUET_KEY
from firesteel.ml.feature import RegexTokenizer, RFormula, VectorAssembler
from firesteel.ml.regression import RandomForestRegressor
from firesteel.ml.tuning import CrossValidator
from firesteel.mllib.linalg import Vectors
from firesteel.sql import SparkSession
from firesteel.sql import functions as F
from firesteel.sql.types import to_schema
from tests.fuzz import harness

TABLE = pa.table({"y": [1.0, 0.0], "a": [1.0, 2.0], "b": [3.0, 5.0], "s": ["ab 1", "2020-01-02 é"]})
_ODD = ["", " ", "\n", "\0", "\\", "'", '"', "`", "é", "²", "🙂", "-", "0", "9" * 20, "9" * 400, "9" * 5000]


@cache
def _frame():
    return SparkSession.builder.getOrCreate().createDataFrame(TABLE)


def _selecting(column):
    return lambda text: _frame().select(column(text)).collect()


def _libsvm(text):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "rows")).write_text(text)
        _frame().sparkSession.read.format("libsvm").load(str(file)).collect()


def _marked(text):
    vectors = VectorAssembler(inputCols=["a", "b"], outputCol="v").transform(TABLE)
    marked = vectors.replace_schema_metadata({PARQUET_KEY: text})
    VectorAssembler(inputCols=["v", "a"]).transform(marked)


_MARKS = (
    '{"fields":[{"name":"a","metadata":{"ml_attr":{"type":"nominal","vals":["p","q","r"]}}},{"name":"v",'
    '"metadata":{"ml_attr":{"num_attrs":2,"attrs":{"numeric":[{"idx":1,"name":"b"}]}}}}]}'
)
_PATTERNS = [
    r"(?i)(a|b+?){2,3}[^a-c\d&&[b]]\1.$",
    r"(?<=(?:a){1,9})\b(?<n>\p{L}*)\Q.\E\x{e9}(?:){3}",
    r"(?x)(?:(a)?(?>b)\R)+ #c",
]
_DATES = ["yyyy-MM-dd['T'HH:mm:ss.SSS]XXX", "EEE d MMM yy h a z"]

# Each parser, and sound texts from which the others are made.
PARSERS = {
    "formula": (lambda text: RFormula(formula=text).fit(TABLE), ["y ~ (a + `b`)^2 * . - a:b - 1"]),
    "libsvm": (_libsvm, ["1 1:0.5 3:+2e3 # note\n0 2:nan\n"]),
    "schema": (
        to_schema,
        ["a decimal(10,2) not null, `b c` array<int>, d struct<e:map<int,char(3)>>", "struct<a:int>", "int"],
    ),
    "column metadata": (_marked, [_MARKS]),
    "tokenizer": (lambda text: RegexTokenizer(inputCol="s", pattern=text).transform(TABLE), _PATTERNS),
    "rlike": (_selecting(lambda text: F.col("s").rlike(text)), _PATTERNS),
    "replacement": (_selecting(partial(F.regexp_replace, "s", "(?<n>a)(b)")), [r"$1\$${n}x"]),
    "to_timestamp": (_selecting(partial(F.to_timestamp, "s")), _DATES),
    "date_format": (_selecting(lambda text: F.date_format(F.lit("2020-01-02"), text)), _DATES),
    "interval": (_selecting(lambda text: F.window(F.lit("2020-01-02"), text)), ["1 day 2.5 seconds "]),
    "format": (_selecting(lambda text: F.format_string(text, "a", "s")), ["%1$+08.2f %2$-5s%%"]),
    "json path": (_selecting(partial(F.get_json_object, F.lit('{"a":[{"b":1}]}'))), ["$.a[0]['b']"]),
    "expression": (
        _selecting(F.expr),
        ["cast(-(a + 1) as int) * abs(b)", "case when not a > 1 then 'x' end"],
    ),
    "vector": (Vectors.parse, ["(4, [0, 3], [1.0, 2.5e3])", "[1.0, nan]"]),
    "size": (lambda text: parse_size(text, "size"), [" 1.5 GiB"]),
    "gap": (lambda text: CrossValidator(gap=text), ["7 days 1.5 hours "]),
    "subset": (lambda text: RandomForestRegressor(featureSubsetStrategy=text), ["0.5e-1", "3"]),
}


def _tokens(text):
    return re.findall(r"(?s)[A-Za-z]+|\d+|\\?.", text)


def _edited(samples, random):
    tokens, known = _tokens(random.choice(samples)), _tokens("".join(samples))
    for _ in range(random.randint(1, 3)):
        at = random.randint(0, len(tokens))
        tokens[at : at + random.randint(0, 3)] = [random.choice(random.choice([known, known, _ODD]))]
    return "".join(tokens)


def _swollen(samples, random):
    """One stretch is repeated, which shows quadratic work, or two are, which nests what lies between them."""
    tokens = _tokens(random.choice(samples))
    a, b, c, d = sorted(random.randint(0, len(tokens)) for _ in range(4))
    b, d = min(b, a + random.randint(1, 6)), random.choice([c, min(d, c + random.randint(1, 6))])
    head, left, middle, right, tail = (
        "".join(tokens[low:high]) for low, high in zip((0, a, b, c, d), (a, b, c, d, None))
    )
    times = random.choice([40, 1000, 100_000 // max(len(left + right), 1)])
    return head + left * times + middle + right * times + tail + random.choice(["", "", "!"])


def brief(text):
    return repr(
        re.sub(r"(?s)(.{1,40}?)\1{9,}", lambda run: f"<{run[1]} x{len(run[0]) // len(run[1])}>", text)
    )[:200]


def trials(count, random, names):
    for name in names or PARSERS:
        parse, samples = PARSERS[name]
        for number in range(count):
            text = (_edited if number % 4 else _swollen)(samples, random)
            yield f"{name}: {brief(text)}", partial(parse, text)


if __name__ == "__main__":
    count, seed, *names = sys.argv[1:]
    sys.exit(harness.run(trials(int(count), Random(int(seed)), names)))
