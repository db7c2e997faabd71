"""Reading proposals, and the user's decisions on them."""

import contextlib
from datetime import datetime
from typing import Annotated

from msgspec import Struct

from watchbill.adapters.host import daemon, editor
from watchbill.core import lease, outbox
from watchbill.core.context import Context
from watchbill.core.dates import parse_moment
from watchbill.core.entries import moment
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Output, table_of
from watchbill.core.text import age
from watchbill.features.ledger import book
from watchbill.features.proposals import desk, entries, execution, showing, table
from watchbill.features.proposals.model import (
    GROUP,
    OPEN,
    Editable,
    Proposal,
    State,
    Unreadable,
    write_of,
)

Name = Annotated[str, "The proposal's id or its start, or its entry's id."]


class View(Struct):
    id: str
    item: str
    state: str
    title: str
    text: str  # All that would be sent, and its background.
    author: str
    service: str
    action: str
    place: str
    payload: dict[str, object]
    version: str
    since: datetime
    grant: str
    why: str
    ref: str


def view(ctx: Context, it: Proposal) -> View:
    return View(
        *(it.id, it.item, desk.state_of(ctx, it), it.title, showing.whole(ctx, it), it.author),
        *(it.service, it.action, it.place, it.payload, showing.stamp(it), moment(it.moved_at)),
        *(it.grant, it.why or entries.held_up(ctx, it), it.ref),
    )


def show_one(it: View, ctx: Context) -> Output:
    is_next = it.state == State.PENDING and ctx.caller.is_user
    step = (
        f"It goes out once you approve it, in the inbox or by: watchbill proposal approve {it.id}"
    )
    return [_lead(it), step] if is_next else [_lead(it)]


def _lead(it: View) -> str:
    stop = "" if it.title.endswith(tuple(".?!…")) else "."
    return " ".join(filter(None, [f"{it.id} is {it.state}: {it.title}{stop}", it.why, it.ref]))


def _show_list(found: list[View], ctx: Context) -> Output:
    if not found:
        return ["No proposal fits."]
    columns = {
        "ID": [it.id for it in found],
        "STATE": [it.state for it in found],
        "FOR": [age(ctx.clock() - it.since.timestamp()) for it in found],
        "BY GRANT": [it.grant for it in found],
        "WHAT": [it.title for it in found],
    }
    return [table_of(columns)]


@operation("proposal list", group=GROUP, show=_show_list, current=False)
def list_(
    ctx: Context,
    *,
    all: Annotated[bool, "Also the settled ones."] = False,
    automatic: Annotated[bool, "Only those that a standing approval let through."] = False,
    since: Annotated[str, "How far back the settled ones go."] = "30d",
) -> list[View]:
    """List the outward actions that are proposed or under way."""
    settled = [state for state in State if state not in OPEN] if all or automatic else []
    found = table.in_states(ctx.db, settled, parse_moment(since, ctx.clock()))
    found += table.in_states(ctx.db)
    return [view(ctx, each) for each in found if each.grant or not automatic]


def _show_whole(it: View, ctx: Context) -> Output:
    return [_lead(it), "", it.text]


@operation("proposal show", group=GROUP, show=_show_whole, current=False)
def show(ctx: Context, proposal: Name) -> View:
    """Show all that a proposal would send, and to whom."""
    return view(ctx, desk.known(ctx, proposal))


def _show_approved(found: list[View], ctx: Context) -> Output:
    seconds = ctx.settings.inbox.undo_seconds
    when = f"in {seconds:g} s, unless you undo it (u)" if seconds else "now"
    lines = [f"Goes out {when}: {each.title}" for each in found]
    lines += [f"(watchbill proposal undo {each.id})" for each in found if seconds]
    return lines or ["Nothing was approved."]


@operation(
    "proposal approve", group=GROUP, show=_show_approved, current=False, local=True, user_only=True
)
def approve(
    ctx: Context,
    proposal: Name,
    more: Annotated[list[str] | None, "Others to approve with it."] = None,
    *,
    version: Annotated[str, "Only if it is still this version, as `proposal show` gave it."] = "",
    yes: Annotated[bool, "Do not show it and ask."] = False,
) -> list[View]:
    """Show proposals in full, and approve them. Each is checked again just before it goes out."""
    found = list({it.id: it for it in (_seen(ctx, n) for n in (proposal, *(more or ())))}.values())
    lease.require(ctx, "send proposals")
    for each in found:
        write_of(ctx, each)  # What cannot be shown cannot be approved.
    if version and len(found) > 1:
        raise Misuse("A version is that of one proposal.", remedy="Approve them one by one.")
    if version and version != showing.stamp(found[0]):
        raise _changed(found[0])
    if ctx.confirm and not yes:
        shown = [f"{each.id}: {each.title}\n\n{showing.whole(ctx, each)}\n" for each in found]
        if not ctx.confirm(shown, "Send this in your name?", False):
            return []
    elif not (yes or version):
        raise Misuse(
            "There is no terminal to ask in.", remedy="Read it, and add --version or --yes."
        )
    daemon.start(ctx)
    with book.writing(ctx) as ledger:
        for each in found:
            if showing.stamp(desk.known(ctx, each.id)) != showing.stamp(each):
                raise _changed(each)
        approved = [desk.approve(ledger, desk.known(ctx, each.id)) for each in found]
    return [view(ctx, each) for each in approved]


@operation("proposal undo", group=GROUP, show=show_one, current=False, user_only=True)
def undo(ctx: Context, proposal: Name) -> View:
    """Take an approval back, if it has yet to go out."""
    with book.writing(ctx) as ledger:
        if not desk.recall(ledger, found := desk.known(ctx, proposal), State.PENDING):
            raise Refused(
                f"{found.id} is {desk.state_of(ctx, found)}, so there is no approval to take back.",
                remedy=f"See `watchbill proposal show {found.id}`.",
            )
    return show.run(ctx, found.id)


@operation("proposal reject", group=GROUP, show=show_one, current=False, user_only=True)
def reject(
    ctx: Context,
    proposal: Name,
    *,
    why: Annotated[str, "A note for the worker that drafted it, or -.", FROM_STDIN] = "",
) -> View:
    """Reject a proposal. It is not made again until the facts change."""
    with book.writing(ctx) as ledger:
        why = ledger.clean("note", why)
        found = desk.move(ledger, desk.known(ctx, proposal), State.REJECTED, why=why)
        with contextlib.suppress(Unreadable):
            write_of(ctx, found).rejected(ledger, found, why)
    return view(ctx, found)


@operation("proposal edit", group=GROUP, show=show_one, current=False, local=True, user_only=True)
def edit(
    ctx: Context,
    proposal: Name,
    text: Annotated[str, "Its new text, or -. Without it, $EDITOR opens.", FROM_STDIN] = "",
) -> View:
    """Change what a proposal would send. The new version needs its own approval."""
    found = desk.known(ctx, proposal)
    write = _editable(ctx, found)
    if not (text or ctx.terminal):
        raise Misuse(
            "There is no terminal for an editor.", remedy="Give the text, or - to pipe it."
        )
    if found.state is not State.PENDING:  # First, or the old words would go out meanwhile.
        with book.writing(ctx) as ledger:
            if not desk.recall(ledger, desk.known(ctx, found.id), State.PENDING):
                raise Refused(
                    f"{found.id} is {desk.state_of(ctx, found)}, so it cannot be changed.",
                    remedy=f"See `watchbill proposal show {found.id}`.",
                )
            found = desk.known(ctx, found.id)
        write = _editable(ctx, found)
    draft = ctx.paths.state / f"{found.id}.md"
    try:
        new = desk.cleaned(write.with_text(text or editor.edit(draft, write.text(), ctx.env)))
        with book.writing(ctx) as ledger:
            if desk.known(ctx, found.id) != found:
                raise _changed(found)
            if new != write:
                fields = desk.content(new) | {"version": found.version + 1}
                found = desk.move(ledger, found, State.PENDING, **fields)
    except Refused as error:
        kept = f" Your text is kept in {draft}." if draft.exists() else ""
        raise type(error)(error.cause, remedy=error.remedy + kept) from None
    draft.unlink(missing_ok=True)
    return view(ctx, found)


@operation("proposal retry", group=GROUP, show=show_one, current=False, user_only=True)
def retry(ctx: Context, proposal: Name) -> View:
    """Propose again what has failed or was rejected. It needs a new approval."""
    with book.writing(ctx) as ledger:
        found = desk.known(ctx, proposal)
        latest = table.in_slot(ctx.db, found.slot)[-1]
        if found != latest or found.state in (*OPEN, State.DONE):
            raise Refused(
                f"{latest.id} is {desk.state_of(ctx, latest)}.",
                remedy="Only the latest of its kind is proposed again, if it was not done.",
            )
        same = {"key": found.key, "slot": found.slot, "mark": found.mark}
        item, write = ledger.get(found.item), write_of(ctx, found)
        made = desk.make(ledger, item, write, background=found.background, **same)
    return view(ctx, made)


@operation("proposal settle", group=GROUP, show=show_one, current=False, local=True, user_only=True)
def settle(
    ctx: Context,
    proposal: Name,
    outcome: Annotated[str, "`done` or `failed`. Without it, the service is asked again."] = "",
) -> View:
    """Say what became of a proposal whose outcome is unknown."""
    found, outcome = desk.known(ctx, proposal), outcome.strip().lower()
    if outcome not in ("", State.DONE, State.FAILED):
        raise Misuse(f"{outcome[:40]!r} is no outcome.", remedy="Give done or failed.")
    if found.state is not State.UNKNOWN:
        raise Refused(f"{found.id} is {desk.state_of(ctx, found)}.", remedy="Nothing is in doubt.")
    result = (State(outcome), "You said so.", "") if outcome else execution.look_now(ctx, found)
    with book.writing(ctx) as ledger:
        if row := outbox.get(ctx.db, found.errand):
            outbox.update(ctx.db, row, state=outbox.State.CANCELLED)
        return view(ctx, execution.settle(ledger, desk.known(ctx, found.id), *result))


def _seen(ctx: Context, name: str) -> Proposal:
    """An entry's id stands for the version that it showed."""
    found = desk.known(ctx, name)
    if "." in name and name.strip() != entries.id_of(found):
        raise _changed(found)
    return found


def _editable(ctx: Context, proposal: Proposal) -> Editable:
    if not isinstance(write := write_of(ctx, proposal), Editable):
        raise Refused(f"{proposal.id} has no text to change.", remedy="Approve it, or reject it.")
    return write


def _changed(proposal: Proposal) -> Refused:
    return Refused(
        f"{proposal.id} has changed since you saw it.",
        remedy=f"Look at it again: watchbill proposal show {proposal.id}",
    )


ALL = (list_, show, approve, undo, reject, edit, retry, settle)
