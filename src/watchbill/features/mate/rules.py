"""When the mate is prompted. Each prompt makes it re-read its conversation. No I/O, no clock."""

import math
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from watchbill.adapters.agents.reading import Status
from watchbill.core.settings.working import Mate as Limits
from watchbill.core.text import age
from watchbill.features.mate import model
from watchbill.features.mate.model import Rations, Sending

RETRY_SECONDS = 600  # After a delivery that failed, or may have.
MORNING_SECONDS = 45 * 60  # A run that has not come by then is not waited for.
SET_BACK_SECONDS = 60  # A time further ahead than this was noted before the clock was set back.


class Waiting(NamedTuple):
    """An event that the mate has not been told of."""

    at: float
    is_fast: bool = False


class Seen(Struct, frozen=True, kw_only=True):
    day: str
    status: Status | None = None  # None while it has no session.
    since: float = 0  # In that status.
    is_todays: bool = True  # Its conversation.
    awaits_morning: bool = False  # The run, whose report the next conversation opens with.
    is_working_time: bool = True
    pause: str = ""
    is_typing: bool = False
    keyless: float = 0  # Seconds since the user's latest key in any pane.
    events: tuple[Waiting, ...] = ()
    end: int = 0  # Of the journal.
    news: frozenset[str] = frozenset()  # A key for each thing that a check-in would be about.


class Fate(Enum):
    """Of what was sent."""

    UNDER_WAY = auto()
    ARRIVED = auto()
    WITHDRAWN = auto()
    FAILED = auto()
    IN_DOUBT = auto()


class Act(Enum):
    SUMMARY = auto()
    CHECK_IN = auto()
    ROLL_OVER = auto()
    WITHDRAW = auto()  # What is queued, if it has not started.


class Decision(NamedTuple):
    rations: Rations
    act: Act | None = None
    held: str = ""  # Why what waits does not go now. It reads on from "because".


def decide(rations: Rations, seen: Seen, limits: Limits, now: float) -> Decision:
    if rations.sending:
        why = _hindrance(seen, 0, now)
        return Decision(rations, Act.WITHDRAW if why else None, why or "a delivery is under way")
    if not seen.is_todays:
        rations = replace(rations, outdated_at=rations.outdated_at or now)
        why = _against_rolling_over(rations, seen, limits, now)
        held = f"its conversation is not today's, and {why}"
        return Decision(rations, held=held) if why else Decision(rations, Act.ROLL_OVER)
    is_due, held = is_check_in_due(rations, seen, limits, now), ""
    if is_due and not _passes_gate(rations, seen, limits, now):
        rations = replace(rations, gated_at=now, skipped_at=now, held_at=0, known=seen.news)
    elif is_due:
        held = _against_prompting(rations, seen, limits, limits.check_in_idle_seconds, now)
        if not held:
            return Decision(rations, Act.CHECK_IN)
        rations = replace(rations, held_at=rations.held_at or now)
    if seen.events or rations.doubted_from:
        held = _against_prompting(rations, seen, limits, limits.idle_seconds, now)
        if not (held or rations.doubted_from or _is_ripe(seen, limits, now)):
            held = "more may follow"
        return Decision(rations, None if held else Act.SUMMARY, held)
    return Decision(rations, held=held)


def noting_stall(rations: Rations, seen: Seen, limits: Limits, now: float) -> Rations:
    """A pause, the cap and the user's typing are no stall. A mate that is down is told apart."""
    is_capped = deliveries(rations, seen.day) >= limits.deliveries_per_day
    is_stuck = seen.status not in (None, Status.IDLE, Status.SHELL) and not is_capped
    is_stalled = (rations.sending or (seen.events and is_stuck)) and not seen.pause
    return replace(rations, stalled_at=min(rations.stalled_at or now, now) if is_stalled else 0)


def is_check_in_due(rations: Rations, seen: Seen, limits: Limits, now: float) -> bool:
    return seen.is_working_time and 0 < limits.check_in_minutes * 60 <= _age(rations.gated_at, now)


def deliveries(rations: Rations, day: str) -> int:
    return rations.deliveries if rations.day == day else 0


def sent(rations: Rations, seen: Seen, act: Act, row: str, now: float) -> Rations:
    """It counts against the cap from now on, and its events as delivered only once it arrives."""
    times = [each.at for each in seen.events] + [rations.doubted_from]
    sending = Sending(
        row=row,
        at=now,
        cursor=seen.end,
        oldest=min(filter(None, times), default=0),
        news=seen.news if act is Act.CHECK_IN else None,
        events=tuple(each.at for each in seen.events),
    )
    count = deliveries(rations, seen.day) + 1
    return replace(rations, sending=sending, day=seen.day, deliveries=count)


def settled(rations: Rations, fate: Fate, now: float) -> Rations:
    """What may have arrived is not sent again. The next summary says where to read it."""
    sending = rations.sending
    if sending is None or fate is Fate.UNDER_WAY:
        return rations
    failed_at = now if fate in (Fate.FAILED, Fate.IN_DOUBT) else 0
    rations = replace(rations, sending=None, failed_at=failed_at)
    if fate in (Fate.WITHDRAWN, Fate.FAILED):
        return replace(rations, deliveries=rations.deliveries - 1)
    if sending.news is not None:
        times = {"gated_at": sending.at, "briefed_at": sending.at, "checked_in_at": sending.at}
        rations = replace(rations, known=sending.news, held_at=0, **times)
    doubted_from = sending.oldest if fate is Fate.IN_DOUBT else 0
    return replace(rations, cursor=sending.cursor, doubted_from=doubted_from)


def tally(old: Rations, new: Rations, now: float) -> dict[str, int]:
    """What has happened between the two."""
    was = old.sending
    has_arrived = was and new.sending != was and new.cursor >= was.cursor and not new.failed_at
    arrived = was.events if was and has_arrived else ()
    return {
        model.QUEUED: len(new.sending.events) if new.sending and new.sending != was else 0,
        model.DELIVERED: len(arrived),
        model.DELAYED: sum(now - at > model.LATE_SECONDS for at in arrived),
        model.CHECKED_IN: new.checked_in_at != old.checked_in_at,
        model.SKIPPED: new.skipped_at != old.skipped_at,
    }


def _passes_gate(rations: Rations, seen: Seen, limits: Limits, now: float) -> bool:
    is_new = bool(seen.events or seen.news - rations.known)
    return is_new or _age(rations.briefed_at, now) >= limits.quiet_hours * 3600


def _is_ripe(seen: Seen, limits: Limits, now: float) -> bool:
    """When one lane is, the other's events go along: that costs no further prompt."""
    routine = limits.newest_seconds, limits.oldest_seconds
    if 0 < limits.away_minutes * 60 <= seen.keyless:
        routine = limits.away_newest_minutes * 60, limits.away_oldest_minutes * 60
    lanes = {False: routine, True: (limits.fast_newest_seconds, limits.fast_oldest_seconds)}
    for is_fast, (newest, oldest) in lanes.items():
        ages = [_age(each.at, now) for each in seen.events if each.is_fast == is_fast]
        if ages and (min(ages) >= newest or max(ages) >= oldest):
            return True
    return False


def _against_prompting(
    rations: Rations, seen: Seen, limits: Limits, idle: float, now: float
) -> str:
    if deliveries(rations, seen.day) >= limits.deliveries_per_day:
        return "today has had all its deliveries"
    if rations.failed_at and _age(rations.failed_at, now) < RETRY_SECONDS:
        return "the latest delivery was not confirmed"
    return _hindrance(seen, idle, now)


def _against_rolling_over(rations: Rations, seen: Seen, limits: Limits, now: float) -> str:
    if seen.awaits_morning and _age(rations.outdated_at, now) < MORNING_SECONDS:
        return "the morning run comes first"
    # A failed turn would otherwise keep yesterday's conversation for ever.
    at_rest = replace(seen, status=Status.IDLE) if seen.status is Status.FAILED else seen
    return _hindrance(at_rest, limits.idle_seconds, now)


def _hindrance(seen: Seen, idle: float, now: float) -> str:
    if seen.status is None:
        return "it is not running"
    if seen.pause:
        return seen.pause
    if seen.status not in (Status.IDLE, Status.SHELL):
        return "its turn has failed" if seen.status is Status.FAILED else f"it is {seen.status}"
    if _age(seen.since, now) < idle:
        return f"it has not been idle for {age(idle)}"
    return "you are typing to it" if seen.is_typing else ""


def _age(moment: float, now: float) -> float:
    return math.inf if moment > now + SET_BACK_SECONDS else max(0, now - moment)
