"""From an R formula to the columns that it multiplies, in the order that Spark gives them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Schema, is_number, is_vector

MAX_LENGTH = 500_000
MAX_DEPTH = 50
MAX_WORK = 300_000  # factors written down while a formula is multiplied out
MAX_TERMS = 20_000

_NAME = re.compile(r"(?:[^\W\d]|\.[^\W\d])[\w.]*|`(?:[^`]|``)+`")
_TOKEN = re.compile(rf"{_NAME.pattern}|[0-9]+|\S")
_BEYOND_SPARK = re.compile(r"`|[^\0-\x7f]|(?<![\w.])_|[~(]\s*-")


@dataclass(frozen=True)
class ResolvedFormula:
    """Each term lists the columns that it multiplies. The label is empty if the formula has none."""

    label: str
    terms: Sequence[Sequence[str]]
    intercept: bool

    @property
    def columns(self) -> list[str]:
        return sorted({name for term in self.terms for name in term})

    def __str__(self) -> str:
        terms = ",".join(term[0] if len(term) == 1 else f"{{{','.join(term)}}}" for term in self.terms)
        intercept = str(self.intercept).lower()
        return f"ResolvedRFormula(label={self.label}, terms=[{terms}], hasIntercept={intercept})"


class _Term(NamedTuple):
    """A product, in which None stands for the dot. Without factors, it switches the intercept."""

    factors: tuple[str | None, ...]
    removed: bool = False
    intercept: bool = True


class Formula:
    """A parsed formula. From the loosest to the tightest, the operators are `+ -`, `*`, `:` and `^`."""

    def __init__(self, text: str) -> None:
        self._text, self._work = text, 0
        if len(text) > MAX_LENGTH:
            self._refuse(f"is longer than {MAX_LENGTH:,} characters. Write . for all other columns.")
        self._tokens = ["", *reversed(_TOKEN.findall(text))]
        self.label = "" if self._tokens[-1] == "~" else self._name("a column or '~'")
        self._expect("~")
        self._terms = self._sum(0)
        if self._tokens[-1]:
            self._stumble("one of + - * : ^")

    @property
    def suits_spark(self) -> bool:
        return not _BEYOND_SPARK.search(self._text)

    def resolve(self, schema: Schema) -> ResolvedFormula:
        """Expand each dot, apply the removals, and spell the columns as the schema does."""

        def spelled(name: str) -> str:
            return schema[name].name if name in schema else name

        label, intercept = spelled(self.label), True
        others = [field.name for field in schema if _suits_dot(field.type) and field.name != label]
        kept: dict[frozenset[str], tuple[str, ...]] = {}
        for term in self._terms:
            if not term.factors:
                intercept = term.intercept != term.removed
                continue
            for product in self._products([[spelled(name)] if name else others for name in term.factors]):
                if term.removed:
                    kept.pop(frozenset(product), None)
                else:
                    kept.setdefault(frozenset(product), product)
        if len(kept) > MAX_TERMS:
            self._refuse(f"has {len(kept):,} terms, and the limit is {MAX_TERMS:,}. Cross fewer columns.")
        return ResolvedFormula(label, list(kept.values()), intercept)

    def _products(self, choices: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
        """Each distinct way to pick one column for every factor, the shortest first."""
        products: list[tuple[str, ...]] = [()]
        for names in reversed(choices):
            self._spend(len(names) * sum(len(product) + 1 for product in products))
            distinct: dict[frozenset[str], tuple[str, ...]] = {}
            for longer in ((name, *product) for name in names for product in products):
                distinct.setdefault(frozenset(longer), tuple(dict.fromkeys(longer)))
            products = sorted(distinct.values(), key=len)
        return products

    def _sum(self, depth: int) -> list[_Term]:
        terms = [] if self._tokens[-1] == "-" else self._crossing(depth)
        while self._tokens[-1] in ("+", "-"):
            minus = self._tokens.pop() == "-"
            terms += [term._replace(removed=minus or term.removed) for term in self._crossing(depth)]
        return terms

    def _crossing(self, depth: int) -> list[_Term]:
        terms = self._interaction(depth)
        while self._accept("*"):
            terms = self._crossed(terms, self._interaction(depth))
        return terms

    def _interaction(self, depth: int) -> list[_Term]:
        terms = self._power(depth)
        while self._accept(":"):
            terms = _distinct(self._multiplied(terms, self._power(depth)))
        return terms

    def _power(self, depth: int) -> list[_Term]:
        terms = base = self._atom(depth)
        if self._accept("^"):
            if not re.fullmatch("[1-9][0-9]{0,8}", self._tokens[-1]):
                self._stumble("a whole power from 1")
            for _ in range(int(self._tokens.pop()) - 1):
                if terms == (terms := self._crossed(terms, base)):
                    break
        return terms

    def _atom(self, depth: int) -> list[_Term]:
        if self._accept("("):
            if depth == MAX_DEPTH:
                self._refuse(f"nests parentheses more than {MAX_DEPTH} deep. Flatten it.")
            terms = self._sum(depth + 1)
            self._expect(")")
            self._spend(len(terms))
            return terms
        if self._tokens[-1] in ("0", "1"):
            return [_Term((), intercept=self._tokens.pop() == "1")]
        return [_Term((None if self._accept(".") else self._name("a column, '.', 0, 1 or '('"),))]

    def _crossed(self, left: list[_Term], right: list[_Term]) -> list[_Term]:
        return _distinct([*left, *right, *self._multiplied(left, right)])

    def _multiplied(self, left: list[_Term], right: list[_Term]) -> list[_Term]:
        self._spend(len(left) * _weight(right) + len(right) * _weight(left) + len(left) + len(right))
        pairs = ((a, b) for a in left if a.factors for b in right if b.factors)
        return [_Term(a.factors + b.factors, a.removed or b.removed) for a, b in pairs]

    def _name(self, expected: str) -> str:
        if not _NAME.fullmatch(self._tokens[-1]):
            self._stumble(expected)
        name = self._tokens.pop()
        return name[1:-1].replace("``", "`") if name[0] == "`" else name

    def _accept(self, symbol: str) -> bool:
        return self._tokens[-1] == symbol and bool(self._tokens.pop())

    def _expect(self, symbol: str) -> None:
        if not self._accept(symbol):
            self._stumble(repr(symbol))

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            self._refuse("multiplies out to too many terms. Cross fewer columns, or lower the power.")

    def _stumble(self, expected: str) -> NoReturn:
        found = f"has {shown(self._tokens[-1], 30)}" if self._tokens[-1] else "ends"
        self._refuse(
            f"{found} where {expected} is expected. "
            "Put an unusual name in backticks, and compute a function of a column beforehand."
        )

    def _refuse(self, fault: str) -> NoReturn:
        raise IllegalArgumentException(f"the formula {shown(self._text)} {fault}")


def _weight(terms: Iterable[_Term]) -> int:
    return sum(len(term.factors) or 1 for term in terms)


def _distinct(terms: list[_Term]) -> list[_Term]:
    """Without repeated products, which would make powers explode. Beside a removal, a repeat matters."""
    if any(term.removed for term in terms):
        return terms
    first: dict[object, _Term] = {}
    for term in (term for term in terms if term.factors):
        first.setdefault((frozenset(term.factors), term.factors.count(None)), term)
    return [*first.values(), *[term for term in terms if not term.factors][-1:]]


def _suits_dot(kind: pa.DataType) -> bool:
    return is_number(kind) or is_vector(kind) or kind in (pa.string(), pa.bool_())
