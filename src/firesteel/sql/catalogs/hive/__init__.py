"""Tables in a Hive metastore. Importing this loads no client."""

import os
from pathlib import Path

from firesteel.sql.settings import conf
from firesteel.store.settings import hadoop_settings, site_file
from firesteel.store.spark_defaults import spark_folder

URIS = "hive.metastore.uris"


def hive_settings() -> dict[str, str]:
    """hive-site.xml wherever Spark or Hive would find it, then the session's settings."""
    settings = hadoop_settings("hive-site.xml")
    for folder in filter(None, [os.environ.get("HIVE_CONF_DIR"), spark_folder()]):
        settings |= site_file(Path(folder, "hive-site.xml"))
    own = ((key.removeprefix("spark.").removeprefix("hadoop."), value) for key, value in conf.getAll())
    return settings | {key: value for key, value in own if key.startswith("hive.")}


def is_enabled() -> bool:
    """Whether the session's own catalog is a metastore. Scripts often ask for Hive where there is none."""
    return conf.get("spark.sql.catalogImplementation", None) == "hive" and bool(hive_settings().get(URIS))
