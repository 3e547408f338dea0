"""Whether a write goes to an Iceberg table."""

from typing import Any


def names_iceberg(session: Any, provider: str | None) -> bool:
    return "iceberg" in str(provider or session.conf.get("spark.sql.sources.default")).lower()


def is_iceberg(session: Any, table: str, provider: str | None, keeps_table: bool) -> bool:
    """With `keeps_table`, a table that exists stays of its kind, whatever the provider."""
    from firesteel.sql.catalogs.names import dotted, name_parts

    def class_of(catalog: str) -> str:
        return session.conf.get(f"spark.sql.catalog.{catalog}", None) or ""

    first, *rest = parts = [part.strip() for part in name_parts(table.strip())]
    is_qualified = rest and (first.lower() == "spark_catalog" or class_of(first))
    kind = class_of(first if is_qualified else session.catalog.currentCatalog())
    if "iceberg" in kind.lower() and "SessionCatalog" not in kind:
        return True
    if keeps_table and kind and session.catalog.tableExists(table):
        described = session.sql(f"DESCRIBE TABLE EXTENDED {dotted(parts)}").collect()
        return any(tuple(row[:2]) == ("Provider", "iceberg") for row in described)
    return names_iceberg(session, provider)
