"""PyIceberg's REST client, with a limit on its waiting and Spark's names for its settings."""

from typing import Any

from pyiceberg.catalog import rest
from pyiceberg.typedef import EMPTY_DICT

from firesteel.core.errors import IllegalArgumentException
from firesteel.sql.catalogs.iceberg.files import Files
from firesteel.sql.refusals import Unsupported
from firesteel.store.settings import patience


class RestCatalog(rest.RestCatalog):
    def __init__(self, name: str, **settings: Any) -> None:
        for key in [key for key in settings if key in ("token", "credential") or key.startswith("header.")]:
            settings[key] = value = settings[key].strip()
            if not (value.isascii() and value.isprintable()):  # The HTTP client's error would spell it out.
                raise IllegalArgumentException(
                    f"spark.sql.catalog.{name}.{key} holds a line break or an odd character. Remove it."
                )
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

    def _load_file_io(self, properties: Any = EMPTY_DICT, location: str | None = None) -> Files:
        """The keys that the server hands out with a table outrank the catalog's."""
        return Files({**self.properties, **properties})

    def _config_headers(self, session: Any) -> None:
        """This is the first that PyIceberg does with a session, before it asks for a token."""
        request = session.request
        session.request = lambda *args, **options: request(*args, **options, timeout=patience())
        super()._config_headers(session)
