"""Creating the entities that Atlas lacks. None is ever updated, so what a hook or a steward wrote stays."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any, NamedTuple

from firesteel.core.errors import IllegalArgumentException, shown
from firesteel.integrations.atlas.entities import Entity, Naming, model_entity, processes
from firesteel.integrations.atlas.server import Server
from firesteel.ml.provenance.storage import required_provenance
from firesteel.store.atomic import current


class Publication(NamedTuple):
    guid: str  # the model's
    qualifiedName: str
    created: list[tuple[str, str]]  # the type and the qualified name of each new entity

    def lines(self) -> Iterator[str]:
        yield from (f"Created {kind} {name}" for kind, name in self.created)
        yield f"The model is {self.qualifiedName}, guid {self.guid}." + " Nothing changed." * (
            not self.created
        )


def publishLineage(
    model: Any,
    url: str,
    *,
    cluster: str = "primary",
    catalogClusters: Mapping[str, str] | None = None,
    name: str | None = None,
    auth: Any = None,
    kerberos: bool = False,
    timeout: float = 30.0,
) -> Publication:
    """Publishes raw tables -> feature table -> model, for a fitted model or a saved one's path.

    `cluster` is Atlas's metadata namespace, and `catalogClusters` gives other ones to some catalogs.
    `auth` is (user, password), by default from ATLAS_USER and ATLAS_PASSWORD.
    """
    for each in (cluster, *(catalogClusters or {}).values()):
        if not (isinstance(each, str) and each.strip()):
            raise IllegalArgumentException(f"the cluster is {shown(each)}. Pass Atlas's metadata namespace.")
    with closing(Server(url, auth, kerberos, timeout)) as server:
        record = required_provenance(model)
        folder = current(model) if isinstance(model, str | os.PathLike) else None
        name = name or (folder.name if folder else type(model).__name__)
        fitted = model_entity(record, name, folder.uri if folder else None, cluster)
        batch = _Batch(server)
        for process in list(processes(record, fitted, Naming(cluster, catalogClusters or {}))):
            batch.guid(process)
        guid = batch.guid(fitted)
        assigned = server.create(batch.new) if batch.new else {}
    created = [(each["typeName"], each["attributes"]["qualifiedName"]) for each in batch.new]
    return Publication(assigned.get(guid, guid), fitted.qualifiedName, created)


class _Batch:
    def __init__(self, server: Server) -> None:
        self._server, self._references = server, dict[Entity, dict[str, str]]()
        self.new: list[dict[str, Any]] = []

    def guid(self, entity: Entity) -> str:
        """Atlas's own, or a provisional one for an entity that is added, after those that it refers to."""
        return self._reference(entity)["guid"]

    def _reference(self, entity: Entity) -> dict[str, str]:
        if entity not in self._references:
            known = self._known(entity)
            self._references[entity] = known or {"guid": self._added(entity), "typeName": entity.typeName}
        return self._references[entity]

    def _known(self, entity: Entity) -> dict[str, str] | None:
        found = self._server.find(entity.typeName, entity.qualifiedName)
        if not found and entity.typeName in ("hive_table", "fs_path"):  # A hook may have a type of its own.
            return self._server.find("DataSet", entity.qualifiedName)
        return found

    def _added(self, entity: Entity) -> str:
        links = {
            name: list(map(self._reference, to)) if isinstance(to, list) else self._reference(to)
            for name, to in entity.links.items()
        }
        guid, attributes = (
            f"-{len(self.new) + 1}",
            {"qualifiedName": entity.qualifiedName, **entity.attributes},
        )
        self.new.append(
            {
                "typeName": entity.typeName,
                "guid": guid,
                "attributes": attributes,
                "relationshipAttributes": links,
            }
        )
        return guid
