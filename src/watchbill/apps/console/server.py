"""`watchbill console`: the routes, and serving them until Ctrl-C."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from watchbill.adapters.host import daemon
from watchbill.apps.console import rendering
from watchbill.apps.console.acting import Hands
from watchbill.apps.console.backing import Backing
from watchbill.apps.console.gate import HOST, Gate, Keys
from watchbill.apps.console.pages import PAGES, Page, Visit
from watchbill.core import wire
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused, explained
from watchbill.features.impact import daily
from watchbill.features.impact.collecting import ledger
from watchbill.features.inbox import view

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def run(ctx: Context, port: int, *, opens: bool, browser_env: dict[str, str] | None = None) -> None:
    ctx.require_user("open the console")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise Refused(
            f"The port {port} cannot be used: {os.strerror(error.errno or 0)}.",
            remedy="Another console may be running. Stop that, or give --port.",
        ) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each page waits 40 ms.
        daemon.start(ctx)
        ledger.refresh(ctx, shows_progress=True)
        keys, backing = Keys(listener.getsockname()[1]), Backing(ctx)
        rendering.warm_up()
        backing.start()
        if daily.is_due(ctx, is_wanted=True):
            backing.collect()
        print(keys.address(), flush=True)
        print("That address signs a browser in. Ctrl-C stops the console.", file=sys.stderr)
        if opens:
            _open(keys.address_for_once(), browser_env or ctx.env)
        _serve(application(backing, keys), backing, listener)


def _serve(app: ASGIApp, backing: Backing, listener: socket.socket) -> None:
    class Server(uvicorn.Server):
        def handle_exit(self, *arguments: Any) -> None:
            backing.is_over.set()  # Or it would wait for the streams of changes to end.
            super().handle_exit(*arguments)

    quiet: dict[str, Any] = {"log_config": None, "log_level": "critical", "access_log": False}
    config = uvicorn.Config(
        app, ws="none", lifespan="off", proxy_headers=False, server_header=False, **quiet
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        Server(config).run([listener])


def _open(address: str, env: dict[str, str]) -> None:
    """Apart from this terminal, so that no text browser takes it and Ctrl-C spares the browser."""
    quiet = subprocess.DEVNULL
    subprocess.Popen(
        [sys.executable, "-P", "-m", "webbrowser", "-t", address],
        env={name: value for name, value in env.items() if name != "TERM"},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )


def _refusal(request: Request, status: int, error: Refused) -> Response:
    if request.method not in ("GET", "HEAD"):
        return JSONResponse({"message": str(error)}, status)
    return HTMLResponse(rendering.render("outside", error=error), status)


def application(backing: Backing, keys: Keys) -> ASGIApp:
    files = {it.name: it.read_bytes() for it in Path(__file__).with_name("static").iterdir()}
    hands = Hands(backing)

    def showing(build: Callable[[Visit], Page | Response]) -> Callable[[Request], Response]:
        def respond(request: Request) -> Response:
            try:
                with backing.context() as ctx:
                    return _page(Visit(ctx, request, view.gather(ctx), backing), build, keys)
            except Exception as error:
                return _refusal(request, 500, explained(error))

        return respond

    def doing(shape: type[Any], do: Callable[[Any], object]) -> Callable[[Request], Any]:
        async def respond(request: Request) -> Response:
            try:
                order = msgspec.json.decode(await request.body(), type=shape)
            except (ValueError, RecursionError):
                malformed = Misuse("The request is malformed.", remedy="Reload the page.")
                return _refusal(request, 400, malformed)
            try:
                return JSONResponse(msgspec.to_builtins(await run_in_threadpool(do, order)))
            except Exception as error:
                return _refusal(
                    request, 409 if isinstance(error, Refused) else 500, explained(error)
                )

        return respond

    async def static(request: Request) -> Response:
        if (name := request.path_params["name"]) not in files:
            raise HTTPException(404)
        return Response(files[name], media_type=_TYPES[Path(name).suffix])

    async def changes(request: Request) -> Response:
        return StreamingResponse(_changes(backing), media_type="text/event-stream")

    def unknown(request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 500
        missing = Refused("There is no such page.", remedy="Check the address.")
        return _refusal(request, status, missing)

    routes = [
        *(Route(path, showing(build)) for path, build in PAGES.items()),
        *(Route(path, doing(*it), methods=["POST"]) for path, it in hands.routes().items()),
        Route("/static/{name}", static),
        Route("/changes", changes),
    ]
    return Gate(
        Starlette(routes=routes, exception_handlers={HTTPException: unknown}), keys, _refusal
    )


def _page(visit: Visit, build: Callable[[Visit], Page | Response], keys: Keys) -> Response:
    status, version = 200, visit.backing.version
    try:
        page = build(visit)
    except Refused as error:
        page = Page("problem", "Not shown", {"error": error})
        status = 400 if isinstance(error, Misuse) else 404
    if isinstance(page, Response):
        return page
    frame = {"title": page.title, "csrf": keys.csrf, "version": version, "visit": visit}
    warnings = visit.backing.warnings(visit.ctx)
    return HTMLResponse(
        rendering.render(page.template, warnings=warnings, **frame, **page.values), status
    )


async def _changes(backing: Backing) -> AsyncIterator[str]:
    """Also every few seconds regardless, since ages grow and hidden entries come back."""
    told, at = -1, 0.0
    yield "retry: 1000\n\n"
    while not backing.is_over.is_set():
        if backing.version != told or time.monotonic() - at > wire.HEARTBEAT_SECONDS:
            is_news, told, at = backing.version != told, backing.version, time.monotonic()
            yield f"data: {told if is_news else 'beat'}\n\n"
        await asyncio.sleep(0.05)
