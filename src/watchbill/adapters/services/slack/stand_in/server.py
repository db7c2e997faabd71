"""The stand-in's HTTP side: tokens, scopes and buttons."""

import secrets
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl

from watchbill.adapters.services import loopback
from watchbill.adapters.services.slack import manifest
from watchbill.adapters.services.slack.stand_in.methods import Denied, Methods
from watchbill.adapters.services.slack.stand_in.sockets import Sockets
from watchbill.adapters.services.slack.stand_in.world import TEAM, Json, Message, World

_NEEDS = {
    "users.info": "users:read",
    "users.list": "users:read",
    "usergroups.list": "usergroups:read",
    "users.conversations": "channels:read",
    "conversations.history": "channels:history",
    "conversations.replies": "channels:history",
    "conversations.open": "im:write",
    "search.messages": "search:read",
    "chat.postMessage": "chat:write",
}


@dataclass
class Call:
    method: str
    token: str
    form: Json

    @property
    def is_write(self) -> bool:
        return self.method.startswith("chat.")


@dataclass
class Response:
    body: Json | bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class StandIn(World):
    def __init__(self, user: str = "you", real_name: str = "Robin Vale") -> None:
        super().__init__(user, real_name)
        self.user_token, self.bot_token, self.app_token = (
            f"{kind}-1-made-up-{secrets.token_hex(12)}" for kind in ("xoxp", "xoxb", "xapp")
        )
        self.user_scopes, self.bot_scopes = {*manifest.USER_SCOPES}, {*manifest.BOT_SCOPES}
        self.writes: list[Call] = []  # Those that took effect.
        self.methods, self.sockets = Methods(self), Sockets()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}/api"

    @property
    def settings(self) -> str:
        """The section that has watchbill follow it closely."""
        return f'[slack]\nurl = "{self.url}"\npoll_seconds = 0.3\nreads_per_minute = 100000\n'

    @property
    def env(self) -> dict[str, str]:
        """For `connect slack --yes`."""
        tokens = {"USER": self.user_token, "APP": self.app_token, "BOT": self.bot_token}
        return {f"SLACK_{kind}_TOKEN": token for kind, token in tokens.items()}

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()
        self.sockets.close()

    def buttons(self, message: Message) -> dict[str, Json]:
        rows = (it for it in message.more.get("blocks", ()) if it["type"] == "actions")
        return {each["text"]["text"]: each for row in rows for each in row["elements"]}

    def tap(self, label: str = "Approve", message: Message | None = None, by: str = "") -> str:
        """By default on the bot's latest message with that button. Returns the envelope's id."""
        offering = (it for it in self.messages(self.dm(self.bot.id)) if label in self.buttons(it))
        message = message or [*offering][-1]
        payload = {
            "type": "block_actions",
            "user": {"id": self.person(by or self.user).id, "team_id": TEAM},
            "container": {"channel_id": message.channel, "message_ts": message.ts},
            "actions": [self.buttons(message)[label]],
        }
        return self.push("interactive", payload)

    def push(self, kind: str, payload: Json) -> str:
        name = secrets.token_hex(8)
        self.deliver({"envelope_id": name, "type": kind, "payload": payload, "retry_attempt": 0})
        return name

    def deliver(self, envelope: Json) -> None:
        self.sockets.send(envelope)

    def answer(self, call: Call) -> Response | None:
        """None closes the connection without a word."""
        with self.lock:
            scopes = self.bot_scopes if call.token == self.bot_token else self.user_scopes
            headers = {"X-OAuth-Scopes": ",".join(sorted(scopes))}
            try:
                return Response({"ok": True, **self._result(call, scopes)}, headers=headers)
            except Denied as denied:
                needed = _NEEDS.get(call.method) if str(denied) == "missing_scope" else None
                return Response({"ok": False, "error": str(denied), "needed": needed})

    def _result(self, call: Call, scopes: set[str]) -> Json:
        if call.token not in (self.user_token, self.bot_token, self.app_token):
            raise Denied("invalid_auth")
        if (call.token == self.app_token) != (call.method == "apps.connections.open"):
            raise Denied("not_allowed_token_type")
        if call.token == self.app_token:
            return {"url": self.sockets.address()}
        if call.method in _NEEDS and _NEEDS[call.method] not in scopes:
            raise Denied("missing_scope")
        if not (method := getattr(self.methods, call.method.replace(".", "_").lower(), None)):
            raise Denied("unknown_method")
        result: Json = method(self.bot if call.token == self.bot_token else self.me, call.form)
        self.writes += [call] * call.is_write
        return result


class _Server(loopback.Server):
    def __init__(self, slack: StandIn) -> None:
        super().__init__(_Handler)
        self.slack = slack


class _Handler(loopback.Handler):
    server: _Server

    def do_POST(self) -> None:  # noqa: N802 - the name that http.server calls
        content = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        call = Call(self.path.removeprefix("/api/"), token, dict(parse_qsl(content.decode())))
        if len(content) != length or (response := self.server.slack.answer(call)) is None:
            self.close_connection = True
            return
        self.reply(response.status, response.headers, response.body)
