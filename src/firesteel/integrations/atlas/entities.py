"""A model's provenance as entities of Atlas's stock types, named as its Hive hook names them."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from firesteel.core.errors import IllegalArgumentException
from firesteel.core.provenance import Source, with_upstream
from firesteel.ml.provenance import Provenance
from firesteel.sql.catalogs.names import name_parts


@dataclass(frozen=True)
class Entity:
    typeName: str
    qualifiedName: str
    attributes: Mapping[str, Any] = field(compare=False)
    links: Mapping[str, "Entity | list[Entity]"] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Naming:
    cluster: str
    by_catalog: Mapping[str, str]

    def datasets(self, sources: Iterable[Source]) -> list[Entity]:
        return list(dict.fromkeys(each for source in sources for each in self._datasets(source)))

    def _datasets(self, source: Source) -> list[Entity]:
        if source.name and source.format != "jdbc":  # The address that would name that one is not recorded.
            return [_table(source.name, self.by_catalog.get(source.catalog or "", self.cluster))]
        return [self._path(path) for path in source.paths]

    def _path(self, path: str) -> Entity:
        path = path.rstrip("/") or path
        attributes = {"name": re.sub(r"^\w+://[^/]*", "", path) or path, "path": path}
        if path.startswith("hdfs://"):
            return Entity("hdfs_path", f"{path}@{self.cluster}", attributes | {"clusterName": self.cluster})
        return Entity("fs_path", f"{path}@{self.cluster}", attributes)


def _table(name: str, cluster: str) -> Entity:
    *namespace, table = name_parts(name.lower())
    database = ".".join(namespace) or "default"
    owner = Entity("hive_db", f"{database}@{cluster}", {"name": database, "clusterName": cluster})
    return Entity("hive_table", f"{database}.{table}@{cluster}", {"name": table}, {"db": owner})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def model_entity(record: Provenance, name: str, uri: str | None, cluster: str) -> Entity:
    """One for each fit, so that fitting again keeps the earlier model's lineage."""
    whole = record.asDict()
    qualified = f"firesteel.model.{_digest(whole)}"
    extra = {key: whole[key] for key in ("estimator", "rowCount", "params", "versions", "timestamp")}
    attributes = {"name": name, "description": next(record.lines()), "extra": json.dumps(extra)}
    links = {}
    if uri:
        place = {"name": name, "uri": uri, "directory": re.sub(r"^\w+://[^/]*", "", uri)}
        links["directory"] = Entity("spark_ml_directory", f"{qualified}.directory@{cluster}", place)
    return Entity("spark_ml_model", f"{qualified}@{cluster}", attributes, links)


def processes(record: Provenance, model: Entity, naming: Naming) -> Iterator[Entity]:
    """One for each table that records its sources, and then the fit."""
    if not (inputs := naming.datasets(record.sources)):
        raise IllegalArgumentException(
            f"the model was fitted on {'; '.join(map(str, record.sources))}, which Atlas has no name for. "
            "Fit it on a frame that is read from a table or from files."
        )
    for table in reversed(list(with_upstream(record.sources))):
        if made_from := naming.datasets(table.sources):
            for output in naming.datasets([table]):
                details = {"output": _flat(table), "inputs": list(map(_flat, table.sources))}
                yield _process(f"build {table.name}", made_from, output, details)
    details = {"inputs": list(map(_flat, record.sources)), "steps": record.steps}
    yield _process(f"train {model.attributes['name']}", inputs, model, details)


def _flat(source: Source) -> dict[str, Any]:
    """The snapshot's id is text, since a browser would round the number."""
    fields = {key: value for key, value in source.asDict().items() if key != "sources"}
    return fields | ({} if source.snapshotId is None else {"snapshotId": str(source.snapshotId)})


def _process(name: str, inputs: list[Entity], output: Entity, details: Mapping[str, Any]) -> Entity:
    qualified = f"{output.qualifiedName}:firesteel.{_digest(details)}"
    attributes = {"name": name, "details": json.dumps(details)}
    return Entity("spark_process", qualified, attributes, {"inputs": inputs, "outputs": [output]})
