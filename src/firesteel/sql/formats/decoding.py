"""The text of a CSV or JSON file."""

import codecs
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from firesteel.core.errors import shown
from firesteel.sql.formats.files import UnreadableFile, codec_of, reading_text
from firesteel.sql.formats.lines import PACKED, decoded, is_utf8, pieces, raw_pieces
from firesteel.sql.refusals import Unsupported
from firesteel.store.location import Location


class TextFile:
    def __init__(self, path: Location, encoding: str | None, line_end: str | None) -> None:
        self.path, self.line_end = path, line_end
        with reading_text(path, "UTF-8"), path.stream() as file:
            start, is_packed = file.read(16), path.name.endswith(PACKED)
        is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.encoding = encoding or ("UTF-16" if is_wide else "UTF-8")
        as_utf8 = codec_of(self.encoding) == "utf-8-sig"
        if as_utf8 and (start.count(0) > 2 or start.startswith((b"PK\3\4", b"PAR1\x15", b"\x1f\x8b"))):
            raise UnreadableFile(
                f"{path} is not UTF-8 text. Unpack it, save it as text, or pass its encoding."
            )
        self.is_plain = as_utf8 and not (is_packed or line_end)
        self._has_warned = False

    def texts(self) -> Iterator[str]:
        """Large pieces of whole lines, each of which ends with a line feed."""
        return (piece.decode() for piece, _ in self.numbered())

    def numbered(self) -> Iterator[tuple[bytes, range]]:
        """The same in sound UTF-8, each with the numbers of its lines."""
        line = 1
        for piece in self._pieces():
            if not is_utf8(piece):
                text = piece.decode(errors="replace") if self._has_warned else decoded(piece, self.path, line)
                piece, self._has_warned = text.encode(), True
            count = int(np.count_nonzero(np.frombuffer(piece, np.uint8) == ord("\n")))
            yield piece, range(line, line := line + count)

    def _pieces(self) -> Iterator[bytes]:
        if not self.line_end:
            yield from pieces(self.path, self.encoding)
            return
        end = self.line_end.encode()
        for piece in pieces(self.path, self.encoding, end):
            if b"\n" in piece.rstrip(b"\r\n").replace(end, b""):
                raise Unsupported(f"line breaks in {self.path} beside the lineSep {shown(self.line_end)}")
            yield piece.replace(end, b"\n").rstrip(b"\r\n") + b"\n"

    def holding(self, marks: Iterable[str]) -> set[str]:
        """Which of these short texts occur in the file."""
        found, before = set[str](), b""
        for piece in raw_pieces(self.path, self.encoding):
            for mark in {*marks} - found:
                sought = mark.encode()
                if (sought[:1] in piece and sought in piece) or sought in before + piece[:8]:
                    found.add(mark)
            before = piece[-8:]
        return found

    @cached_property
    def unended_line(self) -> int | None:
        """The number of the last line, if nothing ends it."""
        last = b""
        for piece in raw_pieces(self.path, self.encoding):
            last = piece[-1:]
        return None if last in b"\r\n" else sum(piece.count(b"\n") for piece in self._pieces())
