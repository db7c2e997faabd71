"""Talking to a sandbox's daemon from this process, without the cost of starting Python."""

import json
import threading
import time
from collections.abc import Callable
from typing import Any

from rig.sandbox import Sandbox
from watchbill import client
from watchbill.core import wire


def ask(box: Sandbox, *arguments: str) -> Any:
    reply = client.ask_daemon(([*arguments, "--json"], str(box.root), box.env, 0, b""))
    if reply is None or reply[0]:
        raise AssertionError(f"The daemon did not serve {arguments}: {reply}")
    return json.loads(reply[1])


class Watch(threading.Thread):
    """Calls back with the time of each change that the daemon announces, as a view would get it."""

    def __init__(self, box: Sandbox, on_change: Callable[[float], None]) -> None:
        super().__init__(daemon=True)
        greeted = wire.connect(str(box.state))
        assert greeted, "No daemon is running."
        self._connection, self._on_change = greeted[0], on_change
        self._connection.settimeout(None)
        self._connection.sendall(wire.WATCH)
        self.start()

    def run(self) -> None:
        while self._connection.recv(65536):
            self._on_change(time.monotonic())

    def stop(self) -> None:
        self._connection.shutdown(2)
        self.join()
        self._connection.close()
