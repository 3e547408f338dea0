"""Turns what a catalog's client raises into a short error with a fix, and no credential."""

import gzip
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pydantic
from pyiceberg import exceptions

from firesteel.core.errors import FiresteelError
from firesteel.core.secrets import redacted
from firesteel.sql.catalogs.protocol import CatalogError
from firesteel.store.settings import TIMEOUT, patience

_REFUSED = (exceptions.UnauthorizedError, exceptions.AuthorizationExpiredError, exceptions.OAuthError)
_GARBLED = (
    exceptions.ValidationError,
    pydantic.ValidationError,
    UnicodeDecodeError,
    gzip.BadGzipFile,
    EOFError,
)


@contextmanager
def explained(subject: str, settings: Mapping[str, str]) -> Iterator[None]:
    """Those of PyIceberg's errors that a caller acts on, such as a missing table, pass through."""
    try:
        yield
    except (FiresteelError, exceptions.CommitStateUnknownException):
        raise
    except (OSError, exceptions.RESTError, *_GARBLED) as error:
        # A server may quote the request. So may the cause, which is why it is dropped.
        hidden = {key: value.strip() for key, value in settings.items()}
        hidden["client.secret"] = hidden.get("credential", "").rpartition(":")[2]
        said = " ".join(redacted(error, hidden).split())[:300].rstrip(".")
        raise CatalogError(f"{redacted(subject, hidden)} {_what_happened(error, said)}") from None


def _what_happened(error: Exception, said: str) -> str:
    if isinstance(error, _REFUSED):
        return (
            f"refused the login ({said}). Its `token` or `credential` setting is missing, wrong or expired."
        )
    if isinstance(error, exceptions.ForbiddenError):
        return f"denied access ({said}). Ask its administrator for permission."
    if isinstance(error, _GARBLED):
        return "gave metadata that is damaged, or has a type that PyIceberg cannot read, such as variant."
    if (http := sys.modules.get("requests")) and isinstance(error, http.RequestException):
        if isinstance(error, http.Timeout) or "timed out" in said:
            return f"gave no answer in {patience():g} s. Check its `uri`, or raise {TIMEOUT}."
        if isinstance(error, http.exceptions.SSLError):
            return "has a certificate that is not trusted. Name its authority's file in REQUESTS_CA_BUNDLE."
        if isinstance(error, http.ConnectionError):
            return "cannot be reached. Check its `uri`, and that the server is running."
    return f"failed: {said}."
