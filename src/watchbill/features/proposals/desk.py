"""Making proposals and moving them. All of it runs inside a write to the ledger."""

import secrets
from typing import Any

import msgspec

from watchbill.core import journal, outbox
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.privacy import without_keys
from watchbill.core.text import digest, one_line, without_controls
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.model import Extension, Item
from watchbill.features.proposals import showing, table
from watchbill.features.proposals.model import MOVES, OPEN, Proposal, State, Write, write_of

KIND = "proposal"
MAX_CHARACTERS = 60_000
MAX_PENDING = 100  # For one item.
APPROVAL_SECONDS = 3600  # What could not go out in this time is not sent on an old yes.


def propose(
    ledger: Book,
    item: Item,
    write: Write,
    *,
    facts: object = (),
    read_at: float = 0,
    background: str = "",
) -> Proposal:
    """Gives the earlier one if the same was proposed on the same `facts`, whatever became of it.

    Only one that went stale or has lapsed is made again, on facts that were `read_at` a later time.
    """
    write = cleaned(write)
    slot = digest(write.service, write.action, write.place, write.slot, length=16)
    key, earlier = digest(write, facts, length=16), table.in_slot(ledger.db, slot)
    same = [each for each in earlier if each.key == key and each.state is not State.WITHDRAWN]
    if not write.can_lapse:  # Two machines may each have proposed it.
        same.sort(key=lambda each: each.state is State.DONE)
    if same:
        is_over = same[-1].state is State.STALE or (
            write.can_lapse and same[-1].state is State.DONE
        )
        if not (is_over and read_at > same[-1].moved_at):
            return same[-1]
    for each in earlier:
        if each.state is State.PENDING:
            move(ledger, each, State.WITHDRAWN, why="A newer one took its place.")
    return make(ledger, item, write, key=key, slot=slot, background=background)


def make(
    ledger: Book, item: Item, write: Write, *, key: str, slot: str, background: str, mark: str = ""
) -> Proposal:
    if not item.is_open:
        raise Refused(f"{item.id} is {item.state}.", remedy="Nothing more goes out for it.")
    if (
        sum(each.state is State.PENDING for each in table.of_item(ledger.db, item.id))
        >= MAX_PENDING
    ):
        raise Refused(f"{MAX_PENDING} proposals wait on {item.id}.", remedy="Let those be decided.")
    while table.get(ledger.db, new_id := f"p{secrets.token_hex(3)}"):
        pass
    ledger.writer.record(
        table.MAKE,
        new_id,
        item=item.id,
        state=State.PENDING,
        author=ledger.ctx.caller.agent or "you",
        service=write.service,
        action=write.action,
        place=write.place,
        key=key,
        slot=slot,
        mark=mark or secrets.token_hex(8),
        background=without_keys(without_controls(background[:MAX_CHARACTERS])).strip(),
        **content(write),
    )
    return known(ledger.ctx, new_id)


def content(write: Write) -> dict[str, Any]:
    return {"title": one_line(write.title()), "payload": msgspec.to_builtins(write)}


def as_approved(proposal: Proposal) -> dict[str, Any]:
    """For the record of its sending, which another machine's edit must not reword."""
    return {"title": proposal.title, "payload": proposal.payload}


def twin(ctx: Context, proposal: Proposal) -> Proposal | None:
    """The same thing as another machine proposed it, if that is the one to go out."""

    def rank(it: Proposal) -> tuple[bool, float, str]:
        return it.state is State.PENDING, it.moved_at, it.id

    for other in table.in_slot(ctx.db, proposal.slot):
        is_same = proposal.version == 1 or other.payload == proposal.payload
        if not is_same or other.key != proposal.key or other.mark == proposal.mark:
            continue
        if other.state is State.DONE:
            if other.moved_at >= proposal.created_at or not write_of(ctx, other).can_lapse:
                return other
        elif other.state is State.UNKNOWN or (other.state in OPEN and rank(other) < rank(proposal)):
            return other
    return None


def cleaned(write: Write) -> Write:
    """What is shown is what is sent, so neither holds a control character or a secret."""

    def clean(value: object) -> object:
        if isinstance(value, dict):
            return {name: clean(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [clean(each) for each in value]
        return without_keys(without_controls(value)).strip() if isinstance(value, str) else value

    if len(showing.payload(write)) > MAX_CHARACTERS:
        raise Misuse(f"It is over {MAX_CHARACTERS:,} characters.", remedy="Shorten it.")
    fields = msgspec.to_builtins(write)
    return msgspec.convert(
        {name: each if name in write.names else clean(each) for name, each in fields.items()},
        type(write),
    )


def move(ledger: Book, proposal: Proposal, state: State, **fields: Any) -> Proposal:
    """`proposal` must have been read in this transaction."""
    is_edit = state is proposal.state is State.PENDING
    if not is_edit and state not in MOVES.get(proposal.state, ()):
        raise Refused(
            f"{proposal.id} is {state_of(ledger.ctx, proposal)}, so it cannot be {state}.",
            remedy=f"See `watchbill proposal show {proposal.id}`.",
        )
    fields |= {"before": proposal.state, "state": state, "actor": ledger.actor}
    ledger.writer.record(table.MOVE, proposal.id, **fields)
    return known(ledger.ctx, proposal.id)


def approve(ledger: Book, proposal: Proposal, grant: str = "") -> Proposal:
    """The row commits with the approval, and a second approval finds the proposal moved on."""
    lane = f"{proposal.service} {proposal.place}"
    row = outbox.add(ledger.db, KIND, lane, proposal.id.encode(), ledger.now, APPROVAL_SECONDS)
    seen = journal.seen(ledger.db, proposal.id)
    return move(ledger, proposal, State.APPROVED, errand=row, grant=grant, why="", seen=seen)


def recall(ledger: Book, proposal: Proposal, state: State, why: str = "") -> bool:
    """False if it is too late for that."""
    if proposal.state is State.APPROVED:
        row = outbox.get(ledger.db, proposal.errand)
        if row is None or row.state != outbox.State.QUEUED:
            return False
        outbox.update(ledger.db, row, state=outbox.State.CANCELLED)
    elif proposal.state is not State.PENDING or state is State.PENDING:
        return False
    move(ledger, proposal, state, why=why, errand="", grant="", version=proposal.version + 1)
    return True


def state_of(ctx: Context, proposal: Proposal) -> State:
    row = outbox.get(ctx.db, proposal.errand) if proposal.state is State.APPROVED else None
    return State.EXECUTING if row and row.state != outbox.State.QUEUED else proposal.state


def known(ctx: Context, name: str) -> Proposal:
    """By its id, the start of that, or the id of any entry that it has had."""
    start = name.strip().lower().partition(".")[0]
    found = table.starting_with(ctx.db, start) if len(start) > 2 else []
    if len(found) != 1:
        raise Refused(
            f"{one_line(name, 40)!r} fits {'several proposals' if found else 'no proposal'}.",
            remedy="`watchbill proposal list` gives their ids.",
        )
    return found[0]


class InLedger(Extension):
    journalled = ("proposals",)

    def moved(self, book: Book, item: Item) -> None:
        for each in () if item.is_open else table.of_item(book.db, item.id):
            recall(book, each, State.WITHDRAWN, f"Its item is {item.state}.")

    def arrived(self, book: Book, item: Item, before: Item | None) -> None:
        self.moved(book, item)

    def vanished(self, book: Book, item_id: str) -> None:
        for each in table.of_item(book.db, item_id):
            recall(book, each, State.WITHDRAWN, "Its item was pruned.")

    def needs(self, ctx: Context) -> set[str]:
        return {each.item for each in table.in_states(ctx.db, OPEN)}
