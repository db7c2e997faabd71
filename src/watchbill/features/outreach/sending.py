"""A message to a person, on any channel, as a proposal's write."""

import re
from typing import ClassVar, Self

from msgspec.structs import replace

from watchbill.core.context import Context
from watchbill.core.errors import Misuse
from watchbill.core.text import digest, one_line
from watchbill.features.ledger import items
from watchbill.features.ledger.book import Book
from watchbill.features.outreach import channels, rules, table
from watchbill.features.outreach.channels import Address, Letter
from watchbill.features.proposals import desk
from watchbill.features.proposals import table as proposal_table
from watchbill.features.proposals.model import (
    Editable,
    Outlet,
    Proposal,
    Stale,
    State,
    Trip,
    write_of,
)

SERVICE = "outreach"
UNDER_WAY_SECONDS = 60
REPLY = "reply"  # To something that was asked of the user, so no answer is waited for.


class Message(Editable, frozen=True, kw_only=True):
    service: ClassVar[str] = SERVICE
    action: ClassVar[str] = "message"
    verb: ClassVar[str] = "send"
    item: str
    channel: str
    address: Address
    subject: str = ""
    body: str
    type: str = rules.FIRST
    adds_to: str = ""

    @property
    def place(self) -> str:
        return re.split(r" \(|, (?:by|in|on|as|with) ", self.address.label)[0]

    @property
    def slot(self) -> object:
        return self.item, self.type

    @property
    def to(self) -> str:
        """As its record on an item names the addressee."""
        return self.address.person

    def title(self) -> str:
        lead = {rules.NUDGE: "Nudge", REPLY: "Reply to"}.get(self.type, "To")
        return f"{lead} {self.place}: {one_line(self.body, 80)}"

    def shown(self) -> str:
        lines = [f"In your name, on {self.channel}, to: {one_line(self.address.label, 1000)}"]
        subject = one_line(self.address.subject or self.subject, 1000)
        lines += [f"Subject: {subject}"] * (self.channel == "email")
        return "\n".join([*lines, "", self.body])

    def text(self) -> str:
        return self.body

    def with_text(self, text: str) -> Self:
        if not text.strip():
            raise Misuse("The text is empty.", remedy="Give some, or reject the proposal.")
        return replace(self, body=text)

    def check(self, trip: Trip) -> None:
        for earlier in (write_of(trip.ctx, each) for each in _tries(trip)):
            if earlier != self and (ref := earlier.find(Trip(trip.ctx, trip.proposal))):
                raise Stale(f"It has gone out already, in other words: {ref}")
        self.check_facts(trip)

    def check_facts(self, trip: Trip) -> None:
        ctx, item = trip.ctx, items.get(trip.ctx.db, self.item)
        parent = items.get(ctx.db, item.asked_for) if item and item.asked_for else None
        if self.type != rules.NUDGE:
            return
        if item is None or item.state != "sent" or (parent and not parent.is_open):
            raise Stale("It is no longer waited for.")
        channel, since = channels.required(ctx, self.channel), rules.waits_since(item)
        own = (each for each in item.messages if each.channel == self.channel)
        for conversation in dict.fromkeys(c for each in own for c in each.conversations):
            for heard in channel.since(ctx, conversation, since):
                # One that was known to answer nothing when this was proposed is no bar.
                is_known = heard.at < trip.proposal.created_at and table.is_placed(
                    ctx.db, heard.key
                )
                if not (heard.is_mine or heard.is_quiet or is_known) and heard.at > since:
                    raise Stale(f"{heard.name} has written since: {heard.ref}")

    def send(self, trip: Trip) -> None:
        trip.keep(channels.required(trip.ctx, self.channel).send(trip.ctx, self._letter(trip)))

    def find(self, trip: Trip) -> str:
        ctx, since = trip.ctx, _tries(trip)[0].created_at
        return channels.required(ctx, self.channel).find(ctx, self._letter(trip), since, trip.note)

    def recorded_on(self) -> tuple[str, ...]:
        return (self.item,)

    def rejected(self, ledger: Book, proposal: Proposal, why: str) -> None:
        if why:
            ledger.note(ledger.get(self.item), "rejected", why)

    def _letter(self, trip: Trip) -> Letter:
        mark = digest(trip.proposal.mark, self.body, length=16)
        return Letter(self.address, one_line(self.subject), self.body, mark)


def _tries(trip: Trip) -> list[Proposal]:
    """This proposal, and those of which it is the retry."""
    found = proposal_table.in_slot(trip.ctx.db, trip.proposal.slot)
    return [each for each in found if each.mark == trip.proposal.mark]


def is_under_way(ctx: Context) -> bool:
    """A message may have arrived, and been answered, before it is recorded on its item."""
    recent = proposal_table.in_states(ctx.db, (State.APPROVED,), ctx.clock() - UNDER_WAY_SECONDS)
    return any(p.service == SERVICE and desk.state_of(ctx, p) is State.EXECUTING for p in recent)


OUTLET = Outlet((Message,), {})
