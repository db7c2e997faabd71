"""What is kept about the mate. All of it is known only to this machine."""

from msgspec import Struct

NAME = "mate"
ACTOR = f"the {NAME}"  # As the journal names it.
LATE_SECONDS = 600
TALLIES = QUEUED, DELIVERED, DELAYED, CHECKED_IN, SKIPPED = (
    *("Events queued", "Events delivered", "Events over 10 minutes late"),
    *("Check-ins sent", "Check-ins skipped"),
)
LOST = "Ids lost in compactions"


class Sending(Struct, frozen=True, kw_only=True):
    """A summary or a check-in that is in the outbox."""

    row: str
    at: float
    cursor: int  # It tells of the events up to here.
    oldest: float  # When the first of them was recorded. 0 if it has none.
    news: frozenset[str] | None = None  # Only for a check-in.
    events: tuple[float, ...] = ()  # When each was recorded.


class Rations(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The events themselves stay in the journal, so none can be lost from here."""

    cursor: int = 0  # The position in the journal up to which it has been told.
    sending: Sending | None = None
    doubted_from: float = 0  # The oldest event of a summary that may not have arrived.
    failed_at: float = 0
    day: str = ""
    deliveries: int = 0  # On that day.
    gated_at: float = 0  # The next check-in is due an interval after this.
    briefed_at: float = 0  # Of its latest check-in or morning report.
    known: frozenset[str] = frozenset()  # The news that stood then.
    checked_in_at: float = 0
    skipped_at: float = 0
    outdated_at: float = 0  # When its conversation was first seen not to be today's.
    held_at: float = 0  # Since when the check-in that is due has waited.
    stalled_at: float = 0  # Since when events have waited, and not by design.


class Mate(Struct, frozen=True, kw_only=True, omit_defaults=True):
    is_on: bool = False
    worker: str = ""
    opened_at: float = 0  # Of its conversation.
    report_from: float = 0  # Where the report that it opens with begins. 0 if it opens idle.
    morning_at: float = 0
    asked_at: float = 0  # Of its latest prompt, if that was the user's.
    lost: tuple[str, ...] = ()  # What its latest summary left out, until that is restated.
    rations: Rations = Rations()
