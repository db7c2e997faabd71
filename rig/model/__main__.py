"""Usage: python -m rig.model PORT_FILE [PORT]. Serves on loopback, and writes the port there.

Each request is kept in the folder `requests` beside that file, if there is one. Each answer has
the headers in `headers.json` there.
"""

import contextlib
import importlib
import json
import socket
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from rig.model.wire import Failure, Json

PORT_FILE = Path(sys.argv[1])
# By a part of the request's path.
DIALECTS = {
    "/messages": "messages",
    "/responses": "responses",
    "/chat/": "chat",
    "/models/": "gemini",
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            self._send(200, {"input_tokens": 120}, {})
            return
        if (kept := PORT_FILE.with_name("requests")).is_dir():
            (part := kept / f"{time.time_ns()}.part").write_text(json.dumps(request))
            part.rename(part.with_suffix(".json"))
        dialect = next(name for part, name in DIALECTS.items() if part in self.path)
        reply = importlib.import_module(f"rig.model.{dialect}").answer(request)
        if isinstance(reply, Failure):
            self._send(*reply)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        if (more := PORT_FILE.with_name("headers.json")).exists():
            for header in json.loads(more.read_text()).items():
                self.send_header(*header)
        self.end_headers()
        with contextlib.suppress(ConnectionError):  # The turn was interrupted.
            for event in reply:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _send(self, status: int, body: Json, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"content-type": "application/json"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


# The server would look its own name up, which can take a Mac many seconds.
socket.getfqdn = lambda name="": name
server = ThreadingHTTPServer(("127.0.0.1", int("".join(sys.argv[2:]) or 0)), Handler)
PORT_FILE.write_text(f"{server.server_port}\n")
server.serve_forever()
