"""Gathering the inbox from the features."""

import logging
import sqlite3
from collections.abc import Sequence

from watchbill.core.context import Context
from watchbill.core.entries import Entry, Subject, entry_id, moment
from watchbill.core.errors import Refused, explained
from watchbill.core.feature import Feature
from watchbill.core.text import one_line
from watchbill.features.inbox import marks, rules

MARKS_KEPT_SECONDS = 7 * 86400

log = logging.getLogger(__name__)


def gather(ctx: Context) -> rules.Inbox:
    stored = marks.load(ctx.db)
    entries = [entry for feature in ctx.features_for("entries") for entry in _entries(ctx, feature)]
    return rules.arrange(entries, stored, ctx.clock())


def muted(ctx: Context) -> dict[str, str]:
    """The names of the muted subjects, by id."""
    return {m.target: m.name for m in marks.load(ctx.db).values() if m.kind == marks.Kind.MUTED}


def find_subject(ctx: Context, name: str) -> Subject | None:
    """By an entry's id, however old, or by whatever its feature calls it."""
    for entry in gather(ctx).entries:
        if entry.subject in (name, name.rpartition(".")[0]):
            return Subject(entry.subject, entry.name)
    subjects = (feature.find(ctx, name) for feature in ctx.features_for("find") if feature.find)
    return next(filter(None, subjects), None)


def subject_shown_as(ctx: Context, name: str) -> Subject | None:
    entry = _shown_as(gather(ctx).entries, name, None)
    return Subject(entry.subject, entry.name) if entry else None


def _shown_as(entries: Sequence[Entry], name: str, subject: Subject | None) -> Entry | None:
    """The one that has this in its NAME column, or is about this item."""
    items = {name, subject.id if subject else name}
    found = [
        each
        for each in entries
        if each.name.casefold() == name.casefold()
        or (each.item and not items.isdisjoint((each.item, each.item.rpartition("/")[2])))
    ]
    if len(found) > 1:
        listed = ", ".join(f"{each.id} ({one_line(each.title, 40)})" for each in found[:5])
        raise Refused(f"{name!r} fits several entries: {listed}.", remedy="Give one of these ids.")
    return found[0] if found else None


def find_entry(ctx: Context, name: str, *, any_version: bool = False) -> Entry:
    """An id names one version of an entry. Any other name means the present one."""
    entries = gather(ctx).entries
    if exact := next((entry for entry in entries if entry.id == name), None):
        return exact
    subject = find_subject(ctx, name)
    entry = next((entry for entry in entries if subject and entry.subject == subject.id), None)
    if (entry := entry or _shown_as(entries, name, subject)) is None:
        raise Refused(f"{name!r} is not in the inbox.", remedy="`watchbill inbox` lists what is.")
    if name.startswith(f"{entry.subject}.") and not any_version:
        raise Refused(
            f"That entry has changed. {entry.name} now shows: {entry.title}",
            remedy=f"Look at it again. Its id is now {entry.id}.",
        )
    return entry


def forget_stale_marks(ctx: Context) -> None:
    current = {name for entry in gather(ctx).entries for name in (entry.id, entry.subject)}
    for mark in marks.load(ctx.db).values():
        expired = ctx.clock() > (mark.until or mark.at) + MARKS_KEPT_SECONDS
        if expired and mark.target not in current and not find_subject(ctx, mark.target):
            marks.remove(ctx.db, mark.kind, mark.target)


def _entries(ctx: Context, feature: Feature) -> list[Entry]:
    """A feature that fails becomes an alert, so that a short inbox never passes for a calm one."""
    try:
        return list(feature.entries(ctx)) if feature.entries else []
    except Exception as error:
        if not isinstance(error, Refused | sqlite3.Error):
            log.exception("The entries of %s failed", feature.name)
        problem = explained(error)
        alert = Entry(
            id=entry_id(f"broken-{feature.name}", problem.cause),
            type="alert",
            reason="alert",
            name=feature.name,
            title=f"The inbox is missing the entries of {feature.name}",
            detail=str(problem),
            since=moment(ctx.clock()),
            dismissible=True,
        )
        return [alert]
