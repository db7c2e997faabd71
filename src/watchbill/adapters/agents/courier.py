"""Answering a session's requests and giving it messages."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from watchbill.adapters.agents.reading import Need, Reading
from watchbill.adapters.host.processes import Process
from watchbill.adapters.host.terminal import Glimpse, Terminal

if TYPE_CHECKING:
    from watchbill.adapters.agents.interface import Observer


class Verdict(StrEnum):
    ALLOW = "allow"
    ALLOW_FOR_SESSION = "allow for the session"
    DENY = "deny"
    REPLY = "reply"


class Answer(Struct, frozen=True):
    verdict: Verdict
    need: Need  # The request as the user saw it.
    asked_at: float  # When that request came. One that came later is another, however alike.
    why: str = ""  # With DENY.
    replies: tuple[tuple[str, ...], ...] = ()  # With REPLY: for each question, labels or free text.


class Message(Struct, frozen=True):
    text: str  # Free of control characters. One from another session already says so.
    from_user: bool


@dataclass
class Target:
    """A session as it is right now, read afresh and not from the store."""

    process: Process
    observer: "Observer"
    terminal: Terminal | None
    exchange: Path  # A private folder for this agent's hooks and its courier to meet in.
    read: Callable[[], tuple[Reading, Glimpse | None]]
    clock: Callable[[], float] = time.time


class Courier(ABC):
    """Its methods raise `Held` if nothing was sent and a later try may work, and `Refused` if
    nothing was sent and none will. Once something may have been sent, they raise neither.
    """

    @abstractmethod
    def answer(self, target: Target, answer: Answer) -> bool:
        """Answer that very request, by the safest route. Returns whether `why` went with it."""

    @abstractmethod
    def check(self, target: Target, message: Message) -> None:
        """Raise `Held` unless the message could go now. When last seen, it was at its prompt."""

    @abstractmethod
    def send(self, target: Target, message: Message, typed: Callable[[], None]) -> None:
        """Call `typed` once the text is in the input box, if that is the route."""

    def require_route(self, target: Target) -> None:
        """Raise `Refused` if a session whose status is unknown can never take a message."""
        return

    def finish(self, target: Target, message: Message, was_typed: bool) -> None:
        """Submit a message that was left in the input box, if it is certainly there.

        Never puts the text in again. Raises `Held` while it cannot tell or cannot act.
        """
        return

    def tidy(self, exchange: Path, waiting: Collection[int], now: float) -> None:
        """Let go of hooks that still wait for processes other than these."""
        return
