"""A JSON file as pieces of some megabytes, with a record on each line."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from firesteel.core.errors import shown
from firesteel.sql.formats.decoding import TextFile
from firesteel.sql.formats.files import UnreadableFile
from firesteel.sql.formats.json.syntax import Syntax
from firesteel.sql.formats.read_options import MODE_ADVICE
from firesteel.store.location import Location

_PIECE_CHARS = 1 << 22


class Record(NamedTuple):
    line: int
    text: str
    value: dict[str, Any] | None  # None if it is malformed


@dataclass(frozen=True)
class Piece:
    path: Location
    data: pa.Buffer
    lines: Sequence[int]  # where its records are in the file
    is_one_record: bool = False

    @staticmethod
    def of(path: Location, text: str, lines: Sequence[int], is_one_record: bool = False) -> "Piece":
        return Piece(path, pa.py_buffer(text.encode()), lines, is_one_record)

    @property
    def nbytes(self) -> int:
        return self.data.size

    def records(self, syntax: Syntax) -> list[Record]:
        """Without the malformed ones, unless the mode keeps them."""
        found: list[Record] = []
        whole = str(self.data, "utf-8")
        for line, text in zip(self.lines, [whole] if self.is_one_record else whole.split("\n")):
            try:
                found += [Record(line, text, value) for value in syntax.values(text)]
            except ValueError as error:
                if not syntax.options.is_lenient:
                    raise self._malformed(line, text, error) from None
                found += [Record(line, text, None)] * (syntax.options.mode == "PERMISSIVE")
        return found

    def _malformed(self, line: int, text: str, error: ValueError) -> UnreadableFile:
        lines = text.rstrip().split("\n")
        below = min(getattr(error, "lineno", 1), len(lines)) - 1
        reason = getattr(error, "msg", "Not a number").removesuffix(" at").lower()
        return UnreadableFile(
            f"line {line + below} of {self.path} is not a JSON record ({reason}): "
            f"{shown(lines[below].strip(), 60)}. Fix it, or {MODE_ADVICE}."
        )


def pieces_of(file: TextFile, syntax: Syntax) -> Iterator[Piece]:
    """A file whose first line is no whole object is tried as one document, as with `multiLine`."""
    options, first = syntax.options, _first_line(file)
    if options.multiLine or first.startswith("[") or not _is_sound(first, syntax):
        whole = "".join(file.texts())
        for spelled in (str, syntax.respelled):
            with suppress(ValueError):
                yield from list(_cut(file.path, spelled(whole), syntax))
                return
        if options.multiLine or (not options.is_lenient and first.endswith(("[", "{", ","))):
            yield Piece.of(file.path, whole, [1], is_one_record=True)
            return
    for data, lines in file.numbered():
        yield Piece(file.path, pa.py_buffer(data), lines)


def _first_line(file: TextFile) -> str:
    first = re.search(r"(?m)^[ \t]*+(?!//)(\S.*)", next(file.texts(), ""))
    return first[1].rstrip() if first else ""


def _is_sound(line: str, syntax: Syntax) -> bool:
    with suppress(ValueError):
        return bool(syntax.values(line))
    return False


def _cut(path: Location, whole: str, syntax: Syntax) -> Iterator[Piece]:
    texts: list[str] = []
    lines: list[int] = []
    line, before, size = 1, 0, 0
    for start, end, value in syntax.objects(whole):
        line, before = line + whole.count("\n", before, start), start
        texts.append(_on_one_line(whole[start:end], value, syntax))
        lines.append(line)
        if (size := size + end - start) > _PIECE_CHARS:
            yield Piece.of(path, "".join(texts), lines)
            texts, lines, size = [], [], 0
    yield Piece.of(path, "".join(texts), lines)


def _on_one_line(text: str, value: dict[str, Any], syntax: Syntax) -> str:
    flat = text.replace("\n", " ")
    if flat != text and not syntax.decoder.strict and syntax.decoder.decode(flat) != value:
        flat = re.sub(r'(?s)"(?:[^"\\]++|\\.)*+"', lambda m: m[0].replace("\n", "\\n"), text).replace(
            "\n", " "
        )
    return flat + "\n"
