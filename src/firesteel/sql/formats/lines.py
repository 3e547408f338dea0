"""A file of lines as large pieces of UTF-8, so that threads can each take one apart."""

import codecs
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from firesteel.sql.formats.files import codec_of, reading_text
from firesteel.sql.formats.read_results import warn
from firesteel.store.location import Location

PACKED = (".gz", ".bz2", ".zst", ".lz4")  # the endings by which Arrow unpacks a file
_PIECE_BYTES = 1 << 22


def pieces(path: Location, encoding: str, separator: bytes | None = None) -> Iterator[bytes]:
    """Each holds whole lines. Unless a separator is given, every line comes to end with a line feed."""
    end, held = separator or b"\n", b""
    for piece in raw_pieces(path, encoding):
        piece, held = held + piece, b""
        if not separator and b"\r" in piece:
            # A last carriage return may be half of a line end.
            piece, held = (piece[:-1], b"\r") if piece.endswith(b"\r") else (piece, b"")
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # A separator such as two line feeds can overlap itself, so only a search from the left is right.
        rest = piece[piece.rfind(end) + 1 :] if len(end) == 1 else piece.split(end)[-1]
        held = rest + held
        if len(rest) < len(piece):
            yield piece[: len(piece) - len(rest)]
    if held:
        yield held if separator else held.removesuffix(b"\r") + end


def is_utf8(piece: bytes) -> bool:
    with suppress(pa.ArrowInvalid):
        return piece.isascii() or bool(pa.array([piece], pa.binary()).cast(pa.string()))
    return False


def decoded(piece: bytes, path: Location, first_line: int, end: bytes = b"\n") -> str:
    try:
        return piece.decode()
    except UnicodeDecodeError as error:
        warn(
            f"line {first_line + piece.count(end, 0, error.start)} of {path} is not UTF-8. As in Spark, such "
            "bytes become \ufffd. Pass the file's encoding, such as option('encoding', 'cp1252')."
        )
        return piece.decode(errors="replace")


def raw_pieces(path: Location, encoding: str) -> Iterator[bytes]:
    """Cut anywhere, and without a byte-order mark. The name of the file says whether it is compressed."""
    codec = codec_of(encoding)
    with reading_text(path, encoding), path.stream() as file:
        text = file if codec == "utf-8-sig" else pa.transcoding_input_stream(file, codec, "utf-8")
        piece = text.read(_PIECE_BYTES).removeprefix(codecs.BOM_UTF8)
        while piece:
            yield piece
            piece = text.read(_PIECE_BYTES)
