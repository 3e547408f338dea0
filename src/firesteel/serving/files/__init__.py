"""Scoring a file, block by block."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

import pyarrow as pa

from firesteel.core.errors import FiresteelError, IllegalArgumentException, StorageError, shown
from firesteel.core.progress import progress
from firesteel.core.schema import Field, is_number
from firesteel.core.spark_schema import schema_from_arrow
from firesteel.serving.categories import known_texts
from firesteel.serving.files.fields import Conversion, place_of
from firesteel.serving.files.output import storable
from firesteel.serving.files.spellings import Spellings
from firesteel.serving.scorer import Scorer
from firesteel.sql.dataframe import DataFrame
from firesteel.sql.formats.loading import load
from firesteel.sql.formats.read_results import warn
from firesteel.sql.formats.writing import save_file
from firesteel.sql.plan.relation import Relation
from firesteel.store.atomic import replacing_file
from firesteel.store.location import Location

_FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
}
_WRITING = {"csv": {"header": "true", "escape": '"'}, "json": {"ignorenullfields": "false"}, "parquet": {}}


@dataclass(frozen=True)
class Choices:
    keep: Sequence[str] | None = None  # the input's columns that go in the output. None means all.
    options: Mapping[str, str] = field(default_factory=dict)  # the reader's, in lower case
    overwrite: bool = False
    verbatim: bool = False


def score_file(scorer: Scorer, source: str, target: str, choices: Choices) -> int:
    """The number of rows, which is the same in both files."""
    output = Location(target).real()
    written = _format_of(output)
    if output.exists() and not (choices.overwrite and output.is_file()):
        fix = "Pass --overwrite to replace it." if output.is_file() else "It is a folder: name a file."
        raise StorageError(f"{output} already exists. {fix}")
    format = _format_of(Location(source), may_be_folder=True)
    rows = load(source, format, None, ({"header": "true"} if format == "csv" else {}) | dict(choices.options))
    job, count = _Job(scorer, rows, str(Location(source)), format, choices), DataFrame(rows).count()
    options = _WRITING[written] | ({"sep": "\t"} if ".tsv" in output.name.lower() else {})
    with progress("Scoring", count) as advance, replacing_file(output) as draft:
        save_file(
            storable(job.blocks(advance), job.fields, written, choices.verbatim), draft, written, options
        )
    for note in job.notes():
        warn(note)
    return count


def _format_of(path: Location, may_be_folder: bool = False) -> str:
    """A folder is known by its files, as Spark leaves them."""
    is_folder = may_be_folder and path.is_dir()
    files = (each.name for each in path.inside(deep=True) if each.name[0] not in "._") if is_folder else ()
    for name in [*files, path.name]:
        suffix = PurePosixPath(name.lower().removesuffix(".gz").removesuffix(".bz2")).suffix
        if suffix in _FORMATS:
            return _FORMATS[suffix]
    raise IllegalArgumentException(f"the name {path} tells no format. End it with .csv, .parquet or .jsonl.")


class _Job:
    def __init__(self, scorer: Scorer, rows: Relation, path: str, format: str, choices: Choices) -> None:
        self._scorer, self._rows, self._path = scorer, rows, path
        fields, names = scorer.inputSchema, rows.schema.names
        self._inputs = {each.name: rows.outputs[place_of(each.name, names, path)].stored for each in fields}
        wanted = (
            range(len(names)) if choices.keep is None else [place_of(n, names, path) for n in choices.keep]
        )
        self._kept = [rows.outputs[place] for place in dict.fromkeys(wanted)]
        self._made = schema_from_arrow(scorer.outputSchema)
        if twice := [each.field.name for each in self._kept if each.field.name in self._made]:
            raise IllegalArgumentException(
                f"{path} already has the column {shown(twice[0])}, which the model adds. "
                "Name the other columns that you want with --keep."
            )
        self._conversions, self._spellings = dict[str, Conversion](), dict[str, Spellings]()
        known = known_texts(scorer)
        for each in fields:
            name, stored = each.name, self._inputs[each.name]
            # A category's type matters even in Parquet: 5.0 is not 5, and pandas turns one to the other.
            is_code = name in known and is_number(stored.type)
            if name in known and each.type == pa.string() and (is_code or stored.type == pa.string()):
                mends = (format == "csv" or is_code) and not choices.verbatim
                self._spellings[name] = Spellings(name, known[name], mends)
            elif format != "parquet" or is_code:
                self._conversions[name] = Conversion(each, choices.options)
                if format == "csv" and each.type == pa.null():
                    self._conversions[name].infer(part.arrow(stored) for part in rows.blocks([stored.name]))

    @property
    def fields(self) -> list[Field]:
        return [replace(each, nullable=True) for each in [*(kept.field for kept in self._kept), *self._made]]

    def blocks(self, advance: Callable[[int], None]) -> Iterator[list[pa.Array]]:
        kept, done = [each.stored for each in self._kept], 0
        slots = dict.fromkeys(each.name for each in [*kept, *self._inputs.values()])
        for block in self._rows.blocks(list(slots)):
            try:
                given = {name: self._field(name, block.arrow(each)) for name, each in self._inputs.items()}
                results = self._scorer.score(pa.table(given or {"": pa.nulls(len(block))}))
            except FiresteelError as error:
                raise self._placed(error, done) from None
            yield [*map(block.arrow, kept), *results.columns]
            done += len(block)
            advance(len(block))

    def _field(self, name: str, column: pa.Array) -> pa.Array:
        reader = self._spellings.get(name) or self._conversions.get(name)
        return reader.of(column) if reader else column

    def _placed(self, error: FiresteelError, done: int) -> FiresteelError:
        """The scorer counts a block's rows from 0, and people count a file's from 1."""
        if (row := getattr(error, "row", None)) is not None:
            fault = error.args[0].removeprefix(f"in row {row}, ")
            error.args = (f"in data row {done + row + 1:,} of {self._path}, {fault}",)
        return error

    def notes(self) -> list[str]:
        return [note for each in self._spellings.values() for note in each.notes()]
