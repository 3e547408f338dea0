"""Prints the text stages' `unicode.json`, as the JVM under PySpark reports it. Run it with Java 17."""

import json
from collections import defaultdict
from itertools import groupby

from pyspark.sql import SparkSession

# In the order of Character.getType, which skips 17.
CATEGORIES = "Cn Lu Ll Lt Lm Lo Mn Me Mc Nd Nl No Zs Zl Zp Cc Cf - Co Cs Pd Ps Pe Pc Po Sm Sc Sk So Pi Pf"
BINARY = {
    "Alphabetic": "Alphabetic",
    "Ideographic": "Ideographic",
    "Lowercase": "LowerCase",
    "Uppercase": "UpperCase",
}

spark = SparkSession.builder.master("local").config("spark.ui.enabled", "false").getOrCreate()


def ask(method: str, inner_class: str = "") -> list[str]:
    """What a static method of Character says of each code point."""
    call = f"java_method('java.lang.Character{inner_class}', '{method}', int(id))"
    return [row[0] for row in spark.range(0x110000).selectExpr(call).collect()]


def edges(values: list[str]) -> dict[str, list[int]]:
    """For each value, the code points at which its ranges start and stop."""
    found, start = defaultdict(list), 0
    for value, run in groupby(values):
        found[value] += start, (start := start + len(list(run)))
    return {value: points for value, points in found.items() if value != "null"}


def pairs(method: str) -> list[int]:
    return [n for point, to in enumerate(map(int, ask(method))) if to != point for n in (point, to)]


tables = {
    "binary": {name: edges(ask(f"is{method}"))["true"] for name, method in BINARY.items()},
    "block": edges(ask("of", "$UnicodeBlock")),
    "case": {"lower": pairs("toLowerCase"), "upper": pairs("toUpperCase")},
    "category": {CATEGORIES.split()[int(kind)]: points for kind, points in edges(ask("getType")).items()},
    "script": edges(ask("of", "$UnicodeScript")),
}
print(json.dumps(tables, sort_keys=True, separators=(",", ":")).replace('],"', '],\n"'))
