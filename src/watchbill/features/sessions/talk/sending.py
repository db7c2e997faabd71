"""`send`: a message to one session or several."""

import time
from typing import Annotated

from watchbill.adapters.host import daemon
from watchbill.core import outbox, store
from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.errors import Misuse, Refused, Unsure
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.outbox import Row, State
from watchbill.features.sessions import elsewhere
from watchbill.features.sessions.finding import as_subject, resolve
from watchbill.features.sessions.model import GROUP
from watchbill.features.sessions.talk import messages, target
from watchbill.features.sessions.talk.following import follow
from watchbill.features.sessions.talk.receipts import Sent, of_row, on_host, show_sent

SEND_SECONDS = 3  # How long `send` stays to see a message arrive, if nothing holds it.


def _any_lost(it: Sent | list[Sent]) -> bool:
    return any(
        each.state in (State.FAILED, State.UNCONFIRMED)
        or each.ended not in (None, "stopped", "question")
        for each in (it if isinstance(it, list) else [it])
    )


@operation(
    "send",
    group=GROUP,
    show=show_sent,
    failed=_any_lost,
    lasts_if="wait",
    doing="Waiting for the session",
)
def send(
    ctx: Context,
    session: Annotated[str, "A session's id, exact name or pane id, or several with commas."],
    text: Annotated[str, "The message, or -.", FROM_STDIN],
    *,
    wait: Annotated[bool, "Wait for the turn that it starts, and print the reply."] = False,
) -> Sent | list[Sent]:
    """Send a message. It is queued until the session is at an empty prompt."""
    is_one = as_subject(ctx, session) and not elsewhere.of(ctx, session)
    names = [session] if is_one else [name.strip() for name in session.split(",")]
    away = {name: far for name in names if (far := elsewhere.of(ctx, name))}
    sessions = {it.id: it for it in (resolve(ctx, name) for name in names if name not in away)}
    if wait and away and len(names) > 1:
        raise Misuse("--wait takes one session of a host at a time.", remedy="Send to each apart.")
    if away and len(names) == 1:
        return _send_far(ctx, away[names[0]], text, wait=wait)
    distant = {elsewhere.summary(ctx, far).id: far for far in away.values()}
    if ctx.caller.session in sessions and wait:
        raise Misuse("A session would wait for itself for ever.", remedy="Leave out --wait.")
    daemon.start(ctx)
    with store.transaction(ctx.db):
        ids = [messages.enqueue(ctx, each, text) for each in sessions.values()]

    def is_settled(row: Row) -> bool:
        if not wait:
            behind = (
                row.id != next(iter(outbox.rows(ctx.db, outbox.OPEN, row.kind, row.target)), row).id
            )
            return row.state not in outbox.OPEN or bool(row.why) or behind
        if row.state == State.DONE:
            messages.keep_reply(ctx, row, target.stored(ctx, row.target))
            return messages.reply(row) is not None
        return row.state not in outbox.OPEN

    deadline = time.monotonic() + (float("inf") if wait else SEND_SECONDS)
    sent = [of_row(follow(ctx, each, is_settled, deadline - time.monotonic())) for each in ids]
    sent += [_among_others(ctx, far, text) for far in distant.values()]
    return sent if len(names) > 1 else sent[0]


def _send_far(ctx: Context, far: elsewhere.Far, text: str, *, wait: bool = False) -> Sent:
    return on_host(far, far.run(ctx, "send", Sent, session=far.there, text=text, wait=wait))


def _among_others(ctx: Context, far: elsewhere.Far, text: str) -> Sent:
    """A failure must not hide that the others have got it."""
    try:
        return _send_far(ctx, far, text)
    except Refused as error:
        known = elsewhere.summary(ctx, far)
        return Sent(
            id="",
            state=State.UNCONFIRMED if isinstance(error, Unsure) else State.FAILED,
            session=known.id,
            name=known.name,
            why=error.cause,
            since=moment(ctx.clock()),
            text=text,
            reply=None,
            ended=None,
        )
