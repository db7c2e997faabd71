"""The fake site's HTTP side."""

import json
from collections.abc import Callable
from urllib.parse import parse_qs, urlsplit

from rig.atlassian.records import Call, Response
from watchbill.adapters.services import loopback


class Server(loopback.Server):
    request_queue_size = 64

    def __init__(self, answer: Callable[[Call], Response | None]) -> None:
        super().__init__(_Handler)
        self.answer = answer


class _Handler(loopback.Handler):
    server: Server

    def do_GET(self) -> None:  # noqa: N802
        length, target = int(self.headers.get("Content-Length", 0)), urlsplit(self.path)
        content, response = self.rfile.read(length), None
        if len(content) == length:
            query = {name: ",".join(values) for name, values in parse_qs(target.query).items()}
            login = self.headers.get("Authorization", "")
            call = Call(self.command, target.path, query, json.loads(content or "{}"), login)
            response = self.server.answer(call)
        self.close_connection = response is None
        if response:
            self.reply(response.status, response.headers, response.body)

    do_POST = do_GET  # noqa: N815
