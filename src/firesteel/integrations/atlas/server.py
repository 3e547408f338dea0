"""Atlas's official client, with a time limit, a login and short errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from firesteel.core.errors import FiresteelError, IllegalArgumentException, NotAvailable, shown
from firesteel.core.secrets import redacted

_ADVICE = {
    401: "Set ATLAS_USER and ATLAS_PASSWORD, or run kinit and ask for Kerberos.",
    403: "Ask for the rights to read and create entities.",
    404: "Check the address, which ends before /api/atlas.",
}
_NO_SUCH_ENTITY = "ATLAS-404-00-009"


class AtlasError(FiresteelError):
    """Atlas could not be reached, or refused."""


class Server:
    def __init__(self, url: str, auth: Any, kerberos: bool, timeout: float) -> None:
        try:
            from apache_atlas.client.base_client import AtlasClient
        except ImportError:
            raise NotAvailable(
                'publishing needs Atlas\'s client. Install it: pip install ".[atlas]".'
            ) from None
        if not 0 < timeout < 1e6:
            raise IllegalArgumentException(f"the timeout is {shown(timeout)}. Pass a number of seconds.")
        self._url, self._timeout = _checked(url), timeout
        login, self._secrets = _login(auth, kerberos), {}
        if isinstance(login, tuple):  # As bytes, since requests would refuse what Latin-1 lacks.
            login, self._secrets = tuple(each.encode() for each in login), {"password": login[1]}
        self._client = AtlasClient(self._url, login)
        self._client.host += "/"  # Or else it drops the last part of a gateway's path.
        self._client.request_params["timeout"] = timeout
        self._last: Any = None  # The client's errors do not hold the response.
        self._client.session.hooks["response"].append(self._keep)

    def _keep(self, response: Any, **options: Any) -> None:
        self._last = response

    def close(self) -> None:
        self._client.session.close()

    def find(self, kind: str, name: str) -> dict[str, str] | None:
        """The guid and type of the active entity of this type, or of one derived from it."""
        from apache_atlas.exceptions import AtlasServiceException

        with self._explained():
            try:
                found = self._client.entity.get_entity_by_attribute(kind, {"qualifiedName": name}, True, True)
            except AtlasServiceException:
                if self._last.status_code == 404 and _NO_SUCH_ENTITY in self._last.text:
                    return None
                raise
            return {key: found["entity"][key] for key in ("guid", "typeName")}

    def create(self, entities: list[dict[str, Any]]) -> dict[str, str]:
        """In one transaction. Gives the real guid for each provisional one."""
        with self._explained():
            return dict(self._client.entity.create_entities({"entities": entities})["guidAssignments"])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import requests
        from apache_atlas.exceptions import AtlasServiceException

        try:
            yield
        except requests.Timeout:
            fault = f"did not answer within {self._timeout:g} s. Check the address, or raise the timeout."
        except requests.exceptions.SSLError:
            fault = "has a certificate that is not trusted. Name your authority's in REQUESTS_CA_BUNDLE."
        except requests.RequestException as error:
            fault = f"cannot be reached ({type(error).__name__}). Check the address."
        except (AtlasServiceException, KeyError, TypeError):
            fault = self._refusal()
        else:
            return
        raise AtlasError(redacted(f"Atlas at {self._url} {fault}", self._secrets)) from None

    def _refusal(self) -> str:
        status = self._last.status_code
        try:
            reason = f": {redacted(self._last.json()['errorMessage'], self._secrets)[:300]}"
        except (ValueError, KeyError, TypeError):
            reason = ", but not as Atlas does" if status == 200 else ""
        return f"answered {status}{reason}. {_ADVICE.get(404 if status == 200 else status, '')}".strip()


def _checked(url: str) -> str:
    if any(sign in str(url) for sign in "@?#"):  # It is not shown, since it may hold a password.
        raise IllegalArgumentException(
            "Atlas's address holds a login or a query. Give the address alone, and set ATLAS_USER and "
            "ATLAS_PASSWORD."
        )
    try:
        is_good = (parts := urlsplit(str(url))).scheme in ("http", "https") and parts.hostname
    except ValueError:
        is_good = False
    if not is_good:
        raise IllegalArgumentException(f"Atlas's address is {shown(url)}. Write it as https://host:21443.")
    return url.rstrip("/").removesuffix("/api/atlas/v2").removesuffix("/api/atlas")


def _login(auth: Any, kerberos: bool) -> Any:
    if kerberos and auth:
        raise IllegalArgumentException("both auth and kerberos are given. Choose one.")
    if kerberos:
        return _negotiate
    if not auth and (user := os.environ.get("ATLAS_USER")):
        auth = user, os.environ.get("ATLAS_PASSWORD", "")
    if auth is None or callable(auth):
        return auth
    if not (
        isinstance(auth, tuple | list) and len(auth) == 2 and all(isinstance(each, str) for each in auth)
    ):
        raise IllegalArgumentException("auth is not a login. Pass (user, password), as two texts.")
    return tuple(auth)


def _negotiate(request: Any) -> Any:
    """SPNEGO, with the user's ticket."""
    try:
        import kerberos
    except ImportError:
        raise NotAvailable(
            'this needs the kerberos package. Install it: pip install ".[kerberos]".'
        ) from None
    service = f"HTTP@{urlsplit(request.url).hostname}"
    try:
        _, context = kerberos.authGSSClientInit(service, mech_oid=kerberos.GSS_MECH_OID_SPNEGO)
        kerberos.authGSSClientStep(context, "")
    except kerberos.GSSError as error:
        raise AtlasError(
            f"Kerberos gave no ticket for {service}: {error.args[-1][0]}. Run kinit, and check the host."
        ) from None
    request.headers["Authorization"] = f"Negotiate {kerberos.authGSSClientResponse(context)}"
    return request
