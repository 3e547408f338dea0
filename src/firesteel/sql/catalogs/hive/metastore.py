"""The connection to a Hive metastore, for Hive's tables and for Iceberg's."""

import logging
import re
from collections.abc import Mapping
from importlib.util import find_spec
from threading import get_ident
from typing import Any
from urllib.parse import urlsplit

from hive_metastore.ThriftHiveMetastore import Client
from hive_metastore.ttypes import AlreadyExistsException, NoSuchObjectException
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.protocol.TProtocol import TProtocolException
from thrift.Thrift import TException
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport, TSaslClientTransport, TTransportException

from firesteel.core.errors import IllegalArgumentException, NotAvailable, shown
from firesteel.core.secrets import redacted
from firesteel.sql.catalogs.hive import URIS, hive_settings
from firesteel.sql.catalogs.protocol import CatalogError
from firesteel.sql.refusals import Unsupported
from firesteel.store.settings import TIMEOUT, patience

SASL, PRINCIPAL = "hive.metastore.sasl.enabled", "hive.metastore.kerberos.principal"
_STRICT_TYPES = "hive.metastore.disallow.incompatible.col.type.changes"
_OTHER_WIRES = ("use.SSL", "thrift.framed.transport.enabled", "thrift.compact.protocol.enabled")

logging.getLogger("thrift").addHandler(logging.NullHandler())  # It would print what our errors say.


class Metastore:
    """`with metastore as client` connects. A catalog's `own` settings come before the session's."""

    def __init__(self, uris: str | None = None, own: Mapping[str, str] | None = None) -> None:
        settings = hive_settings() | {key.removeprefix("hadoop."): v for key, v in (own or {}).items()}
        self.uris = [uri.strip() for uri in (uris or settings.get(URIS, "")).split(",") if uri.strip()]
        if not self.uris:
            raise IllegalArgumentException(f"no Hive metastore is named. Set {URIS} to thrift://HOST:PORT.")
        for key in (f"hive.metastore.{each}" for each in _OTHER_WIRES):
            if settings.get(key, "").lower() == "true":
                raise Unsupported(f"{key}=true")
        self._addresses = list(map(_address, self.uris))
        is_secured = settings.get(SASL, "").lower() == "true"
        self._principal = settings.get(PRINCIPAL, "hive/_HOST") if is_secured else None
        self._seconds = patience()
        self._open: dict[int, list[Any]] = {}  # each thread's connections

    def __str__(self) -> str:
        return redacted(f"the Hive metastore at {', '.join(self.uris)}")

    def __enter__(self) -> Any:
        try:
            transport = self._transport()
        except (TTransportException, TProtocolException) as error:
            raise CatalogError(f"{self} {self._broken(error)}") from None
        self._open.setdefault(get_ident(), []).append(transport)
        return Client(TBinaryProtocolAccelerated(transport))

    def __exit__(self, kind: object, error: Any, trace: object) -> None:
        """Not a generator, which could not pass on Thrift's frozen exceptions. Callers act on a few."""
        self._open[get_ident()].pop().close()
        if isinstance(error, TTransportException | TProtocolException):
            raise CatalogError(f"{self} {self._broken(error)}") from None
        if not isinstance(error, TException) or isinstance(
            error, NoSuchObjectException | AlreadyExistsException
        ):
            return
        reason = redacted(str(error.message).strip().replace(":\n", ": ").partition("\n")[0])[:400].rstrip(
            "."
        )
        if re.search("denied|AccessControl|not permitted|privilege", reason, re.IGNORECASE):
            raise CatalogError(f"{self} denied access: {reason}. Ask its administrator for access.") from None
        if "types incompatible" in reason:
            reason += f". Drop the table first, or have {_STRICT_TYPES} switched off in the metastore"
        if "is not empty" not in reason:
            raise CatalogError(f"{self} failed: {reason}.") from None

    def _transport(self) -> Any:
        """To the first address that takes the connection. They share the time."""
        for address in self._addresses:
            socket = TSocket(*address)
            socket.setTimeout(1000 * self._seconds / len(self._addresses))
            try:
                socket.open()
            except TTransportException as error:
                failure = error
                continue
            socket.setTimeout(1000 * self._seconds)
            try:
                return self._logged_in(socket) if self._principal else TBufferedTransport(socket)
            except BaseException:
                socket.close()
                raise
        reason = getattr(failure.inner, "strerror", None) or f"no answer in {self._seconds:g} s"
        raise CatalogError(f"{self} cannot be reached: {reason}. Check the address, and that it is running.")

    def _logged_in(self, socket: TSocket) -> Any:
        if not (find_spec("kerberos") and find_spec("puresasl")):
            raise NotAvailable(f'{self} asks for Kerberos. Install its client: pip install ".[kerberos]".')
        from kerberos import KrbError

        service, _, host = str(self._principal).partition("@")[0].partition("/")
        transport = TSaslClientTransport(socket, socket.host if host in ("", "_HOST") else host, service)
        try:
            transport.open()
        except KrbError as error:
            reason = error.args[-1][0] if isinstance(error.args[-1], tuple) else error.args[0]
            fix = f"Check {PRINCIPAL}" if "not found in Kerberos" in reason else "Run kinit, then try again"
            raise CatalogError(f"Kerberos cannot log in to {self}: {reason}. {fix}.") from None
        return transport

    def _broken(self, error: Any) -> str:
        if isinstance(error, TTransportException) and error.type == TTransportException.TIMED_OUT:
            return f"gave no answer in {self._seconds:g} s. Check it and {SASL}, or raise {TIMEOUT}."
        if "SASL negotiation" in str(error):
            return f"refused the Kerberos login: {error}. Check {PRINCIPAL}, and run kinit."
        return f"broke off the talk. Check the port, and that {SASL} is as the metastore has it."


def _address(uri: str) -> tuple[str, int]:
    try:
        if (parts := urlsplit(uri)).scheme == "thrift" and parts.hostname and parts.port:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise IllegalArgumentException(
        f"{shown(redacted(uri))} is no address of a metastore. Write it as thrift://HOST:PORT."
    )
