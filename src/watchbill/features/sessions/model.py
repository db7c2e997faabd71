"""A session, as it is stored."""

from enum import StrEnum

from msgspec import Struct

from watchbill.adapters.agents.reading import Reading, Status
from watchbill.core.entries import Place

GROUP = "Sessions"


class Source(StrEnum):
    AGENT = "agent"  # Watched through its agent's adapter.
    EVENTS = "events"  # Another tool reports on it.
    DETECTOR = "detector"  # Known only by its screen.


class Ending(Struct, frozen=True):
    """The latest turn to have ended."""

    serial: int
    conversation: str
    turn: str
    at: float
    seen: bool = False
    recorded_at: float = 0  # The agent's own record of it can be later than its hook.


class Session(Struct, frozen=True, kw_only=True):
    id: str
    agent: str
    source: Source
    name: str
    pid: int = 0
    birth: str = ""
    arguments: tuple[str, ...] = ()
    folder: str = ""
    place: Place | None = None
    address: str = ""  # The place as the user knows it: session:window.pane.
    conversations: tuple[str, ...] = ()
    reading: Reading = Reading(status=Status.STARTING)
    since: float
    active_at: float = 0
    serial: int = 0  # Counts requests and turn ends, so that a repeat of one is told apart.
    asked_at: float = 0  # When the request that it waits on came.
    ending: Ending | None = None
    worked: bool = False  # Since that ending.


class Heard(Struct, frozen=True):
    at: float
    event: str
    effect: str


class Memory(Struct, frozen=True, kw_only=True):
    """What a session's hooks have said, for weighing the next signal."""

    lead: Reading | None = None  # A hook's word, standing in until the other signals catch up.
    announced: tuple[Reading, ...] = ()  # Requests that may still be open.
    spent: tuple[str, ...] = ()  # Marks of what has been shown, which no hook may bring back.
    doubted: str = ""  # The mark of a reading whose signals disagree, and since when.
    doubted_since: float | None = None
    signals: int = 0
    heard: tuple[Heard, ...] = ()
