"""What both dialects share: cues in, an HTTP error or a stream of events out."""

import re
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

Json = dict[str, Any]
Events = Iterator[Json]

QUESTION = "Which database?"
OPTIONS = [
    {"label": "Postgres", "description": "A server"},
    {"label": "SQLite", "description": "A file"},
]


class Cue(NamedTuple):
    name: str = ""
    argument: str = ""

    @classmethod
    def find(cls, prompt: str) -> "Cue":
        found = re.findall(r"cue:([a-z-]+) ?(.*)", prompt)
        return cls(found[-1][0], found[-1][1].strip()) if found else cls()

    @property
    def text(self) -> str:
        if self.name != "say":
            return "Finished."
        return self.argument.replace("\\n", "\n").replace("_", " ")


class Failure(NamedTuple):
    status: int
    body: Json
    headers: dict[str, str]


def fresh_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:16]}"
