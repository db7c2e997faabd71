"""What the chores have to tell: what needs approval, what was handled, and what is only news."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from msgspec import Struct

from watchbill.core import journal
from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.text import age, one_line
from watchbill.features.chores import sources
from watchbill.features.chores.github import entries as github_entries
from watchbill.features.chores.mentions import intake
from watchbill.features.chores.tickets import entries as ticket_entries
from watchbill.features.ledger import history, items, tables
from watchbill.features.ledger.kinds import LESSON, OUTREACH, TASK
from watchbill.features.ledger.workstreams import lint, standup
from watchbill.features.ledger.workstreams.membership import Members
from watchbill.features.proposals import entries as proposal_entries
from watchbill.features.proposals import table as proposal_table
from watchbill.features.proposals.model import State

APPROVAL, HANDLED, FYI = "Needs your approval", "Handled automatically", "FYI"
STALE = " is stale: "
LINES = 50
WEEK_SECONDS = 7 * 86400
_MESSAGES = ("mention:", "slack:")
_FOLLOWED = ("mypr:", "review:", "td:", "out:", *_MESSAGES)
_NEWS = ("review-arrived", "merged", "closed", "approved", "sent", "replied", "holding")
_OF_TASKS = ("handed", "done", "link")
_OWN_DOING = (*_OF_TASKS, "dismissed", "reviewed", "rereview-requested")


class Weekly(ABC):
    """An extension point: what Monday's report says of the week before."""

    @abstractmethod
    def lines(self, ctx: Context) -> list[str]: ...


class Report(Struct):
    sections: dict[str, list[str]]

    @property
    def is_empty(self) -> bool:
        return not self.sections

    @property
    def text(self) -> str:
        parts = []
        for name, lines in self.sections.items():
            marks = (f"{n}." if name == APPROVAL else "-" for n in range(1, len(lines) + 1))
            marked = (f"{mark} {line}" for mark, line in zip(marks, lines, strict=True))
            parts.append("\n".join([name, *(line.replace("\n", "\n   ") for line in marked)]))
        return "\n\n".join(parts) or "Nothing is new, and nothing needs your approval."


def build(ctx: Context, since: float, *, morning: bool) -> Report:
    changes = journal.since(ctx.db, since, tables.CREATE, tables.MOVE, tables.NOTE, tables.LINK)
    steps = [history.step(each) for each in changes if each.fields.get("actor") == "watchbill"]
    steps = [each for each in steps if each.item.startswith(_FOLLOWED) or each.what in _OF_TASKS]
    # A message that has gone out is noted with its words, and then moves its item.
    noted = {each.item for each in steps if each.fields.get("about") == "sent"}
    steps = [it for it in steps if it.item not in noted or it.fields.get("state") != "sent"]
    # A message that has been dealt with gets one line, which says what came of it.
    settled = {it.item for it in steps if it.item.startswith(_MESSAGES) and it.what == "done"}
    steps = [
        it for it in steps if it.what == "done" or not settled & {it.item, it.fields.get("other")}
    ]
    granted = proposal_table.in_states(ctx.db, (State.APPROVED, State.DONE), since)
    sections = {
        APPROVAL: list(_approvals(ctx)),
        HANDLED: [f"{each.title} ({each.grant})" for each in granted if each.grant]
        + [_handled(ctx, each) for each in steps if each.what in _OWN_DOING],
        FYI: [f"{each.name}{STALE}{each.problem}" for each in sources.failing(ctx)]
        + list(_gap(ctx, since))
        + [each.title for each in ticket_entries.provide(ctx) if each.type == "notice"]
        + [
            f"{it.name}: {one_line(it.text)} {it.ref}"
            for it in intake.in_state(ctx.db, intake.FYI, LINES, since)
        ]
        + [line(each) for each in steps if each.what in _NEWS or "kind" in _made(each)],
    }
    sections |= of_the_morning(ctx) if morning else {}
    return Report({name: _shortened(lines) for name, lines in sections.items() if lines})


def of_the_morning(ctx: Context) -> dict[str, list[str]]:
    members = Members(ctx)
    sections = {
        "Still waiting on": list(_waiting(ctx)),
        "Workstreams": [f"{it.item}: {it.message}" for it in lint.problems(ctx, members)],
    }
    if moment(ctx.clock()).astimezone().weekday() == 0:
        sections["Stand-up drafts"] = list(_standups(ctx, members))
        sections["Last week"] = [it for each in ctx.extensions(Weekly) for it in each.lines(ctx)]
    return sections


def line(step: history.Step) -> str:
    text = one_line(step.text.partition("\n")[0])
    return f"{step.item} {step.what}" + (f": {text}" if text else "")


def _handled(ctx: Context, step: history.Step) -> str:
    """The words of a hand-over were written for the worker."""
    item = items.get(ctx.db, step.item)
    if item and step.what == "handed":
        return f"{item.id} went to a worker: {one_line(item.title)}"
    if item and step.what == "done" and item.id.startswith(_MESSAGES):
        return " · ".join(filter(None, map(one_line, (item.title, step.text)))) or line(step)
    return line(step)


def _gap(ctx: Context, since: float) -> Iterator[str]:
    if (cut := sources.get(ctx, sources.CUT)).cursor and cut.tried_at >= since:
        yield f"Mentions before {moment(cut.cursor).astimezone():%a %d %b %H:%M} were not scanned."


def _made(step: history.Step) -> dict[str, object]:
    return {} if "before" in step.fields else step.fields


def _approvals(ctx: Context) -> Iterator[str]:
    for entry in proposal_entries.provide(ctx):
        if entry.counted:
            yield f"{entry.title} ({entry.subject})\n{entry.detail}"
    for entry in (*github_entries.provide(ctx), *ticket_entries.provide(ctx)):
        if entry.type == "decision":
            yield f"{entry.title} ({entry.item})"
    for kind in (TASK, LESSON):
        for item in items.in_state(ctx.db, kind.name, "proposed"):
            yield f"A {kind.name}: {item.title} ({item.short})\n{item.ask}".strip()


def _waiting(ctx: Context) -> Iterator[str]:
    asked = items.in_state(ctx.db, OUTREACH.name, "sent")
    for item in [*asked, *items.in_state(ctx.db, "my-pr", "awaiting-review")]:
        if item.to and not item.draft:
            waited = age(ctx.clock() - item.moved_at.timestamp())
            yield f"{item.to}, for {waited}: {item.title} ({item.short})"


def _standups(ctx: Context, members: Members) -> Iterator[str]:
    monday = moment(ctx.clock() - WEEK_SECONDS).astimezone().replace(hour=0, minute=0, second=0)
    for summary in standup.of_each_active(ctx, members, monday.timestamp()):
        yield "\n".join(standup.lines(summary, markdown=False)).strip()


def _shortened(lines: list[str]) -> list[str]:
    more = len(lines) - LINES
    return [*lines[:LINES], f"and {more} more"] if more > 0 else lines
