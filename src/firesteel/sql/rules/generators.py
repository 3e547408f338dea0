"""Functions that turn one row into many."""

from collections.abc import Callable
from dataclasses import dataclass

from pyarrow.types import is_list, is_map

from firesteel.core.errors import AnalysisException
from firesteel.core.schema import Field
from firesteel.sql.expressions.casts import alike, wrong_type
from firesteel.sql.expressions.literals import literal
from firesteel.sql.expressions.terms import Term
from firesteel.sql.rules.base import nullable
from firesteel.sql.rules.nested import array_of, has_fields, struct_of


@dataclass(frozen=True)
class Generator:
    """A row for each item of a collection."""

    collection: Term
    fields: list[Field]
    unpacks: bool  # whether the fields are those of the item, rather than the item itself
    numbered: bool = False
    outer: bool = False  # whether a row without items stays, with nulls


def _explode(x: Term, numbered: bool = False, outer: bool = False) -> Generator:
    if is_map(x.type):
        fields = [
            Field("key", x.type.key_type, False),
            Field("value", x.type.item_type, x.type.item_field.nullable),
        ]
    elif is_list(x.type):
        fields = [Field("col", x.type.value_type, x.type.value_field.nullable)]
    else:
        raise wrong_type(x, "an array or a map", "Use split for text, or vector_to_array for a vector.")
    return Generator(x, fields, is_map(x.type), numbered, outer)


def _inline(x: Term, outer: bool = False) -> Generator:
    if not is_list(x.type) or not has_fields(x.type.value_type):
        raise wrong_type(x, "an array of structs", "Use explode.")
    item = x.type.value_field
    return Generator(
        x, [Field(f.name, f.type, f.nullable or item.nullable) for f in item.type], True, outer=outer
    )


def side_by_side(columns: dict[str, list[Term]]) -> Generator:
    """Each column lists its value in every new row."""
    cells = [[nullable(cell).named(name) for cell in alike(column)] for name, column in columns.items()]
    rows = [struct_of(*row) for row in zip(*cells)]
    return _inline(array_of(*rows))


def _stack(count: Term, first: Term, *rest: Term) -> Generator:
    if (rows := count.constant(int, "the number of rows of stack")) < 1:
        raise AnalysisException(f"stack cannot make {rows} rows. Ask for 1 or more.")
    width = -(-(1 + len(rest)) // rows)
    cells = [first, *rest, *[literal(None)] * (rows * width - len(rest) - 1)]
    return side_by_side({f"col{place}": cells[place::width] for place in range(width)})


def _with(rule: Callable[..., Generator], **options: bool) -> Callable[[Term], Generator]:
    return lambda x: rule(x, **options)


GENERATORS: dict[str, Callable[..., Generator]] = {
    "explode": _with(_explode),
    "explode_outer": _with(_explode, outer=True),
    "posexplode": _with(_explode, numbered=True),
    "posexplode_outer": _with(_explode, numbered=True, outer=True),
    "inline": _with(_inline),
    "inline_outer": _with(_inline, outer=True),
    "stack": _stack,
}
