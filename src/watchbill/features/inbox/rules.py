"""The order of the inbox, and what the user's marks do to it. No I/O, no clock."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from msgspec.structs import replace

from watchbill.core.dates import coming_day
from watchbill.core.entries import Action, Arguments, Entry, moment
from watchbill.core.errors import Misuse
from watchbill.core.hours import time_of_day
from watchbill.core.text import one_line, parse_duration
from watchbill.features.inbox.marks import Kind, Mark, Marks

# A bare number could be an hour or a span, so it is neither.
_WITH_TIME = re.compile(r"(?:(.+?)(?: at |[ t]))?(\d\d?(?::\d\d(?: ?[ap]m)?| ?[ap]m))")
OWN_KEYS = ("s", "z", "d", "M")  # Of the marks, which the inbox offers itself.
LONGEST_SNOOZE_SECONDS = 366 * 86400


@dataclass(frozen=True)
class Inbox:
    entries: list[Entry]  # In order, the hidden ones too.
    changes_at: float | None  # When the next hidden entry comes back by itself.

    @property
    def shown(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.hidden]

    @property
    def count(self) -> int:
        return sum(entry.counted for entry in self.entries)


def arrange(entries: Iterable[Entry], marks: Marks, now: float) -> Inbox:
    ranked, returns = [], []
    by_subject = {entry.subject: entry for entry in entries}
    ours = {entry.id for entry in by_subject.values() if entry.item}
    for subject, entry in by_subject.items():
        if entry.host and entry.id.partition("/")[2] in ours:  # The two ledgers are synced.
            continue
        skip = marks.get((Kind.SKIPPED, subject))
        if skip and moment(skip.at) < entry.since:  # It was for an earlier wait.
            skip = None
        hiding = _first_in_force(
            now,
            *(marks.get((Kind.MUTED, each)) for each in (subject, *entry.concerns)),
            marks.get((Kind.DISMISSED, entry.id)),
            marks.get((Kind.SNOOZED, entry.id)),
            skip,
        )
        if hiding and hiding.until:
            returns.append(hiding.until)
        marked = replace(
            entry,
            hidden=hiding and hiding.kind,
            counted=entry.counted and (hiding is None or hiding is skip),
            actions=entry.actions + _own_actions(entry),
        )
        turn = (moment(skip.at), 1) if skip else (entry.since, 0)
        ranked.append((entry.type != "session", turn, subject, marked))
    ranked.sort(key=lambda row: row[:3])
    return Inbox([row[3] for row in ranked], min(returns, default=None))


def matches(entry: Entry, wanted: list[str]) -> bool:
    text = " ".join([entry.name, entry.reason, entry.title, *entry.facts.values()]).casefold()
    return all(word in text for word in wanted)


def is_title_repeated(entry: Entry) -> bool:
    start = one_line(entry.detail, 40).rstrip("…")
    title = entry.title.removeprefix("Run: ").removeprefix(f"{entry.name}: ")
    return bool(start) and title.startswith(start[: len(title)])


def wake_time(text: str, now: datetime, day_start: time) -> float:
    """When a snooze of `15m`, or until `14:30` or `monday 9am`, ends. `now` is in local time."""
    words = re.sub(r"^(in|at|until) ", "", " ".join(text.lower().split()))
    try:
        due = now.timestamp() + parse_duration(words)
    except Misuse:
        try:
            due = _coming(words, now, day_start).timestamp()
        except ValueError:
            raise Misuse(
                f"{one_line(text, 40)!r} is not a time that can be read with certainty.",
                remedy="Give one such as 15m, 2h, 14:30, 9am, tomorrow, monday 9am or 2027-01-31.",
            ) from None
    if not 0 < due - now.timestamp() <= LONGEST_SNOOZE_SECONDS:
        raise Misuse(
            f"{one_line(text, 40)!r} has passed, or is too far off.",
            remedy="Give a time between a second and a year from now.",
        )
    return due


def _coming(words: str, now: datetime, day_start: time) -> datetime:
    """Raises ValueError."""
    timed = _WITH_TIME.fullmatch(words)
    day, clock = (timed[1], time_of_day(timed[2])) if timed else (words, day_start)
    due = datetime.combine(coming_day(day or "today", now.date()), clock, now.tzinfo)
    return due + timedelta(days=not day and due <= now)


def _first_in_force(now: float, *marks: Mark | None) -> Mark | None:
    for mark in marks:
        if mark and (mark.until is None or now < mark.until):
            return mark
    return None


def _own_actions(entry: Entry) -> tuple[Action, ...]:
    this: Arguments = {"entry": entry.id}
    dismiss = (Action("dismiss", "d", "dismiss", this),) if entry.dismissible else ()
    skip, snooze = Action("skip", "s", "skip", this), Action("snooze", "z", "snooze", this)
    return (skip, snooze, *dismiss, Action("mute", "M", "mute", this))
