"""What a format does for a writer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

import pyarrow as pa

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.core.schema import Schema
from firesteel.sql.formats.files import check_options
from firesteel.sql.plan.relation import Output
from firesteel.sql.settings import conf
from firesteel.store.location import Location

if TYPE_CHECKING:
    from firesteel.sql.column import Column


class Format(ABC):
    extension: ClassVar[str]
    known: ClassVar[str] = ""  # its options, in lower case
    codecs: ClassVar[dict[str, str]]  # each with what it adds to a file's name. The first is the default.

    def __init__(self, outputs: Sequence[Output], options: Mapping[str, str]) -> None:
        check_options(options, self.extension, [*self.known.split(), "codec"])
        self.outputs, self.options = outputs, options
        self.schema = Schema(output.field for output in outputs)
        usual = conf.get(f"spark.sql.{self.extension}.compression.codec", None) or next(iter(self.codecs))
        given = options.get("compression") or options.get("codec") or usual
        name = given.lower().rpartition(".")[2].removesuffix("codec")  # It may be a class of Hadoop's.
        self.codec = "none" if name == "uncompressed" else name
        if self.codec not in self.codecs:
            raise IllegalArgumentException(
                f"the compression is {shown(given)}. Pass one of {', '.join(self.codecs)}."
            )

    @property
    def suffix(self) -> str:
        return f"{self.codecs[self.codec]}.{self.extension}"

    def columns(self) -> "list[Column] | None":
        """What the tables for `write` hold, if not the outputs. What the format cannot store is refused."""
        return None

    @abstractmethod
    def write(self, path: Location, tables: Iterable[pa.Table]) -> None: ...
