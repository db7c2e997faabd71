"""What became of a message, as commands give it."""

from datetime import datetime

from msgspec import Struct

from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.outbox import Row, State
from watchbill.core.output import Output
from watchbill.features.sessions import elsewhere
from watchbill.features.sessions.talk import messages

_WORDS: dict[str, str] = {State.STARTED: "queued", State.DONE: "delivered"}


class Sent(Struct, kw_only=True):
    id: str
    state: str
    session: str
    name: str
    why: str | None
    since: datetime
    text: str
    reply: str | None
    ended: str | None  # How the turn that it started ended: stopped, limit, and so on.


def show_sent(it: Sent | list[Sent], ctx: Context) -> Output:
    lines = []
    for each in it if isinstance(it, list) else [it]:
        if each.reply is not None:
            lines.append(f"{each.name}:\n{each.reply}\n" if isinstance(it, list) else each.reply)
        elif each.state == "queued":
            because = f", because {each.why}" if each.why else ""
            lines.append(f"Queued for {each.name} as {each.id}{because}.")
        else:
            lines.append(f"{each.name}: {each.state}. {each.why or ''}".strip())
    return lines


def of_row(row: Row) -> Sent:
    letter, reply = messages.letter(row), messages.reply(row)
    return Sent(
        id=row.id,
        state=_WORDS.get(row.state, row.state),
        session=row.target,
        name=letter.to,
        why=row.why or None,
        since=moment(row.created_at),
        text=letter.message.text,
        reply=reply.text if reply else None,
        ended=reply.reason if reply else None,
    )


def on_host(far: elsewhere.Far, it: Sent) -> Sent:
    it.id, it.session, it.name = (f"{far.host}/{each}" for each in (it.id, it.session, it.name))
    return it
