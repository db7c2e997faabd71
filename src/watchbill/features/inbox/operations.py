"""What the user can do with the inbox."""

from abc import ABC, abstractmethod
from datetime import datetime
from typing import Annotated

from msgspec import Struct

from watchbill.adapters.host.navigation import Jump, Seat, show_jump
from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.entries import Action, Entry, moment
from watchbill.core.errors import Refused
from watchbill.core.hours import time_of_day
from watchbill.core.operations import operation
from watchbill.core.output import Diff, Output, Table
from watchbill.core.text import age, plural
from watchbill.features.inbox import marks, rules, view
from watchbill.features.inbox.marks import Kind, Mark

EntryName = Annotated[str, "The entry's id or name, or its session or item."]
GROUP = "Inbox"
EMPTY = "Nothing needs you."
EXACT_SECONDS = 3601  # A longer snooze is told by its end.
_SPELLED = {
    **{name: name for name in ("approve", "reject", "answer", "jump")},
    **{name: name for name in ("skip", "snooze", "dismiss", "mute")},
    "always": "approve --always",
    "reject with reason": "reject --why TEXT",
    "message": "send",
}


class Guide(ABC):
    """The point where a higher feature takes the user to a session on another machine."""

    @abstractmethod
    def jump(self, ctx: Context, seat: Seat, session: str, name: str) -> Jump: ...

    @abstractmethod
    def is_at(self, seat: Seat, session: str) -> bool: ...


class Marked(Struct):
    id: str
    name: str
    state: str
    until: datetime | None = None


def _show_inbox(entries: list[Entry] | Entry, ctx: Context) -> Output:
    if isinstance(entries, Entry):
        return _show_entry(entries)
    now = ctx.clock()
    rows = [
        (e.id, e.name, e.reason, age(now - e.since.timestamp()), f"{_notes(e)}{e.title}")
        for e in entries
    ]
    return [Table(("ID", "NAME", "REASON", "FOR", "WHAT"), rows)] if rows else [EMPTY]


def _show_entry(entry: Entry) -> Output:
    facts = {"id": entry.id, "name": entry.name, "reason": entry.reason, **entry.facts}
    detail = Diff(entry.detail) if entry.syntax == "diff" else entry.detail
    if entry.actions:
        facts["offers"] = offers(entry)
    title = [] if rules.is_title_repeated(entry) else [entry.title, ""]
    return [Table((), [row for row in facts.items() if row[1]]), "", *title, detail]


def offers(entry: Entry) -> str:
    """As commands spell them."""
    return ", ".join(_spelled(it) + f" ({it.label})" * bool(it.label) for it in entry.actions)


def _spelled(action: Action) -> str:
    if action.name in _SPELLED:
        return _SPELLED[action.name]
    if len(action.arguments) == 1 and not action.text:
        return " ".join([action.operation, *map(str, action.arguments.values())])
    return f"the key {action.key}" + f" ({action.name})" * (not action.label)


def _notes(entry: Entry) -> str:
    notes = [
        entry.hidden or (not entry.counted and "not counted"),
        entry.stale and "stale",
        entry.session and not entry.stale and not has_pane(entry) and "no pane",
        "background" in entry.facts and "still running",
    ]
    return "".join(f"[{note}] " for note in notes if note)


@operation("inbox", group=GROUP, show=_show_inbox)
def inbox(
    ctx: Context,
    entry: Annotated[str, "Show this one in full."] = "",
    *,
    all: Annotated[bool, "Also list the hidden entries."] = False,
) -> list[Entry] | Entry:
    """List what needs you, oldest first."""
    if entry:
        return view.find_entry(ctx, entry)
    found = view.gather(ctx)
    return found.entries if all else found.shown


@operation("next", group=GROUP, show=show_jump)
def next_(ctx: Context) -> Jump:
    """Jump to the session that has waited longest."""
    return go_to_next(ctx, Seat(ctx))


def go_to_next(ctx: Context, seat: Seat) -> Jump:
    found = view.gather(ctx)
    shown = found.shown
    here = False
    for entry in sorted(shown, key=lambda entry: not entry.counted):
        if entry.place and seat.is_at(entry.place):
            here = True
        elif entry.place and (jump := seat.go(entry.place, entry.name)):
            return jump
        elif entry.host and entry.session and has_pane(entry):
            (guide,) = ctx.extensions(Guide)
            if not guide.is_at(seat, entry.session):
                return guide.jump(ctx, seat, entry.session, entry.name)
            here = True
    if paneless := [entry for entry in shown if not has_pane(entry)]:
        return Jump(f"No pane to jump to, but the inbox holds {paneless[0].name}.")
    if skipped := sum(entry.hidden == Kind.SKIPPED for entry in found.entries):
        return Jump(f"Nothing else waits, but for {plural(skipped, 'session')} you skipped.")
    return Jump("Only this pane needs you." if here else EMPTY)


def has_pane(entry: Entry) -> bool:
    """One that can be reached now."""
    if not entry.host:
        return entry.place is not None
    return not entry.stale and any(action.operation == "jump" for action in entry.actions)


def _show_marked(it: Marked | list[Marked], ctx: Context) -> Output:
    if isinstance(it, list):
        return [Table(("ID", "MUTED"), [(m.id, m.name) for m in it]) if it else "Nothing is muted."]
    left = it.until.timestamp() - ctx.clock() + 0.5 if it.until else 0
    span = f" for {age(left)}" if it.until else ""
    if it.until and left > EXACT_SECONDS:
        span = f" until {it.until.astimezone():%a %d %b %H:%M}"
    return [f"{it.name} is {it.state}{span}."]


@operation("skip", group=GROUP, show=_show_marked)
def skip(ctx: Context, entry: Annotated[str, "The entry. By default, the first."] = "") -> Marked:
    """Move an entry to the back, and hide it for a short while."""
    if entry:
        found = view.find_entry(ctx, entry, any_version=True)
    elif shown := view.gather(ctx).shown:
        found = min(shown, key=lambda each: not each.counted)
    else:
        raise Refused(
            "There is nothing to skip.", remedy="`watchbill inbox --all` lists the hidden."
        )
    until = ctx.clock() + ctx.settings.inbox.skip_seconds
    return _mark(ctx, Kind.SKIPPED, found.subject, found.name, until)


@operation("snooze", group=GROUP, show=_show_marked, user_only=True)
def snooze(
    ctx: Context,
    entry: EntryName,
    until: Annotated[str, "Such as 2h, 14:30, tomorrow or monday. A day alone: its start."] = "",
    at: Annotated[str, "The time on that day, such as 9am."] = "",
) -> Marked:
    """Hide an entry until a given time, or until it changes."""
    now = datetime.fromtimestamp(ctx.clock())  # noqa: DTZ006 (so that tomorrow follows summer time)
    when = f"{until} {at}".strip() or f"{ctx.settings.inbox.snooze_minutes:f}m"
    due = rules.wake_time(when, now, time_of_day(ctx.settings.day.start))
    found = view.find_entry(ctx, entry)
    return _mark(ctx, Kind.SNOOZED, found.id, found.name, due)


@operation("dismiss", group=GROUP, show=_show_marked, user_only=True)
def dismiss(ctx: Context, entry: EntryName) -> Marked:
    """Clear an entry that needs no answer, such as a finished turn or an alert."""
    found = view.find_entry(ctx, entry)
    if not found.dismissible:
        raise Refused(
            f"{found.name} cannot go on until you answer it, so its entry stays.",
            remedy="Answer it in its pane, or snooze or mute it.",
        )
    return _mark(ctx, Kind.DISMISSED, found.id, found.name)


@operation("mute", group=GROUP, show=_show_marked, user_only=True)
def mute(
    ctx: Context,
    entry: Annotated[
        str, "An entry, session, PR, ticket, @person or check. Without it, lists the muted."
    ] = "",
) -> Marked | list[Marked]:
    """Silence a session, an item, a person or a check until you unmute it."""
    if not entry:
        return [Marked(subject, name, Kind.MUTED) for subject, name in view.muted(ctx).items()]
    if not (subject := view.find_subject(ctx, entry) or view.subject_shown_as(ctx, entry)):
        raise Refused(
            f"Nothing is called {entry!r}.",
            remedy="`watchbill inbox` and `watchbill sessions` list the names.",
        )
    return _mark(ctx, Kind.MUTED, subject.id, subject.name)


@operation("unmute", group=GROUP, show=_show_marked, user_only=True)
def unmute(ctx: Context, entry: EntryName) -> Marked:
    """Undo a mute, and any skip, snooze or dismissal."""
    subject = view.find_subject(ctx, entry)
    undone = [
        mark
        for mark in marks.load(ctx.db).values()
        if (subject.id if subject else entry) in (mark.target, mark.target.rpartition(".")[0])
    ] or [mark for mark in marks.load(ctx.db).values() if mark.name == entry]
    if not undone:
        raise Refused(
            f"{entry!r} is not muted or hidden.", remedy="`watchbill mute` lists the muted."
        )
    with store.transaction(ctx.db):
        for mark in undone:
            marks.remove(ctx.db, mark.kind, mark.target)
    return Marked(subject.id if subject else entry, undone[0].name, "no longer hidden")


def _mark(ctx: Context, kind: Kind, target: str, name: str, until: float | None = None) -> Marked:
    marks.put(ctx.db, Mark(kind, target, name, ctx.clock(), until))
    return Marked(target, name, kind, moment(until) if until else None)


ALL = (inbox, next_, skip, snooze, dismiss, mute, unmute)
