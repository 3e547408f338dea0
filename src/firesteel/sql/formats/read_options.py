"""The options that the CSV and JSON readers share, and how they are read from text."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Schema
from firesteel.sql.formats.files import UnreadableFile, flag
from firesteel.sql.formats.read_results import warn
from firesteel.sql.refusals import Unsupported
from firesteel.sql.types import simple_name

_MODES = ("PERMISSIVE", "DROPMALFORMED", "FAILFAST")
_SYNONYMS = {"delimiter": "sep", "charset": "encoding"}
# These tune Spark, or belong to a writer, to the other reader or to the old Databricks one.
_NO_EFFECT = {
    *("samplingratio", "maxcolumns", "maxcharspercolumn", "maxmalformedlogperpartition", "inputbuffersize"),
    *("columnpruning", "compression", "codec", "quoteall", "escapequotes", "quotemode", "index", "parserlib"),
    *("treatemptyvaluesasnulls", "multiline", "header", "inferschema", "sep", "delimiter", "wholefile"),
}
GAP = re.compile(r"(?i)\W*(n/?a|n|nan|nat|null|none|nil|missing|unknown)?\W*")
MODE_ADVICE = "pass mode='PERMISSIVE' or 'DROPMALFORMED'"


@dataclass(frozen=True)
class ReadOptions:
    format: ClassVar[str]
    # Options that are refused unless they have one of these values.
    fixed: ClassVar[dict[str, tuple[str, ...]]] = {
        "locale": ("en-us", "en_us", "en", "us"),
        "enableDateTimeParsingFallback": (),
    }

    mode: str = ""
    columnNameOfCorruptRecord: str = "_corrupt_record"
    encoding: str | None = None
    lineSep: str | None = None
    dateFormat: str | None = None
    timestampFormat: str | None = None
    timestampNTZFormat: str | None = None
    timeZone: str | None = None

    @classmethod
    def parse(cls, options: Mapping[str, str], schema: Schema | None) -> Self:
        """From text, under keys in lower case."""
        known = {field.name.lower(): field for field in fields(cls)}
        fixed = {name.lower(): name for name in cls.fixed}
        values: dict[str, Any] = {}
        for key, text in sorted(options.items(), key=lambda item: item[0] not in _SYNONYMS):
            if field := known.get(_SYNONYMS.get(key, key)):
                is_flag = field.type in (bool, bool | None)
                values[field.name] = flag(options, field.name) if is_flag else cls._value(field.name, text)
            elif key in fixed:
                if text.lower() not in cls.fixed[fixed[key]]:
                    raise Unsupported(f"the {cls.format} option {fixed[key]}={shown(text)}")
            elif key not in _NO_EFFECT:
                near = difflib.get_close_matches(key, known, n=1, cutoff=0.7)
                advice = f" Did you mean {known[near[0]].name}?" if near else ""
                warn(f"{shown(key)} is not a {cls.format} option. As in Spark, it has no effect.{advice}")
        chosen = cls(**values)
        if not chosen.mode and schema is not None and chosen.columnNameOfCorruptRecord in schema.names:
            return cls(**values | {"mode": "PERMISSIVE"})  # The schema says where malformed rows should go.
        return chosen

    @classmethod
    def _value(cls, name: str, text: str) -> Any:
        if name == "lineSep":
            cls._need(bool(text), name, text, "what ends a line")
            return None if text in ("\n", "\r\n", "\r") else text
        if name == "mode" and text.upper() not in _MODES:
            warn(f"the mode {shown(text)} has no effect. A reader's modes are {', '.join(_MODES)}.")
            return ""
        return text.upper() if name == "mode" else text

    @classmethod
    def _need(cls, holds: bool, name: str, text: str, what: str) -> None:
        if not holds:
            raise IllegalArgumentException(f"the {cls.format} option {name} is {shown(text)}. Pass {what}.")

    @property
    def is_lenient(self) -> bool:
        return self.mode in ("PERMISSIVE", "DROPMALFORMED")

    def format_of(self, kind: pa.DataType) -> tuple[str, str | None]:
        """The option that says how dates or times of this type are written, and its value."""
        if pa.types.is_date(kind):
            return "dateFormat", self.dateFormat
        if kind.tz:
            return "timestampFormat", self.timestampFormat
        return "timestampNTZFormat", self.timestampNTZFormat

    @cached_property
    def _warned(self) -> set[str]:
        return set()

    def note_lost(self, column: str, texts: Iterable[str], kind: pa.DataType) -> None:
        """Text without a digit becomes null. That needs a word, unless it is a usual mark for a gap."""
        lost = next((text for text in texts if not GAP.fullmatch(text)), None)
        if lost is not None and column not in self._warned:
            self._warned.add(column)
            warn(
                f"column {shown(column)} holds {shown(lost)}, which is not {simple_name(kind)}. "
                "As in Spark, it becomes null. To keep it, change the schema."
            )

    def misfit(self, place: str, column: str, value: object, kind: pa.DataType) -> UnreadableFile:
        fix = f", set {self.format_of(kind)[0]}" if pa.types.is_temporal(kind) else ""
        if self.format == "CSV" and str(value).startswith(" "):
            fix += ", set ignoreLeadingWhiteSpace"
        return UnreadableFile(
            f"column {shown(column)} in {place} holds {shown(value)}, which is not {simple_name(kind)}. "
            f"Change the schema{fix}, or {MODE_ADVICE}."
        )
