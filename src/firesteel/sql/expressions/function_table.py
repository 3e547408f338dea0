"""Every function and operator that we support. A name that is not here is refused.

The table is gathered from the modules in `rules`, each of which may define:

- `RULES`, `AGGREGATES`, `WINDOWS` and `GENERATORS`: the rule for each name;
- `SYNONYMS`: other names for those;
- `DEFAULTS`: for each name, the values of the arguments that may be left out, by their place from 0;
- `NAMES`: how Spark names a call, if not as it is written. See `call_names`.

The rule of an aggregate or a window function has the keyword `rows`. See `row_sets`.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from firesteel.sql import rules
from firesteel.sql.expressions.call_names import call_name
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.row_sets import RowSet
from firesteel.sql.expressions.terms import Term
from firesteel.sql.refusals import Unsupported
from firesteel.sql.rules.base import Rule, WrongCount

_MODULES = [
    importlib.import_module(found.name)
    for found in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}.")
    if found.name.rpartition(".")[2] not in ("predictions", "summaries", "vectors")  # no names in SQL
]


def _gathered(part: str) -> dict[str, Any]:
    return {name: row for module in _MODULES for name, row in getattr(module, part, {}).items()}


SCALARS: dict[str, Rule] = _gathered("RULES")
AGGREGATES: dict[str, Rule] = _gathered("AGGREGATES")
WINDOWS: dict[str, Rule] = _gathered("WINDOWS")
GENERATORS: dict[str, Rule] = _gathered("GENERATORS")
SYNONYMS: dict[str, str] = _gathered("SYNONYMS")
_DEFAULTS: dict[str, Mapping[int, Any]] = _gathered("DEFAULTS")
_NAMES = _gathered("NAMES")
_TESTS = {"=", "<", "<=", ">", ">=", "in", "isnull", "isnotnull", "like", "startswith", "not", "and", "or"}
_ROWS = SCALARS | AGGREGATES | WINDOWS | GENERATORS

_ALL_ROWS = RowSet()

# These depend on more than the values in the row.
RANDOM = {"rand", "randn", "monotonically_increasing_id", "spark_partition_id"}
RANDOM |= {"current_date", "current_timestamp", "unix_timestamp"}

# The user's own functions, by their names in lower case. As in Spark, they hide ours.
REGISTERED: dict[str, Rule] = {}
_SPELLINGS: dict[str, str] = {}


def register(name: str, rule: Rule) -> None:
    REGISTERED[name.lower()] = rule
    _SPELLINGS[name.lower()] = name


def canonical(name: str) -> str:
    return SYNONYMS.get(name.lower(), name.lower())


def rule_for(name: str) -> Rule:
    if (rule := REGISTERED.get(name.lower()) or _ROWS.get(canonical(name))) is None:
        raise Unsupported(f"the function {name}")
    return rule


def apply(name: str, arguments: list[Term], rows: RowSet = _ALL_ROWS) -> Term:
    """A call of a function or operator, under the name that Spark gives such a column."""
    rule, written = rule_for(name), len(arguments)
    if name.lower() in REGISTERED:
        listed = ", ".join(each.name for each in arguments)
        return rule(*arguments).named(f"{_SPELLINGS[name.lower()]}({listed})")
    defaults = _DEFAULTS.get(canonical(name), {})
    while len(arguments) in defaults:
        default = defaults[len(arguments)]
        default = default() if callable(default) else default
        arguments = [*arguments, default if isinstance(default, Term) else literal(default)]
    options = {"rows": rows} if canonical(name) in AGGREGATES or canonical(name) in WINDOWS else {}
    try:
        if not _accepts(rule, len(arguments), *options):
            raise WrongCount
        term = rule(*arguments, **options)
    except WrongCount:
        raise Unsupported(f"{name} with {written} argument{'s' * (written != 1)}") from None
    if canonical(name) in _TESTS:
        term = replace(term, call=(canonical(name), arguments))
    parts = [each.name for each in arguments]
    return term.named(call_name(name.lower(), parts, rows.distinct, _NAMES) or term.name)


@cache
def _accepts(rule: Rule, count: int, *keywords: str) -> bool:
    try:
        inspect.signature(rule).bind(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True
