"""The control socket of Codex's shared server."""

import json
import os
from pathlib import Path

TIMEOUT_SECONDS = 5


def reload_settings(folder: Path) -> None:
    """Make the threads that are open in the server, if one runs, read their hooks again."""
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import unix_connect

    path = os.path.realpath(folder / "app-server-control/app-server-control.sock")
    calls = {
        "initialize": {"clientInfo": {"name": "watchbill", "version": "1"}},
        "config/batchWrite": {"edits": [], "reloadUserConfig": True},
    }
    try:
        with unix_connect(path, open_timeout=TIMEOUT_SECONDS, compression=None) as server:
            for method, parameters in calls.items():
                server.send(json.dumps({"id": method, "method": method, "params": parameters}))
                while json.loads(server.recv(TIMEOUT_SECONDS)).get("id") != method:
                    pass
    except (OSError, ValueError, WebSocketException):
        return  # Those sessions are watched all the same, and new ones read the hooks.
