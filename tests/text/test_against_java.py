"""Patterns, letter case and numbers mean what they mean in Spark's JVM."""

import random

import numpy as np
import pyarrow as pa
import pytest

from firesteel.core.text import java_number
from firesteel.ml.feature import RegexTokenizer, StopWordsRemover
from tests.compare import MLLIB, column

_LISTED = r"""
\s+ \s \W \W+ \w+ \w \d{2,} , ,|; \s*,\s* [^a-z]+ \p{L}+ [^\p{L}\p{N}]+ \P{IsAlphabetic}+ \p{IsArabic}+
\pL\pM* \p{InGreek}+ \p{sc=Han} \p{Punct} (?U)\p{Punct} (?U)\w+ (?U)\W \p{javaWhitespace}+
\p{IsLu}\p{gc=Ll}+ \h+ \v \S+? \b\w\w+\b \b (?U)\b\w+ \B\w (?<=[.,])\s (?=\p{Lu}) (?<![a-z])\d
(?<=ab|c)\w (?<=a{1,3})b a(?!b) [a-z]+(?:'[a-z]+)?|\d+ [a-z&&[^aeiou]]+ [^a[bc]] []a]+ [\w-]+ [+--]
[\Q^]\E] \Q.*\E [\v-\r] [a-c&&b-d&&[^c]] (?i)AB (?i)é (?iu)É+ (?iu)[à-ÿ]+ (?i)\p{Lower}+ (?i:a)b
(?i)a(?-i)b (?iu)s (?i)[^B] (a(?i)b|c)a ^\w \w$ (?m)^\w+ (?m).$ \A. .\z .\Z . (?s). (?d).+ (?dm)^. \R
\R{2} (?:\R)+\w (\w)\1 (?<x>[ab])c?\k<x> (a)|\1b (a|ab)(c|bcd) a*+a (?>a|ab)c (?:a|b){2,3}? (a*)*b
(?:a?){2}b (|a)+b a{2}+ \x41|\u00e9|\0142 \x{1F642}+ \uD83D\uDE42 🙂|🚀 [🙂-🚀] \cJ|\t \N{COMMA}
"""
PATTERNS = [*_LISTED.split(), "(?x) a b # comment\n | [ c , ]", " ", ", ?"]

TEXTS = [
    "",
    " ",
    "a",
    ",a,,b;,",
    " Two  blanks\tand\u00a0more\u3000 ",
    "ab\r\nabcd\n\nc\u2028a\r\n",
    "aab abac aaab",
]
TEXTS += [
    "Café cafe\u0301 ÉTÉ ſ naïve_1 It's 2024.",
    "الرحلة متأخرة، ٣ ساعات",
    "ΟΔΟΣ 漢字 x^]y .* +-",
    "b🙂🙂 a🚀,b",
]

ATOMS = [
    *"aabbc é,.",
    r"\w",
    r"\W",
    r"\s",
    r"\b",
    "^",
    "$",
    "[ab]",
    "[^a]",
    r"\p{L}",
    r"\1",
    r"(?<=a)",
    "(?m)^",
]


def random_pattern(draw, depth):
    if not depth:
        return draw.choice(ATOMS)
    parts = [random_pattern(draw, draw.randrange(depth)) for _ in range(draw.randint(1, 3))]
    group = (
        draw.choice(["(", "(", "(?:", "(?:", "(?=", "(?!", "(?>"])
        + draw.choice(["", "", "|"]).join(parts)
        + ")"
    )
    count = draw.choice(["", "", "*", "+", "?", "{2}", "{1,2}"])
    return group + (count and count + draw.choice(["", "", "?", "+"]))


def compare(spark, texts, settings):
    ours, theirs = (
        pa.table({"text": texts}),
        spark.createDataFrame([(text,) for text in texts], "text string"),
    )
    expected = []
    for first in range(0, len(settings), 30):
        frame, some = theirs.coalesce(1), settings[first : first + 30]
        for place, each in enumerate(some):
            frame = MLLIB.RegexTokenizer(inputCol="text", outputCol=f"_{place}", **each).transform(frame)
        expected += list(zip(*frame.collect()))[1:]
    for each, wanted in zip(settings, expected, strict=True):
        found = RegexTokenizer(inputCol="text", outputCol="out", **each).transform(ours)
        assert column(found, "out") == list(wanted), each


def test_patterns_of_every_kind(spark):
    settings = [{"pattern": p, "gaps": False, "toLowercase": False, "minTokenLength": 1} for p in PATTERNS]
    settings += [
        {"pattern": p, "toLowercase": False, "minTokenLength": n % 3} for n, p in enumerate(PATTERNS)
    ]
    compare(spark, TEXTS, settings)


def test_random_patterns(spark):
    draw = random.Random(0)
    texts = ["".join(draw.choices("aaabbc  é,\n", k=length)) for length in range(16)]
    patterns = ["", *(random_pattern(draw, 3) for _ in range(59))]
    compare(
        spark,
        texts,
        [{"pattern": p, "gaps": n % 3 < 2, "minTokenLength": n % 2} for n, p in enumerate(patterns)],
    )


def test_lower_case_of_every_letter_and_of_sigma_in_context(spark):
    draw, points = random.Random(0), [chr(p) for p in range(0x1F000) if not 0xD800 <= p < 0xE000]
    texts = [" ".join(points[first : first + 1000]) for first in range(0, len(points), 1000)]
    texts += [
        "".join(draw.choices("ΣΣΣAZaΟ1 .,'-_:\u0301\u00ad\u200dİ漢🙂ʰªẞȺ@[", k=n % 20)) for n in range(2000)
    ]
    compare(spark, texts, [{"pattern": "(?s).+", "gaps": False}])


@pytest.mark.parametrize("locale", ["en_US", "tr", "az", "lt", "tr_TR"])
def test_locales(spark, locale):
    words = [
        a + b for a in "IİiıJĮÌÍĨ" for b in ("", "\u0307", "\u0300", "\u0323\u0307", "\u0301\u0307", "x")
    ]
    stop = ["i", "ıx", "i\u0307\u0300", "j\u0307\u0300", "į\u0307\u0307", "i\u0307\u0303", "i\u0323", "Íx"]
    settings = {"inputCol": "words", "outputCol": "out", "locale": locale, "stopWords": stop}
    expected = MLLIB.StopWordsRemover(**settings).transform(spark.createDataFrame([(words,)], ["words"]))
    found = StopWordsRemover(**settings).transform(pa.table({"words": [words]}))
    assert column(found, "out") == column(expected, "out")


def test_stop_words_of_every_language(spark):
    languages = "danish dutch english finnish french german hungarian italian norwegian portuguese"
    for name in [*languages.split(), "russian", "spanish", "swedish", "turkish"]:
        assert StopWordsRemover.loadDefaultStopWords(name) == MLLIB.StopWordsRemover.loadDefaultStopWords(
            name
        )


@pytest.mark.parametrize(("kind", "name"), [(np.float64, "double"), (np.float32, "float")])
def test_numbers_as_text(spark, kind, name):
    values = [*10 ** np.random.default_rng(0).uniform(-30, 24, 2000), *2.0 ** np.arange(-120, 80)]
    values += [0, -0.0, 1e-3, 1e7, 1e23, -2e23, 123456789, np.nan, -np.inf, np.finfo(kind).max]
    values = np.array(values).astype(kind)
    frame = spark.createDataFrame([(float(value),) for value in values], f"x {name}")
    assert [java_number(value) for value in values] == column(frame.selectExpr("string(x) x"), "x")
