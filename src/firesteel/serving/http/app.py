"""The routes."""

import asyncio
from collections.abc import Callable
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from firesteel.core.errors import FiresteelError
from firesteel.core.threads import thread_count
from firesteel.serving.http import bodies
from firesteel.serving.http.bodies import ARROW, JSON, LARGEST_BODY
from firesteel.serving.http.openapi import description
from firesteel.serving.scorer import Scorer

BODY_SECONDS = 30
_QUICK_BYTES = 2048  # For less, handing the work to a thread would take longer than doing it.
_MAY_BE_JSON = ("", JSON, "text/plain", "application/x-www-form-urlencoded")  # curl's default is the last


def application(scorer: Scorer, largest_body: int = LARGEST_BODY) -> Starlette:
    """For any ASGI server, or to mount in a larger application."""
    schema = description(scorer)
    turns = asyncio.Semaphore(thread_count())  # Each batch takes several times its size while it is scored.

    def score_json(body: bytes) -> bytes:
        return bodies.to_json(scorer.score(bodies.from_json(body)))

    def score_arrow(body: bytes) -> bytes:
        return bodies.to_arrow(scorer.score(bodies.from_arrow(body)))

    async def score(request: Request) -> Response:
        kind = _media_type(request)
        work = score_arrow if kind == ARROW else score_json
        body = await _body(request, largest_body)
        if kind == JSON and len(body) <= _QUICK_BYTES:
            return Response(work(body), media_type=kind)
        async with turns:
            return Response(await run_in_threadpool(work, body), media_type=kind)

    return Starlette(
        routes=[
            Route("/score", score, methods=["POST"]),
            Route("/health", _always({"status": "ok"})),
            Route("/openapi.json", _always(schema)),
        ],
        exception_handlers=dict.fromkeys([HTTPException, FiresteelError, Exception], _refusal),
    )


def _always(value: Any) -> Callable[[Request], Any]:
    body = bodies.to_json(value)

    async def answer(request: Request) -> Response:
        return Response(body, media_type=JSON)

    return answer


def _media_type(request: Request) -> str:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind != ARROW and kind not in _MAY_BE_JSON:
        raise HTTPException(415, f"the Content-Type is not known. Send {JSON} or {ARROW}.")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "the body is compressed. Send it without a Content-Encoding.")
    return ARROW if kind == ARROW else JSON


async def _body(request: Request, largest: int) -> bytes:
    def check(size: int) -> None:
        if size > largest:
            raise HTTPException(413, f"the body has over {largest:,} bytes. Send fewer rows at a time.")

    check(int(request.headers.get("content-length", 0)))
    parts, size = [], 0
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for part in request.stream():
                check(size := size + len(part))
                parts.append(part)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"the body did not arrive whole within {BODY_SECONDS} s.") from None
    return b"".join(parts)


async def _refusal(request: Request, error: Exception) -> Response:
    headers, said = None, dict[str, Any]()
    if isinstance(error, HTTPException):
        status, said["error"], headers = error.status_code, error.detail, error.headers
    elif isinstance(error, FiresteelError):
        status, said["error"] = 422, str(error)
        said |= {"row": error.row} if hasattr(error, "row") else {}
    else:  # The server logs the traceback, which is not for callers.
        status, said["error"] = 500, "the model failed. The server's log has the cause."
    return Response(bodies.to_json(said), status, headers, JSON)
