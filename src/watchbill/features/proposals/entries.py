"""Proposals in the inbox: those that wait, those that are held up, and those that went wrong."""

from collections.abc import Iterator

from watchbill.core import outbox
from watchbill.core.context import Context
from watchbill.core.entries import Action, Arguments, Entry, entry_id, moment
from watchbill.features.ledger import items
from watchbill.features.proposals import desk, execution, table
from watchbill.features.proposals.model import OPEN, Editable, Proposal, State, Unreadable, write_of
from watchbill.features.proposals.showing import stamp, whole

SHOWN_SECONDS = 14 * 86400  # Of one that has failed.
HELD_UP_SECONDS = 10


def provide(ctx: Context) -> Iterator[Entry]:
    for each in table.in_states(ctx.db, OPEN):
        if each.state is State.PENDING:
            yield _pending(ctx, each)
        elif each.state is State.UNKNOWN:
            yield _unknown(ctx, each)
        elif why := held_up(ctx, each):
            yield _waiting(ctx, each, why)
    for each in table.in_states(ctx.db, (State.FAILED, State.STALE), ctx.clock() - SHOWN_SECONDS):
        item = items.get(ctx.db, each.item)
        if item and item.is_open and table.in_slot(ctx.db, each.slot)[-1] == each:
            yield _failed(ctx, each)


def id_of(proposal: Proposal) -> str:
    return entry_id(proposal.id, stamp(proposal), proposal.state)


def held_up(ctx: Context, proposal: Proposal) -> str:
    row = outbox.get(ctx.db, proposal.errand)
    if row is None or row.state not in outbox.OPEN or row.why == execution.UNDOABLE:
        return ""
    return row.why if ctx.clock() - row.created_at > HELD_UP_SECONDS else ""


def _waiting(ctx: Context, proposal: Proposal, why: str) -> Entry:
    if desk.state_of(ctx, proposal) is State.EXECUTING:
        lead = f"It was sent, and its result has yet to be seen: {why.rstrip('.')}."
        return _entry(ctx, proposal, "waiting", lead)
    back = Action("reject", "x", "proposal undo", {"proposal": proposal.id}, label="take back")
    return _entry(ctx, proposal, "waiting", f"It is approved, but waits because {why}.", back)


def _pending(ctx: Context, proposal: Proposal) -> Entry:
    this: Arguments = {"proposal": proposal.id}
    reject = Action("reject", "x", "proposal reject", this, decides=True)
    try:
        write = write_of(ctx, proposal)
    except Unreadable:
        return _entry(ctx, proposal, proposal.action, "", reject)
    exactly = this | {"version": stamp(proposal)}
    actions = [
        Action(
            *("approve", "a", "proposal approve", exactly),
            decides=True,
            label=write.verb,
            undo=Action("undo", "u", "proposal undo", this),
            whole=True,
        ),
        reject,
        Action("reject with reason", "X", "proposal reject", this, "why", decides=True),
    ]
    if isinstance(write, Editable):
        actions.insert(
            1, Action("edit", "e", "proposal edit", this, takes_terminal=True, draft=write.text())
        )
    return _entry(ctx, proposal, proposal.action, "", *actions)


def _unknown(ctx: Context, proposal: Proposal) -> Entry:
    def settling(name: str, key: str, outcome: str, label: str) -> Action:
        arguments: Arguments = {"proposal": proposal.id, "outcome": outcome}
        return Action(name, key, "proposal settle", arguments, decides=True, label=label)

    lead = f"It may or may not have happened, and will not be sent again. {proposal.why}"
    actions = (
        settling("approve", "a", "", "look again"),
        settling("reject", "x", "failed", "it did not happen"),
        settling("done", "D", "done", "it happened"),
    )
    return _entry(ctx, proposal, State.UNKNOWN, lead, *actions)


def _failed(ctx: Context, proposal: Proposal) -> Entry:
    this: Arguments = {"proposal": proposal.id}
    again = Action("approve", "a", "proposal retry", this, decides=True, label="propose again")
    actions = (again,) if proposal.state is State.FAILED else ()
    return _entry(ctx, proposal, proposal.state, f"It was not done. {proposal.why}", *actions)


def _entry(ctx: Context, proposal: Proposal, reason: str, lead: str, *actions: Action) -> Entry:
    return Entry(
        id=id_of(proposal),
        type="proposal",
        reason=reason,
        name=proposal.place.rpartition("/")[2] or proposal.id,
        title=proposal.title,
        detail=f"{lead}\n\n{whole(ctx, proposal)}".strip(),
        since=moment(proposal.moved_at if lead else proposal.created_at),
        item=proposal.item,
        concerns=(proposal.item,) if proposal.state is State.PENDING else (),
        actions=actions,
        facts={"proposal": proposal.id, "from": proposal.author},
        counted=proposal.state is not State.APPROVED,
        dismissible=proposal.state not in OPEN,
    )
