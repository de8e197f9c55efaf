"""The listening socket, and the server that runs on it until it is told to stop."""

import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

_SECONDS_TO_FINISH = 5


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_of(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_level="warning",
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)


def serve(app: ASGIApp, listener: socket.socket, announce: Callable[[str], None]) -> None:
    server = server_of(app)
    # uvicorn raises the signal again once it has stopped, which would make a clean stop an error.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    announce(url_of(listener))
    server.run([listener])
