"""A ticket mirrors its tracker."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from watchbill.adapters.services.tracker import Ticket
from watchbill.core.entries import moment
from watchbill.core.errors import Misuse, Refused
from watchbill.core.settings.services import Tracker
from watchbill.core.store import Database
from watchbill.core.text import one_line
from watchbill.features.ledger import items, names
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import CATEGORIES, TICKET
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.moves import Evidence

BUILT_IN = Tracker(
    todo=("to do", "open", "backlog", "new", "selected for development", "reopened"),
    in_progress=("in progress", "in development", "doing"),
    in_review=("in review", "code review", "review", "in qa", "qa", "testing"),
    done=("done", "closed", "resolved", "released", "completed"),
    cancelled=(
        *("won't do", "won't fix", "cancelled", "canceled", "declined", "duplicate"),
        "not planned",
    ),
)


class Meaning(NamedTuple):
    category: str
    rank: tuple[int, int]  # Of two statuses, the lower stands better for their category.


def category(ticket: str, status: str, own: str, overrides: Mapping[str, Tracker]) -> str | None:
    """`own` is the category that the tracker gives. None if nothing says: it is never guessed."""
    found = meaning(ticket, status, own, overrides)
    return found.category if found else None


def meaning(ticket: str, status: str, own: str, overrides: Mapping[str, Tracker]) -> Meaning | None:
    tracker = ticket.partition(":")[0]
    project = re.sub(r"[#-]\d+$", "", ticket).lower()
    by_name = {name.lower(): table for name, table in overrides.items()}
    tables = [by_name.get(project), by_name.get(tracker), BUILT_IN]
    for level, table in enumerate(tables):
        for name in CATEGORIES if table else ():
            listed = [_plain(each) for each in getattr(table, name.replace("-", "_"))]
            if _plain(status) in listed:
                return Meaning(name, (level, listed.index(_plain(status))))
    fitting = (name for name in CATEGORIES if _plain(name) == _plain(own))
    return next((Meaning(name, (len(tables), 0)) for name in fitting), None)


def followed(db: Database, tracker: str, ended_since: float) -> list[Item]:
    """The tickets of open work, and the open ones of work that has ended since then."""
    rows = db.execute(
        "SELECT DISTINCT ticket.record FROM links CROSS JOIN items AS work ON work.id = item"
        " CROSS JOIN items AS ticket ON ticket.id = other"
        " WHERE other > ?1 || ':' AND other < ?1 || ';' AND relation = 'tracks'"
        " AND (work.open OR (ticket.open AND work.moved_at >= ?2)) ORDER BY other",
        (tracker, ended_since),
    )
    return [items.decode(record) for (record,) in rows]


def named(book: Book, name: str) -> Item:
    """Created if it is new."""
    item_id = names.canonical(name)
    if names.kind_of(item_id) is not TICKET:
        raise Misuse(f"{item_id} is not a ticket.", remedy=f"Give one as {TICKET.form}.")
    return book.create(item_id)


def mirror(book: Book, name: str, status: str, own: str, at: float | None, **fields: Any) -> Item:
    if not book.clean("status", status):
        raise Misuse("The status is empty.", remedy="Give it in the tracker's words.")
    given = {key: value for key, value in fields.items() if value is not None}
    read = {"status": status, "category": own, "read_at": moment(book.now)}
    ticket = book.edit(named(book, name), **read, **given)
    if ticket.parent == ticket.id:
        raise Refused(f"{ticket.id} cannot be its own parent.", remedy="Name another ticket.")
    state = category(ticket.id, status, own, book.ctx.settings.trackers)
    if state is None:
        book.warnings.append(
            f"No category is known for the status {ticket.status!r}, so it stays {ticket.state}."
            f" List that status under [trackers.{ticket.id.partition(':')[0]}] in the settings."
        )
    elif state != ticket.state:
        ticket = book.move(ticket, state, evidence=Evidence(at, confirmed=True))
    return ticket


def take(book: Book, seen: Ticket) -> Item:
    """A read from its tracker. One that shows nothing new leaves no trace in the journal."""
    ticket, parent = named(book, seen.id), ""
    if seen.parent not in ("", seen.id):
        with contextlib.suppress(Refused):  # It may lie outside the repo mask.
            parent = named(book, seen.parent).id
    shown = {"title": seen.title, "url": seen.url, "assignee": seen.assignee, "parent": parent}
    shown |= {"status": seen.status, "category": seen.category}
    fields = {name: book.clean(name, one_line(text, 1000)) for name, text in shown.items()}
    state = category(ticket.id, fields["status"], seen.category, book.ctx.settings.trackers)
    if state in (None, ticket.state) and all(getattr(ticket, n) == v for n, v in fields.items()):
        return ticket
    return mirror(book, ticket.id, fields.pop("status"), fields.pop("category"), None, **fields)


def _plain(status: str) -> str:
    return re.sub(r"[\s'’_-]", "", status.casefold())
