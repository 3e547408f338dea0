"""A scorer behind HTTP."""

import gc
import socket
from contextlib import suppress

from firesteel.core.errors import FiresteelError, IllegalArgumentException
from firesteel.core.progress import announce
from firesteel.serving.categories import example_row
from firesteel.serving.scorer import Scorer

try:
    import uvicorn

    from firesteel.serving.http.app import application
except ModuleNotFoundError as error:
    raise FiresteelError(f'serving needs {error.name}. Install it with pip install ".[serve]".') from None

__all__ = ["application", "serve"]

MOST_CONNECTIONS = 512


def serve(scorer: Scorer, host: str, port: int, largest_body: int) -> None:
    """Until the process is told to stop. Port 0 takes any free one."""
    _load_kernels(scorer)
    gc.freeze()  # A search of the modules for garbage would hold up a request for 0.1 s.
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=MOST_CONNECTIONS)
    except OSError as error:
        raise IllegalArgumentException(
            f"cannot listen on {host}, port {port}: {error.strerror}. Pass another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = f"[{host}]" if ":" in host else host
    announce(f"Scoring at http://{name}:{listener.getsockname()[1]}/score")
    settings = uvicorn.Config(
        application(scorer, largest_body),
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        limit_concurrency=MOST_CONNECTIONS,
    )
    uvicorn.Server(settings).run([listener])


def _load_kernels(scorer: Scorer) -> None:
    """So that the first callers do not wait. A model may refuse a made-up row, which does no harm."""
    with suppress(FiresteelError):
        row = example_row(scorer)
        for rows in (row, row, [row, row]):
            scorer.score(rows)
