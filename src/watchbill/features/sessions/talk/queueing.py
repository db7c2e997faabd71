"""Listing the messages that wait, and taking one back."""

from typing import Annotated

from watchbill.core import outbox
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.core.outbox import State
from watchbill.core.output import Output, Table
from watchbill.core.text import age, one_line
from watchbill.features.sessions import elsewhere
from watchbill.features.sessions.model import GROUP
from watchbill.features.sessions.talk import messages
from watchbill.features.sessions.talk.receipts import Sent, of_row, on_host, show_sent


def _show_queue(found: list[Sent], ctx: Context) -> Output:
    now = ctx.clock()
    rows = [
        (s.id, s.name, s.state, age(now - s.since.timestamp()), one_line(s.text, 30), s.why or "")
        for s in found
    ]
    return [
        Table(("ID", "TO", "STATE", "AGE", "TEXT", "WHY"), rows) if rows else "Nothing is queued."
    ]


@operation("queue", group=GROUP, show=_show_queue)
def queue(
    ctx: Context, *, all: Annotated[bool, "Also list the settled ones."] = False
) -> list[Sent]:
    """List the messages that are queued or unconfirmed, and why."""
    states = tuple(State) if all else (*outbox.OPEN, State.UNCONFIRMED)
    found, heads = [], dict[str, str]()
    for row in outbox.rows(ctx.db, states, messages.KIND):
        head = heads.setdefault(row.target, row.id) if row.state in outbox.OPEN else row.id
        found.append(of_row(row if head == row.id else row._replace(why=f"it comes after {head}")))
    return found


@operation("cancel", group=GROUP, show=show_sent, current=False)
def cancel(ctx: Context, message: Annotated[str, "The id that `send` or `queue` gave."]) -> Sent:
    """Take back a queued message, or stop looking for one that is in doubt."""
    if far := elsewhere.of(ctx, message):
        return on_host(far, far.run(ctx, "cancel", Sent, message=far.there))
    row = outbox.get(ctx.db, message)
    if row is None or row.kind != messages.KIND:
        raise Refused(f"There is no message {message!r}.", remedy="`watchbill queue` lists them.")
    if not ctx.caller.session or ctx.caller.session != messages.letter(row).sender:
        ctx.require_user("cancel another's message")
    why = (
        ""
        if row.state in (State.QUEUED, State.FAILED)
        else "It may have arrived, or be in the input box."
    )
    if row.state == State.DONE or not outbox.update(ctx.db, row, state=State.CANCELLED, why=why):
        raise Refused(
            "It is too late: that message has gone.", remedy="See `watchbill queue --all`."
        )
    return of_row(row._replace(state=State.CANCELLED, why=why))
