"""The stand-up summary."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from watchbill.core import journal
from watchbill.core.context import Context
from watchbill.core.dates import local_day
from watchbill.core.store import Database
from watchbill.features.ledger import items, kinds
from watchbill.features.ledger.kinds import LESSON, MY_PR, OUTREACH, REVIEW, TICKET, WORKSTREAM
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.workstreams.membership import Members

SHIPPED, IN_REVIEW, WAITING, DECISIONS, BLOCKED, NEXT = SECTIONS = (
    *("Shipped", "In review", "Waiting on others"),
    *("Decisions", "Blocked", "Next"),
)
_REVIEW_GIVEN = ("reviewed", "commented")
_NOT_WORK = (TICKET.name, WORKSTREAM.name)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~@#!$]")
_LIST_START = re.compile(r"^(\d+(?=[.)])|(?=[-+]))")


class Line(Struct):
    id: str
    title: str
    note: str


class Summary(Struct):
    workstream: str | None
    title: str
    status: str  # Its latest update.
    sections: dict[str, list[Line]]


def summaries(ctx: Context, since: float, only: str | None) -> list[Summary]:
    """Of one workstream with those inside it, or of each and then of the unassigned."""
    return _summaries(ctx, Members(ctx), items.listed(ctx.db, since), since, only)


def of_each_active(ctx: Context, members: Members, since: float) -> Iterator[Summary]:
    """Each with those inside it."""
    active = [each.id for each in members.workstreams.values() if each.state == "active"]
    listed = list(items.listed(ctx.db, since)) if active else []
    for each in active:
        yield from _summaries(ctx, members, listed, since, each)


def _summaries(
    ctx: Context, members: Members, listed: Iterable[Item], since: float, only: str | None
) -> list[Summary]:
    found: dict[str | None, Summary] = {
        each.id: Summary(each.id, each.title or each.id, latest_update(ctx.db, each), {})
        for each in members.workstreams.values()
        if only in (None, each.id)
    }
    found[None] = Summary(None, "Unassigned", "", {})
    for item in listed:
        if item.kind in _NOT_WORK or (only and not members.is_in(item, only)):
            continue
        if placed := _place(ctx.db, item, since):
            sections = found[only or members.of(item).workstream].sections
            sections.setdefault(placed[0], []).append(Line(item.id, item.title, placed[1]))
    for summary in found.values():
        summary.sections = {s: summary.sections[s] for s in SECTIONS if s in summary.sections}
    active = {each.id for each in members.workstreams.values() if only or each.state == "active"}
    return [each for key, each in found.items() if each.sections or key in active]


def latest_update(db: Database, workstream: Item) -> str:
    for change in reversed(journal.history(db, workstream.id)):
        if rating := change.fields.get("rating"):
            return f"{rating} ({local_day(change.at)}) {change.fields.get('note', '')}".strip()
    return ""


def lines(summary: Summary, *, markdown: bool) -> Iterator[str]:
    def plain(text: str) -> str:
        return escaped(text) if markdown else text

    yield f"## {plain(summary.title)}" if markdown else summary.title
    if summary.status:
        yield plain(" ".join(summary.status.split()))
    for name, section in summary.sections.items():
        yield f"\n**{name}**\n" if markdown else f"  {name}"
        for line in section:
            words = _worded(line)
            yield f"- {plain(words)}" if markdown else f"    {words}"
    yield "" if summary.sections else "Nothing to tell.\n"


def escaped(text: str) -> str:
    return _LIST_START.sub(r"\1\\", _MARKUP.sub(r"\\\g<0>", text))


def _worded(line: Line) -> str:
    """A PR is named too, since it often has the title of the task that produced it."""
    is_pull = kinds.of_id(line.id) in (MY_PR, REVIEW)
    pull = line.id.partition(":")[2] if is_pull and line.title else ""
    notes = ", ".join(filter(None, [pull, line.note]))
    return f"{line.title or line.id} ({notes})" if notes else line.title or line.id


def _place(db: Database, item: Item, since: float) -> tuple[str, str] | None:
    """Its one section, and a note."""
    if item.kind == OUTREACH.name:
        return _place_outreach(db, item, since)
    is_reviewed = item.reviewed_at is not None and item.reviewed_at.timestamp() >= since
    if item.is_open:
        section, note = _place_open(db, item)
        if section != NEXT or item.state not in _REVIEW_GIVEN:
            return section, note
        return (SHIPPED, item.state) if is_reviewed else (WAITING, "its author")
    if item.state in ("declined", "rejected") or (
        item.kind == LESSON.name and item.state == "applied"
    ):
        return DECISIONS, item.state
    if is_reviewed:
        return SHIPPED, "reviewed"
    return {"done": (SHIPPED, ""), "merged": (SHIPPED, "merged")}.get(item.state)


def _place_outreach(db: Database, item: Item, since: float) -> tuple[str, str] | None:
    if item.answer and item.state in ("replied", "applied"):
        is_news = item.moved_at.timestamp() >= since
        return DECISIONS if is_news else NEXT, f"{item.to}: {item.answer}"
    parent = items.get(db, item.parent)
    if parent and parent.is_open and parent.kind not in _NOT_WORK:
        return None  # The parent's line tells of it.
    return (WAITING, item.to) if item.is_open else None


def _place_open(db: Database, item: Item) -> tuple[str, str]:
    blockers = items.blockers(db, item.id)
    if work := [each for each in blockers if each.kind != OUTREACH.name]:
        return BLOCKED, "by " + ", ".join(each.title or each.id for each in work)
    asked = items.unanswered(blockers)
    produced = [each for each in items.targets(db, item.id, "produces") if each.is_open]
    if any(each.kind == MY_PR.name and _is_in_review(each) for each in (item, *produced)):
        people = [each.to for each in (item, *produced)]
        people += [each.to for each in asked if each.purpose == "review"]
        reviewers = ", ".join(dict.fromkeys(filter(None, people)))
        return IN_REVIEW, reviewers and f"with {reviewers}"
    if asked:
        return WAITING, "; ".join(f"{each.to}: {each.title}" for each in asked)
    return NEXT, {"proposed": "proposed", "delegated": "under way"}.get(item.state, "")


def _is_in_review(pull: Item) -> bool:
    return not pull.draft and pull.state in ("awaiting-review", "approved")
