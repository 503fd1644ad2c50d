"""Running the application under uvicorn, in one process or several."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from codecite.api import logs
from codecite.api.metrics import SHARED_FOLDER
from codecite.api.settings import ServeSettings
from codecite.errors import CodeciteError, Unavailable


def run(
    host: str, port: int, workers: int, settings: ServeSettings, announce: Callable[[str], None]
) -> None:
    """Serve until a signal comes. `announce` gets the URL once connections are taken."""
    options: dict[str, Any] = {
        "workers": workers,
        "ws": "none",
        "lifespan": "on",
        "log_config": logs.config(),
        "access_log": False,
        "server_header": False,
        "timeout_keep_alive": 75,  # Longer than the minute for which proxies reuse a connection.
        "timeout_graceful_shutdown": settings.shutdown_seconds,
        "timeout_worker_healthcheck": 60,
    }
    with _listen(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if workers == 1:
            from codecite.api.app import create_app

            server = uvicorn.Server(uvicorn.Config(create_app(), **options))
            # uvicorn raises the signal again once it has stopped, which would not exit with 0.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: setattr(server, "should_exit", True))
            announce(url)
            server.run([listener])
            return
        config = uvicorn.Config(f"{__name__}:worker_app", factory=True, **options)
        with TemporaryDirectory() as folder:
            os.environ[SHARED_FOLDER] = folder
            supervisor = Multiprocess(config, [listener])
            announce(url)
            supervisor.run()
        if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
            raise Unavailable("A worker could not start. The log above says why")


def worker_app() -> ASGIApp:
    from codecite.api.app import create_app

    try:
        return create_app()
    except (CodeciteError, OSError) as error:
        logging.getLogger(__name__).error("%s", error)
        sys.exit(STARTUP_FAILURE)  # With any other status, uvicorn would start it again for ever.


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise Unavailable(f"Cannot listen on {host}:{port}: {error}") from None
    # Without this, asyncio leaves Nagle's delay on: 40 ms for each response.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
