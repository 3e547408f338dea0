"""What a file system's faults mean to a user, and a limit on how long it may stay silent."""

import os
import queue
import re
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from firesteel.core.errors import StorageError

T = TypeVar("T")

_FIXES = {
    r"GSS|Kerberos|KERBEROS|NoSASLMechanism|SIMPLE authentication|[Tt]oken .*(expired|in cache)": (
        "Your Kerberos ticket is missing or has expired. Run kinit, or give Spark --principal and --keytab."
    ),
    r"INVALID_ACCESS_KEY|SIGNATURE_DOES_NOT_MATCH|ACCESS_DENIED|HTTP status 403": (
        "Check the keys, and what they may do in this bucket."
    ),
    r"Permission denied|AccessControlException": "Choose another path, or ask for access to this one.",
    r"Connection ?[Rr]efused|NETWORK_CONNECTION|UnknownHost|lookup address|No NameNode|StandbyException": (
        "Check the address, and that the server is running."
    ),
}


class Fault(StorageError):
    """A file system did not do as it was asked."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


def is_denial(error: OSError) -> bool:
    return bool(
        re.search(r"ACCESS_DENIED|AccessDenied|PERMISSION_DENIED|Permission denied|403 Forbidden", str(error))
    )


def explained(error: BaseException) -> str:
    """The cause in one line and, where it is known, the fix."""
    from firesteel.core.secrets import redacted
    from firesteel.store.settings import session

    if isinstance(error, Fault):
        return error.reason
    cause = redacted(error, session).strip().partition("\n")[0]
    fix = next((fix for sign, fix in _FIXES.items() if re.search(sign, cause)), "")
    return f"{cause[:400].rstrip('. ')}. {fix}".rstrip()


class _Callers:
    """Threads that wait for a server in our place. They are kept, since py4j gives each a connection."""

    def __init__(self) -> None:
        self.idle: list[queue.SimpleQueue[Any]] = []

    def ask(self, request: Callable[[], T], seconds: float) -> T:
        from firesteel.store.settings import TIMEOUT

        try:
            requests = self.idle.pop()
        except IndexError:
            requests = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=[requests], daemon=True).start()
        answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        requests.put((request, answers))
        try:
            answer, error = answers.get(timeout=seconds)
        except queue.Empty:
            raise TimeoutError(
                f"no answer came in {seconds:g} s. Check that the server is running, or raise {TIMEOUT}"
            ) from None
        if error is not None:
            raise error
        return answer

    def _serve(self, requests: "queue.SimpleQueue[Any]") -> None:
        while True:
            self._answer(requests, *requests.get())

    def _answer(self, requests: Any, request: Callable[[], Any], answers: Any) -> None:
        try:
            outcome: tuple[Any, BaseException | None] = request(), None
        except BaseException as error:
            outcome = None, error
        self.idle.append(requests)
        answers.put(outcome)


_callers = _Callers()
os.register_at_fork(after_in_child=_callers.idle.clear)
within = _callers.ask
