"""A hash of everything that a search's scores depend on, which is the same in another process."""

import hashlib
import io
import operator
import pickle
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from firesteel import __version__
from firesteel.core.block import Block
from firesteel.core.errors import FiresteelError, IllegalArgumentException, shown
from firesteel.core.schema import Field
from firesteel.engine import Frame
from firesteel.ml.pipeline.running import columns_picked, columns_read, is_ours
from firesteel.ml.util.foreign import inherits
from firesteel.ml.util.portability import nested_stages

_PLUMBING = ("_paramMap", "_defaultParamMap", "_params", "_summary", "_fits", "_training")
_ONLY_EXECUTION = ("checkpointDir", "parallelism")


def fingerprint(search: Any, frame: Frame) -> str:
    stages, schema = list(nested_stages(search)), frame.schema
    describer = _Describer(sink := io.BytesIO(), [stage.uid for stage in stages])
    try:
        describer.dump((__version__, search))
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
        raise IllegalArgumentException(
            f"checkpointDir needs to know if a stage has changed, and cannot look inside {describer.stage}: "
            f"{str(error)[:100].rstrip('. ')}. Apply that stage before the search, or unset checkpointDir."
        ) from None
    named = {*describer.texts, *columns_read(stages), *columns_picked(stages, schema)}
    named = {name.lower().strip("`") for name in named}
    reads_any = any(not is_ours(stage) or stage.hasParam("statement") for stage in stages)
    fields = [f for f in schema if (reads_any or f.name.lower() in named) and schema.names.count(f.name) == 1]
    rows = frame.dataset(f.name for f in fields).aggregate(partial(_block_hash, fields), operator.add)
    describer.dump((rows, [(field.name, str(field.type), field.metadata()) for field in fields]))
    return hashlib.blake2b(sink.getvalue(), digest_size=16).hexdigest()


def _block_hash(fields: Sequence[Field], block: Block) -> int:
    """With the keys, which decide each row's fold."""
    digest = hashlib.sha256(block.keys.tobytes())
    for piece in (piece for field in fields for piece in _content(block.arrow(field))):
        digest.update(piece)
    return int.from_bytes(digest.digest())


def _content(values: Any) -> Iterator[Any]:
    """Buffers that say what an array holds, without whatever lies under its nulls or past its ends."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    yield np.packbits(values.is_null().to_numpy(zero_copy_only=False))
    values, kind = values.drop_null(), values.type
    if not len(values):
        return
    if pa.types.is_struct(kind):
        yield from (piece for child in values.flatten() for piece in _content(child))
    elif pa.types.is_map(kind):
        yield from _content(values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    elif pa.types.is_nested(kind):
        yield from (*_content(pc.list_value_length(values)), *_content(values.flatten()))
    elif pa.types.is_boolean(kind):
        yield np.packbits(values.to_numpy(zero_copy_only=False))
    elif pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        yield values.buffers()[1].slice(values.offset * kind.byte_width, len(values) * kind.byte_width)
    else:
        values = values.cast(pa.large_binary())
        starts = np.frombuffer(values.buffers()[1], np.int64, len(values) + 1, 8 * values.offset)
        yield from (np.diff(starts), memoryview(values.buffers()[2] or b"")[starts[0] : starts[-1]])


class _Describer(pickle.Pickler):
    """Spells out stages, their fitted numbers and the user's code. Nothing ever loads the result."""

    def __init__(self, sink: io.BytesIO, uids: Sequence[str]) -> None:
        super().__init__(sink, 5)
        self.fast = True  # Equal values are then spelled alike, whether or not they are one object.
        self.stage, self.texts = "", set[str]()
        self._places = {uid: f"<stage {place}>" for place, uid in enumerate(dict.fromkeys(uids))}
        self._uids = re.compile("|".join(map(re.escape, sorted(self._places, key=len, reverse=True))))
        self._seen: dict[int, tuple[int, Any]] = {}

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str):  # A uid is also in the default name of an output column.
            self.texts.add(value)
            return self._uids.sub(lambda found: self._places[found[0]], value).encode(errors="surrogatepass")
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, type | FunctionType):
            if id(value) in self._seen:
                return self._seen[id(value)][0]
            self._seen[id(value)] = len(self._seen), value
            return value.__module__, value.__qualname__, _code(value)
        if _is_param(value):
            return value.parent, value.name
        if "_paramMap" in getattr(value, "__dict__", ()):
            self.stage = type(value).__name__
            if self.stage == "SQLTransformer":
                _refuse_other_tables(value.getStatement())
            return type(value), _settings(value), _state(value)
        return None


def _refuse_other_tables(statement: str) -> None:
    from sqlglot import exp

    from firesteel.sql.expressions.dialect import parse

    try:
        tree = parse(statement)
    except FiresteelError:
        raise ValueError("its statement may read other tables") from None
    read = {table.name.lower() for table in tree.find_all(exp.Table)}
    if others := read - {"", "__this__", *(each.alias.lower() for each in tree.find_all(exp.CTE))}:
        raise ValueError(f"it reads the table {shown(min(others))}")


def _is_param(value: Any) -> bool:
    return type(value).__name__ == "Param" and hasattr(value, "typeConverter")


def _settings(stage: Any) -> list[tuple[str, Any]]:
    values = {param.name: value for param, value in (stage._defaultParamMap | stage._paramMap).items()}
    return sorted(pair for pair in values.items() if pair[0] not in _ONLY_EXECUTION)


def _state(stage: Any) -> list[tuple[str, Any]]:
    """An unfitted stage of MLlib is all in its parameters. A fitted one is not, and so cannot be spelled."""
    is_fitted = inherits(type(stage), "Model")
    hidden = (*_PLUMBING, "_input_kwargs", *(() if is_fitted else ("_java_obj",)))
    return sorted(pair for pair in vars(stage).items() if pair[0] not in hidden and not _is_param(pair[1]))


def _is_library(value: Any) -> bool:
    package = (value.__module__ or "").partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    known = package in ("firesteel", "pyspark") or package in sys.stdlib_module_names
    return known or bool(re.search("(site|dist)-packages", file))


def _code(value: Any) -> Any:
    """What a class or a function does, unless a library's name for it says enough."""
    if isinstance(value, type):
        if _is_library(value):
            return None
        members = ((name, getattr(m, "__func__", getattr(m, "fget", m))) for name, m in vars(value).items())
        own = [(n, m) for n, m in members if isinstance(m, FunctionType) or not n.startswith(("__", "_abc"))]
        return value.__bases__, own
    held = [cell.cell_contents for cell in value.__closure__ or ()]
    if _is_library(value):
        return held
    named = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
    return held, value.__code__, value.__defaults__, value.__kwdefaults__, named


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(n for inner in code.co_consts if isinstance(inner, CodeType) for n in _names(inner)),
    ]
