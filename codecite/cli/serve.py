"""`codecite serve`."""

import json
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from codecite.cli.options import AsJson, Llm
from codecite.cli.terminal import print_json, say
from codecite.errors import BadInput, Unavailable
from codecite.settings import Settings

app = Typer()
_ROOT_HELP = "A folder below which HTTP callers may index paths. May repeat."


@app.command()
def serve(
    host: Annotated[str, Option(help="Any but a loopback address needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    workers: Annotated[int, Option(min=1, help="Processes that answer.")] = 1,
    roots: Annotated[
        list[Path] | None, Option("--root", exists=True, file_okay=False, help=_ROOT_HELP)
    ] = None,
    llm: Llm = None,
    as_json: AsJson = False,
) -> None:
    """Serve the web page, the HTTP API, MCP and Slack's events."""
    import uvicorn
    from uvicorn.supervisors import Multiprocess

    from codecite.api import logs
    from codecite.api.access import is_loopback
    from codecite.api.settings import ServeSettings

    # Workers read the settings themselves, so flags reach them as variables.
    if llm:
        os.environ["CODECITE_LLM"] = llm
    if roots:
        os.environ["CODECITE_ROOTS"] = json.dumps([str(root) for root in roots])
    Settings.load()
    settings = ServeSettings.load()
    if not (settings.all_tokens or is_loopback(host)):
        raise BadInput(f"Others could reach {host!r}, so it needs a token. Set CODECITE_API_TOKEN")

    with _listen(host, port) as listener, tempfile.TemporaryDirectory() as shared:
        from codecite.api.app import create_app

        application = create_app()  # Bad settings fail here, once, and not in every worker.
        config = uvicorn.Config(
            application if workers == 1 else "codecite.api.app:create_app",
            factory=workers > 1,
            workers=workers,
            ws="none",
            lifespan="on",
            log_config=logs.config(),
            access_log=False,
            server_header=False,
            timeout_keep_alive=75,  # Longer than the minute for which proxies reuse a connection.
            timeout_graceful_shutdown=settings.shutdown_seconds,
            timeout_worker_healthcheck=60,
        )
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        if as_json:
            print_json({"url": url})
            sys.stdout.flush()
        else:
            say(f"codecite is at {url} (API docs: {url}/docs). Ctrl+C stops it.")
        if workers == 1:
            # uvicorn raises the signal again once it has stopped, which would not exit with 0.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: sys.exit())
            uvicorn.Server(config).run([listener])
        else:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = shared
            Multiprocess(config, [listener]).run()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise Unavailable(f"Cannot listen on {host}:{port}: {error}") from None
    # Without this, asyncio leaves Nagle's delay on: 40 ms for each response.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
