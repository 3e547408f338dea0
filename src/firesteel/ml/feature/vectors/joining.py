"""What the stages that make one vector from many columns share."""

from collections.abc import Iterator
from dataclasses import replace

from firesteel.core.attributes import Attribute, Run, Slots
from firesteel.core.errors import blame
from firesteel.core.schema import Field, Schema, is_vector
from firesteel.engine import Frame
from firesteel.ml import columns
from firesteel.ml.param.shared import HasInputCols, HasOutputCol
from firesteel.ml.stage import RowTransformer


class Joiner(RowTransformer, HasInputCols, HasOutputCol):
    def _apply(self, frame: Frame) -> Frame:
        # Slots can be named only once every input's size is known, which may take a look at one row.
        with blame(type(self).__name__):
            fields = [frame.schema[name] for name in self.getInputCols()]
            unsized = [field for field in fields if is_vector(field.type) and not field.slots]
            widths = [(field, frame.width(field)) for field in unsized]
        sized = [replace(field, slots=Slots.unnamed(width)) for field, width in widths if width is not None]
        result = super()._apply(replace(frame, schema=frame.schema.with_fields(sized)) if sized else frame)
        return replace(result, schema=result.schema.with_fields(unsized)) if sized else result

    def _inputs(self, schema: Schema) -> list[Field]:
        """Numeric, boolean and vector columns."""
        return [
            schema[name] if is_vector(schema[name].type) else columns.number_field(schema, name)
            for name in self.getInputCols()
        ]


def joined_runs(vectors: Field) -> Iterator[Run]:
    """A column's slots, under the names that Spark gives them in a joined vector."""
    column, slots = vectors.name, vectors.slots or Slots(())
    for run, positions in slots.labelled(column).spans():
        known = run.attribute
        if not slots.published:
            yield Run(Attribute(name=column), run.size, positions, run)
        elif known.name is None and run.suffixes is None:
            yield Run(replace(known, name=column), run.size, positions, run)
        else:
            name = f"{column}_{known.name}" if known.name else column
            yield Run(replace(known, name=name), run.size, run.suffixes, run)
