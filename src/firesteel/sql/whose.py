"""Which library's Column a function that serves both should return."""

import sys
from typing import Any

from firesteel.core.sessions import live_session


def are_sparks(*columns: Any) -> bool:
    """Names alone are real Spark's if it has a session, unless an embedded session is active too."""
    for column in columns:
        if column is not None and not isinstance(column, str):
            return type(column).__module__.startswith("pyspark.")
    embedded = sys.modules.get("firesteel.sql.session")
    return bool(live_session()) and not (embedded and embedded.SparkSession.getActiveSession())
