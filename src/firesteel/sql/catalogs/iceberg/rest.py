"""PyIceberg's REST client, with a limit on its waiting and Spark's names for its settings."""

from functools import partial
from typing import Any

from pyiceberg.catalog import rest

from firesteel.sql.catalogs.iceberg.files import WithOurFiles
from firesteel.sql.catalogs.protocol import WAIT_SECONDS
from firesteel.sql.refusals import Unsupported


class RestCatalog(WithOurFiles, rest.RestCatalog):
    def __init__(self, name: str, **settings: Any) -> None:
        kind = settings.get("rest.auth.type", "oauth2").lower()
        if kind == "basic":
            given = {key: settings.get(f"rest.auth.basic.{key}", "") for key in ("username", "password")}
            settings["auth"] = {"type": "basic", "basic": given}
        elif kind == "sigv4":
            settings["rest.sigv4-enabled"] = "true"
        elif kind not in ("oauth2", "none"):
            raise Unsupported(f"rest.auth.type={kind}")
        # This is the default in Java too, but PyIceberg warns of it.
        settings.setdefault("oauth2-server-uri", f"{settings['uri'].rstrip('/')}/v1/oauth/tokens")
        super().__init__(name, **settings)

    def _config_headers(self, session: Any) -> None:
        """This is the first that PyIceberg does with a session, before it asks for a token."""
        keys = ("rest.client.connection-timeout-ms", "rest.client.socket-timeout-ms")
        limits = tuple(float(self.properties.get(key, 1000 * WAIT_SECONDS)) / 1000 for key in keys)
        session.request = partial(session.request, timeout=limits)
        super()._config_headers(session)
