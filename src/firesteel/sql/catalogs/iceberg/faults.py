"""Turns what a catalog's client raises into a short error with a fix, and no credential."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pyiceberg import exceptions

from firesteel.core.errors import FiresteelError
from firesteel.sql.catalogs.protocol import CatalogError


@contextmanager
def explained(subject: str, settings: Mapping[str, str]) -> Iterator[None]:
    try:
        yield
    except (FiresteelError, exceptions.CommitStateUnknownException):
        raise
    except (OSError, exceptions.RESTError) as error:
        raise CatalogError(f"{subject} failed: {type(error).__name__}") from None
