"""Codex's shared server, over its control socket."""

import contextlib
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from watchbill.adapters.host import processes
from watchbill.core.errors import Held, Unsure

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

TIMEOUT_SECONDS = 5


class Connection:
    def __init__(self, socket: "ClientConnection") -> None:
        self.requests: list[Any] = []  # What the server has asked of its clients.
        self._socket, self._ids = socket, itertools.count()

    def call(self, method: str, **parameters: object) -> Any:
        """The result, or None if the server refuses."""
        call_id = f"watchbill-{next(self._ids)}"
        self._socket.send(json.dumps({"id": call_id, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(TIMEOUT_SECONDS))).get("id") != call_id:
            if "id" in message and "method" in message:
                self.requests.append(message)
        return message.get("result")

    def reply(self, request: Any, result: object) -> None:
        self._socket.send(json.dumps({"id": request["id"], "result": result}))


@contextlib.contextmanager
def connect(folder: str | Path) -> Iterator[Connection]:
    from websockets.exceptions import WebSocketException  # Slow to import, and seldom needed.
    from websockets.sync.client import unix_connect

    path = os.path.realpath(f"{folder}/app-server-control/app-server-control.sock")
    ready = False
    try:
        with unix_connect(
            path, open_timeout=TIMEOUT_SECONDS, compression=None, max_size=None
        ) as socket:
            server = Connection(socket)
            client = {"name": "watchbill", "version": "1"}
            server.call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
            ready = True
            yield server
    except (OSError, ValueError, WebSocketException) as error:
        if not ready:
            raise Held("Codex's server does not answer") from error
        raise Unsure(f"Codex's server broke off: {error}.", remedy="Look at the pane.") from error


def reload_settings(folder: Path) -> None:
    """Make the threads that are open in the server, if one runs, read their hooks again."""
    # If not, those sessions are watched all the same, and new ones read the hooks.
    with contextlib.suppress(Held, Unsure), connect(folder) as server:
        server.call("config/batchWrite", edits=[], reloadUserConfig=True)


def process_ids(folder: str) -> list[int]:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        pid = int(json.loads(Path(folder, "app-server-daemon/daemon.pid").read_bytes())["pid"])
        return [pid] if "app-server" in processes.arguments(pid) else []
    return []
