"""A stand-in for Atlas's entity API. It is stricter than Atlas, which ignores unknown attributes."""

import base64
import copy
import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.platform.services.process import HOST

USER, PASSWORD = "steward", "pässword-of-the-tests"
PREFIX = "/gateway/atlas"

# Facts from the models of Atlas 2.4.0. A type: its parent, its required texts and some optional attributes.
TYPES = {
    "Asset": (None, {"qualifiedName", "name"}, {"description": str, "owner": str}),
    "DataSet": ("Asset", set(), {}),
    "Process": ("Asset", set(), {}),
    "fs_path": ("DataSet", {"path"}, {"isFile": bool, "fileSize": int}),
    "hdfs_path": ("fs_path", set(), {"clusterName": str, "nameServiceId": str}),
    "hive_db": ("Asset", {"clusterName"}, {"location": str, "parameters": dict}),
    "hive_table": ("DataSet", set(), {"comment": str, "parameters": dict, "tableType": str}),
    "spark_table": ("DataSet", set(), {"provider": str}),
    "spark_ml_directory": ("DataSet", {"uri", "directory"}, {}),
    "spark_ml_model": ("DataSet", set(), {"extra": str}),
    "spark_process": ("Process", set(), {"details": str, "executionId": int, "queryText": str}),
}
# An end of a relationship: the type at the other end, and whether it takes several.
ENDS = {
    ("Process", "inputs"): ("DataSet", True),
    ("Process", "outputs"): ("DataSet", True),
    ("hive_table", "db"): ("hive_db", False),
    ("spark_ml_model", "directory"): ("spark_ml_directory", False),
}


class Refusal(Exception):
    pass


def require(condition, message, status=400, code="00-01A"):
    if not condition:
        raise Refusal(status, {"errorCode": f"ATLAS-{status}-{code}", "errorMessage": message})


def ancestry(kind):
    require(kind in TYPES, f"Given typename {kind} was invalid", 404, "00-001")
    return [kind, *(ancestry(TYPES[kind][0]) if TYPES[kind][0] else [])]


class Atlas:
    def __init__(self):
        self.url, self.entities, self.writes = None, {}, 0
        self.accepts_ticket = lambda token: False

    def find(self, kind, name):
        """The type itself comes before those derived from it."""
        ancestry(kind)
        named = [each for each in self.entities.values() if each["attributes"]["qualifiedName"] == name]
        fitting = [each for each in named if kind in ancestry(each["typeName"])]
        return min(fitting, key=lambda each: each["typeName"] != kind, default=None)

    def upstream(self, guid):
        """The qualified names of the inputs of the processes that made this entity."""
        links = [each["relationshipAttributes"] for each in self.entities.values()]
        inputs = (one for each in links if guid in each.get("outputs", ()) for one in each["inputs"])
        return {self.entities[each]["attributes"]["qualifiedName"] for each in inputs}

    def store(self, batch):
        """Creates or updates, by unique attribute: all of them or none."""
        self.writes += 1
        guids, keys = {}, set()
        for entity in batch:
            self._check_attributes(entity["typeName"], entity["attributes"])
            key = entity["typeName"], entity["attributes"]["qualifiedName"]
            require(key not in keys and entity["guid"] not in guids, f"{key} is there twice", 409)
            require(entity["guid"].startswith("-"), "Given instance guid is invalid", 404, "00-005")
            keys.add(key)
            guids[entity["guid"]] = (self.find(*key) or {"guid": str(uuid.uuid4())})["guid"]
        after = copy.deepcopy(self.entities)
        for entity in batch:
            empty = {"typeName": entity["typeName"], "attributes": {}, "relationshipAttributes": {}}
            stored = after.setdefault(guids[entity["guid"]], empty | {"guid": guids[entity["guid"]]})
            stored["attributes"] |= entity["attributes"]
        for entity in batch:
            for name, value in entity.get("relationshipAttributes", {}).items():
                ends = self._ends(entity["typeName"], name, value, guids, after)
                after[guids[entity["guid"]]]["relationshipAttributes"][name] = ends
        self.entities = after
        return {"guidAssignments": guids}

    @staticmethod
    def _check_attributes(kind, values):
        required = {name for each in ancestry(kind) for name in TYPES[each][1]}
        allowed = {name: of for each in ancestry(kind) for name, of in TYPES[each][2].items()}
        for name in required:
            require(values.get(name), f"{kind}.{name}: mandatory attribute value missing", 404, "00-007")
        for name, value in values.items():
            wanted = str if name in required else allowed.get(name)
            require(type(value) is wanted, f"{kind}.{name} is unknown, or of another type", 404, "00-007")

    @staticmethod
    def _ends(kind, name, value, guids, entities):
        end = next((ENDS[each, name] for each in ancestry(kind) if (each, name) in ENDS), None)
        require(end and end[1] == isinstance(value, list), f"{kind}.{name} is no such relationship")
        found = []
        for reference in value if end[1] else [value]:
            other = entities.get(guids.get(reference["guid"], reference["guid"]))
            require(other, f"Referenced entity {reference} is not found", 404, "00-00A")
            require(reference["typeName"] == other["typeName"], f"{reference} has another type")
            require(end[0] in ancestry(other["typeName"]), f"{kind}.{name} takes a {end[0]}")
            found.append(other["guid"])
        return found


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        atlas, address = self.server.atlas, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        is_password = (scheme, token) == ("Basic", base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode())
        require(is_password or (scheme == "Negotiate" and atlas.accepts_ticket(token)), "Unauthorized", 401)
        match (
            self.command,
            address.path.removeprefix(f"{PREFIX}/api/atlas/v2/entity/").rstrip("/").split("/"),
        ):
            case "POST", ["bulk"]:
                return atlas.store(json.loads(body)["entities"])
            case "GET", ["uniqueAttribute", "type", kind]:
                found = atlas.find(kind, parse_qs(address.query)["attr:qualifiedName"][0])
                require(found, "Instance does not exist", 404, "00-009")
                return {"entity": {key: found[key] for key in ("guid", "typeName", "attributes")}}
        raise Refusal(404, "Not found")

    def respond(self):
        try:
            status, content = 200, self.answer()
        except Refusal as refusal:
            status, content = refusal.args
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = respond

    def log_message(self, *arguments):
        pass


@contextmanager
def running_atlas():
    with HTTPServer((HOST, 0), Handler) as server:
        server.atlas = Atlas()
        server.atlas.url = f"http://{HOST}:{server.server_port}{PREFIX}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.atlas
        finally:
            server.shutdown()


@pytest.fixture
def atlas():
    with running_atlas() as started:
        yield started
