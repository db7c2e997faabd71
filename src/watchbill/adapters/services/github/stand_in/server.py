"""The stand-in's HTTP side."""

import contextlib
import json
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Any, Self

from watchbill.adapters.services import loopback
from watchbill.adapters.services.github.stand_in import selection
from watchbill.adapters.services.github.stand_in.graph import Graph
from watchbill.adapters.services.github.stand_in.merges import Merges
from watchbill.adapters.services.github.stand_in.records import Denied
from watchbill.adapters.services.github.stand_in.selection import Json
from watchbill.adapters.services.github.stand_in.world import World


@dataclass
class Call:
    method: str
    path: str
    authorization: str
    body: Json

    @property
    def name(self) -> str:
        """That of the client's method for a write, and otherwise "read"."""
        if self.body.get("query", "").startswith("mutation"):
            return re.sub(r"\B(?=[A-Z])", "_", self.body["operationName"]).lower()
        return "merge" if self.method == "PUT" else "read"


@dataclass
class Response:
    status: int
    body: Any  # Bytes are sent as they are, and the rest as JSON.
    headers: dict[str, str] = field(default_factory=dict)


class StandIn(World):
    def __init__(self, user: str = "you") -> None:
        super().__init__(user)
        self.token = f"made-up-{secrets.token_hex(12)}"
        self.scopes: str | None = "repo, read:org"  # None for a fine-grained token.
        self.enterprise = False
        self.page_size = 100
        self.requests = self.points = 0
        self.graph, self.merges = Graph(self), Merges(self)
        self._server = _Server(self)
        self._origin = f"http://127.0.0.1:{self._server.server_port}"

    @property
    def url(self) -> str:
        return self._origin + ("/api/v3" if self.enterprise else "")

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def answer(self, call: Call) -> Response | None:
        """None closes the connection without a word."""
        with self.lock:
            if call.path.startswith("/signed-logs/"):
                return self._log(call)
            if call.authorization != f"Bearer {self.token}":
                return Response(401, {"message": "Bad credentials"})
            for repo in self.repos.values():
                self.follow(repo)
            if call.path == ("/api/graphql" if self.enterprise else "/graphql"):
                return Response(200, self._graphql(call.body["query"], call.body["variables"]))
            with contextlib.suppress(Denied):
                path = call.path.removeprefix("/api/v3") if self.enterprise else call.path
                return self._rest(call, path.strip("/").split("/"))
            return Response(404, {"message": "Not Found"})

    def _graphql(self, document: str, variables: Json) -> Json:
        if self.enterprise and "stackEntry" in document:
            message = "Field 'stackEntry' doesn't exist on type 'PullRequest'"
            return {"errors": [{"message": message, "extensions": {"code": "undefinedField"}}]}
        fields = selection.parse(document)
        if document.startswith("mutation"):
            root = self.graph.mutations()
        else:
            cost = selection.cost(fields, variables)
            self.points += cost
            root = self.graph.queries() | {"rateLimit": {"cost": cost}}
        run = selection.Run(variables, self.page_size)
        data = run.select(root, fields)
        return {"data": data, "errors": run.errors} if run.errors else {"data": data}

    def _rest(self, call: Call, steps: list[str]) -> Response:
        match call.method, steps:
            case "GET", ["user"]:
                scopes = {} if self.scopes is None else {"X-OAuth-Scopes": self.scopes}
                return Response(200, {"login": self.user}, scopes)
            case "GET", ["user", "orgs"]:
                return Response(200, [{"login": team.partition("/")[0]} for team in self.teams])
            case "GET", ["repos", owner, name, "collaborators", login, "permission"]:
                writers = map(str.lower, self.find_repo(f"{owner}/{name}").writers)
                role = "write" if login.lower() in writers else "read"
                return Response(200, {"permission": role, "role_name": role, "user": None})
            case "GET", ["repos", owner, name, "compare", span]:
                merged, ends = self.find_repo(f"{owner}/{name}").merged, span.partition("?")[0]
                at = [
                    n for it in ends.split("...") for n, c in enumerate(merged) if c.startswith(it)
                ]
                if len(at) == 2:
                    return Response(200, {"behind_by": max(0, at[0] - at[1])})
            case "GET", ["repos", _, _, "actions", "jobs", job, "logs"] if int(job) in self.jobs:
                return Response(302, b"", {"Location": f"{self._origin}/signed-logs/{job}"})
            case "PUT", ["repos", owner, name, "pulls", number, "merge"]:
                pull = self.pull(f"{owner}/{name}", int(number))
                return Response(*self.merges.at_once(pull, call.body))
            case "PUT", ["repos", owner, name, "pulls", number, "merge-async"]:
                pull = self.pull(f"{owner}/{name}", int(number))
                if not self.enterprise:
                    return Response(*self.merges.start(pull, call.body))
            case "GET", ["repos", _, _, "pulls", _, "merge-async", ticket]:
                if ticket in self.merges.results:
                    return Response(200, self.merges.results[ticket])
        raise Denied("Not Found")

    def _log(self, call: Call) -> Response:
        run = self.jobs[int(call.path.rpartition("/")[2])]
        if call.authorization or not run.log:
            return Response(400 if call.authorization else 404, b"")
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.0000000Z", time.gmtime(run.at))
        return Response(200, "".join(f"{stamp} {line}\n" for line in run.log.splitlines()).encode())


class _Server(loopback.Server):
    request_queue_size = 64

    def __init__(self, hub: StandIn) -> None:
        super().__init__(_Handler)
        self.hub = hub


class _Handler(loopback.Handler):
    server: _Server

    def _serve(self) -> None:
        hub, length = self.server.hub, int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        response = None
        if len(content) == length:
            with hub.lock:
                hub.requests += 1
            authorization = self.headers.get("Authorization", "")
            call = Call(self.command, self.path, authorization, json.loads(content or "{}"))
            response = hub.answer(call)
        if response is None:
            self.close_connection = True
            return
        self.reply(response.status, response.headers, response.body)

    do_GET = do_POST = do_PUT = _serve  # noqa: N815
