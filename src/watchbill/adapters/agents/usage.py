"""What an agent's transcripts say of the tokens it has used, in terms that fit every agent."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import filterfalse
from typing import TYPE_CHECKING, Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

if TYPE_CHECKING:
    from watchbill.adapters.agents.happenings import Happening

T = TypeVar("T")
Count = Annotated[int, Meta(ge=0, lt=1 << 40)]  # A row with more is damaged.
LEAD_CHARACTERS = 200
END_OF_TIME = 1e11  # So is one with a later time, which no calendar could show.


class Response(Struct, gc=False):
    """One answer of a model. The four counts do not overlap."""

    id: str  # The same wherever the response is repeated or copied.
    conversation: str  # For a subagent, the one that started it.
    at: float
    model: str
    input: int
    output: int
    cache_write: int
    cache_read: int
    subagent: bool = False
    hour_write: int = 0  # The part of `cache_write` that is kept for an hour.
    searches: int = 0
    fast: bool = False
    began: float | None = (
        None  # When its subagent did, which ties it to the turn that started that.
    )


class OwnTotal(Struct):
    """The agent's running total, which covers calls that it writes in no transcript."""

    conversation: str
    began: float  # When the count began. A fork carries on its parent's, and so shares this.
    at: float
    input: int
    output: int
    cache_write: int
    cache_read: int
    usd: float


class Window(Struct):
    """One of a plan's limits, as it stood at a moment."""

    name: str
    at: float
    used_percent: float
    resets_at: float


@dataclass
class Found:
    responses: dict[str, Response] = field(default_factory=dict)
    totals: dict[str, OwnTotal] = field(default_factory=dict)  # By conversation.
    windows: dict[str, Window] = field(default_factory=dict)

    def add(self, response: Response) -> None:
        """A response may be written again as it streams. Its output only grows."""
        if not 0 < response.at < END_OF_TIME:
            return
        known = self.responses.setdefault(response.id, response)
        if response.output > known.output:
            response.at = known.at
            self.responses[response.id] = response


class Origin(StrEnum):
    TYPED = "typed"  # Or sent as if typed, as watchbill's own prompts are.
    NOTIFICATION = "notification"  # Of background work that has ended.
    PEER = "peer"
    SCHEDULED = "scheduled"
    OTHER = "other"


class Beat(Struct, gc=False):
    """A sign of life in a transcript."""

    id: str  # The same wherever it is copied.
    conversation: str
    at: float
    folder: str
    origin: Origin | None = None  # Only if it is a prompt that begins a turn of the main thread.
    text: str = ""  # The start of that prompt.
    typed: str = ""  # All of it but what is known to be pasted. Empty in a headless session.


class Meter(ABC):
    """Reads an agent's usage. Several threads and processes may use it at once."""

    @abstractmethod
    def files(self, env: dict[str, str]) -> Iterable[str]:
        """Every transcript that this user has."""

    @abstractmethod
    def files_of(self, transcript: str) -> Iterable[str]:
        """That one and its subagents'."""

    @abstractmethod
    def read(self, path: str, lines: list[bytes], memo: bytes, found: Found) -> bytes:
        """Add what a file's next lines say. Returns the `memo` for the lines after them.

        It is empty at the start of a file.
        """

    def beats(self, path: str, lines: list[bytes], memo: bytes) -> tuple[list[Beat], bytes]:
        """Likewise for prompts, replies, tool calls and results, with a `memo` of its own."""
        return [], memo

    def may_be_prompt(self, line: bytes) -> bool:
        """False only where that is certain. It saves decoding most of a transcript."""
        return True

    def happenings(self, path: str, lines: Iterator[bytes]) -> Iterator["Happening"]:
        """What was said and done, from all the lines of a file."""
        return iter(())

    def transcribe(self, env: dict[str, str], happenings: Sequence["Happening"]) -> bool:
        """Write a made-up conversation as the agent would. False if that is not known."""
        return False


def transcripts_under(folder: str) -> Iterator[str]:
    """Every run lists them all, and `os.walk` would add a system call for each folder."""
    folders = [folder]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif entry.name.endswith(".jsonl"):
                        yield entry.path
        except OSError:
            continue


def rows(
    lines: Iterable[bytes], useless: re.Pattern[bytes], decoder: msgspec.json.Decoder[T]
) -> Iterator[T]:
    """Leaves out damaged lines, and without decoding them those that begin like `useless`."""
    for line in filterfalse(useless.match, lines):
        try:
            yield decoder.decode(line)
        except (msgspec.ValidationError, RecursionError):
            continue
        except ValueError:
            # Text that was cut inside an emoji is too much for msgspec, and the tokens still count.
            try:
                mended = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False)
                yield decoder.decode(mended.encode(errors="replace"))
            except (ValueError, RecursionError):
                continue
