"""What the readers and writers of files share."""

import codecs
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from firesteel.core.errors import AnalysisException, IllegalArgumentException, StorageError, shown
from firesteel.sql.refusals import Unsupported
from firesteel.store.filesystems.faults import explained
from firesteel.store.location import Location

# People pass these to every format. Where one does not know them, Spark ignores them too.
_IGNORED = {
    *("header", "inferschema", "sep", "delimiter", "quote", "escape", "comment", "nullvalue", "multiline"),
    *("mode", "encoding", "charset", "dateformat", "timestampformat", "samplingratio", "compression"),
    *("index", "mergeschema", "overwriteschema"),
}
_USUAL = {"escapequotes": "true"}


class UnreadableFile(AnalysisException, StorageError):
    """Scripts catch AnalysisException for a missing path."""


def check_options(options: Mapping[str, str], format: str, known: Collection[str] = ()) -> None:
    """An option that we would pass over is refused, unless it is as Spark has it by default."""
    for key, value in options.items():
        if key not in known and key not in _IGNORED and value.lower() != _USUAL.get(key, "false"):
            raise Unsupported(f"the {format} option {key}")


def flag(options: Mapping[str, str], name: str) -> bool:
    text = options.get(name.lower(), "false")
    if text.lower() not in ("true", "false"):
        raise IllegalArgumentException(f"the option {name} is {shown(text)}. Pass True or False.")
    return text.lower() == "true"


def codec_of(encoding: str) -> str:
    """Python's name for it. UTF-8 may start with a byte-order mark."""
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise IllegalArgumentException(
            f"{shown(encoding)} is not an encoding. Pass one such as 'cp1252'."
        ) from None
    return "utf-8-sig" if codec in ("utf-8", "ascii") else codec


@contextmanager
def reading_text(path: Location, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise UnreadableFile(
            f"{path} is not {encoding} text. Pass its encoding, such as encoding='cp1252' or 'utf-16'."
        ) from None
    except OSError as error:
        raise UnreadableFile(f"{path} cannot be read: {explained(error)}") from None
