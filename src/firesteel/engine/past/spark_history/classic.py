"""Through the driver's JVM. Views are resolved in the analysed plan, and caches are looked up beside it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from firesteel.core.beside import Beside
from firesteel.core.history import History
from firesteel.core.provenance import SOURCES_KEY, Source, sources_from_json
from firesteel.engine.past.spark_history import printed
from firesteel.engine.past.spark_history.iceberg import Reading, table_source
from firesteel.sql.catalogs.names import SESSION, dotted

_MOST_PATHS = 100  # Spark has replaced a pattern by all that it matches.
_caches: Beside[Any] = Beside()  # by session


def watch(frame: Any) -> Callable[[], History]:
    session, plan = frame.sparkSession, frame._jdf.queryExecution().analyzed()
    nodes = printed.nodes_of(plan.treeString())
    node_at = cache(lambda number: plan.p(number))
    if node_at(nodes[-1].number) is None:
        raise ValueError("a text in the plan looks like a line of it")
    steps = printed.steps_of(nodes, lambda node: node_at(node.number).condition().sql())
    sources: dict[int, list[Source]] = {}
    tables: dict[int, tuple[Any, Any]] = {}
    for leaf in printed.leaves_of(nodes):
        relation = node_at(leaf.number)
        if leaf.kind == "RelationV2" and _is_iceberg(table := relation.table()):
            tables[leaf.number] = relation, table
        else:
            sources[leaf.number] = [_source(leaf, relation)]
    readings = _readings(session, plan, tables) if tables else {}

    def finish() -> History:
        for number, (name, found) in readings.items():
            unknown = replace(table_source(name), note="it was read through a cache that does not say")
            sources[number] = [each.source() for each in found] or [unknown]
        return printed.history_of(nodes, steps, sources)

    return finish


def _is_iceberg(table: Any) -> bool:
    return bool(table.getClass().getName() == "org.apache.iceberg.spark.source.SparkTable")


def _cache_manager(session: Any) -> Any:
    return session._jsparkSession.sharedState().cacheManager()


def _items(sequence: Any) -> Iterator[Any]:
    return map(sequence.apply, range(sequence.size()))


def _readings(session: Any, plan: Any, tables: dict[int, Any]) -> dict[int, tuple[str, list[Reading]]]:
    """For each leaf, its table's name and the scans that may give its rows."""
    jvm, caches = session._jvm, _caches.get(session) or _caches.put(session, _cache_manager(session))
    if caches.isEmpty() or "InMemoryRelation" not in (cached := caches.useCachedData(plan)).treeString():
        direct = {number: _fresh(jvm, *each) for number, each in tables.items()}
        return {number: (each.name, [each]) for number, each in direct.items()}
    found = list(_scans(jvm, cached))
    names = {number: table.name() for number, (_, table) in tables.items()}
    return {number: (name, [each for each in found if each.name == name]) for number, name in names.items()}


def _fresh(jvm: Any, relation: Any, table: Any) -> Reading:
    """The scan that an action would build, so that Iceberg itself applies every kind of time travel."""
    return Reading(jvm, table, table.newScanBuilder(relation.options()).build())


def _scans(jvm: Any, plan: Any) -> Iterator[Reading]:
    """Of a logical plan with its caches in place, or of the physical plan of a cache."""
    for whole in (plan, *_items(plan.subqueriesAll())):
        for leaf in _items(whole.collectLeaves()):
            match leaf.getClass().getSimpleName():
                case "DataSourceV2Relation" if _is_iceberg(table := leaf.table()):
                    yield _fresh(jvm, leaf, table)
                case "BatchScanExec" if _is_iceberg(table := leaf.table()):
                    yield Reading(jvm, table, leaf.scan(), may_be_planned=True)
                case "InMemoryRelation":
                    yield from _scans(jvm, leaf.cachedPlan())
                case "InMemoryTableScanExec":
                    yield from _scans(jvm, leaf.relation().cachedPlan())
                case "AdaptiveSparkPlanExec":
                    yield from _scans(jvm, leaf.inputPlan())


def _source(leaf: printed.Node, relation: Any) -> Source:
    if leaf.kind == "HiveTableRelation":
        return _in_metastore(relation.tableMeta())
    if leaf.kind == "RelationV2" and (name := relation.identifier()).isDefined():
        parts = [*name.get().namespace(), name.get().name()]
        return Source("table", dotted(parts), dotted([relation.catalog().get().name()]))
    if leaf.kind != "Relation":
        return printed.plain_source(leaf)
    if (table := relation.catalogTable()).isDefined():
        return _in_metastore(table.get())
    if (kind := (data := relation.relation()).getClass().getSimpleName()) == "HadoopFsRelation":
        paths = data.location().rootPaths().take(_MOST_PATHS + 1).mkString("\0").split("\0")
        note = f"the first {_MOST_PATHS} paths" if len(paths) > _MOST_PATHS else None
        plain = tuple(re.sub("^file:(//)?", "", path) for path in paths[:_MOST_PATHS])
        return Source("files", format=data.toString().lower(), paths=plain, note=note)
    # A query may hold anything, and so may the address and the other options.
    if kind == "JDBCRelation" and re.fullmatch(r"[\w.]+", table := data.jdbcOptions().tableOrQuery()):
        return Source("table", table, format="jdbc")
    return Source("unknown", note=kind)


def _in_metastore(table: Any) -> Source:
    name, made_from = table.identifier(), table.properties().get(SOURCES_KEY)
    sources = sources_from_json([made_from.get()]) if made_from.isDefined() else ()
    return Source("hive", dotted([name.database().get(), name.table()]), SESSION, sources=sources)
