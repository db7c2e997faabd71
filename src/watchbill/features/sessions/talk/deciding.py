"""`decide`: the user's answer to a session's request."""

from typing import Annotated

import msgspec
from msgspec import Struct

from watchbill.adapters.agents.courier import Answer, Verdict
from watchbill.adapters.host import daemon
from watchbill.core import outbox
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.core.outbox import State
from watchbill.core.output import Output
from watchbill.core.text import without_controls
from watchbill.features.sessions import entries
from watchbill.features.sessions.talk import answers, target
from watchbill.features.sessions.talk.following import follow
from watchbill.features.sessions.talk.sending import send


class Answered(Struct):
    session: str
    name: str
    state: str  # `answered`, or `unconfirmed` if the request was still there afterwards.


def _show_answered(it: Answered, ctx: Context) -> Output:
    if it.state == "answered":
        return [f"Answered {it.name}."]
    return [f"The answer was sent, but {it.name} has not moved on. Look at its pane."]


@operation(
    "decide",
    group=None,
    show=_show_answered,
    user_only=True,
    failed=lambda it: it.state != "answered",
)
def decide(
    ctx: Context,
    entry: Annotated[str, "The entry's id."],
    verdict: Annotated[Verdict, "What to answer."],
    text: Annotated[str, "The reply, or the reason for a denial."] = "",
) -> Answered:
    """What `approve`, `reject` and `answer` do for a session's entry."""
    verdict, text = Verdict(verdict), without_controls(text).strip()
    session = target.stored(ctx, entry.partition(".")[0])
    shown, need = entries.entry_of(session, 0), session.reading.need
    offered = [action.arguments.get("verdict") for action in shown.actions] if shown else []
    if not (shown and need and shown.id == entry and verdict in offered):
        raise answers.gone()
    replies = answers.replies(need.questions, text) if verdict is Verdict.REPLY else ()
    if need.by_message:
        send(ctx, session.id, "\n".join(", ".join(reply) for reply in replies))
        return Answered(session.id, session.name, "answered")
    answer = Answer(
        verdict, need, session.asked_at, text if verdict is Verdict.DENY else "", replies
    )
    daemon.start(ctx)
    payload = msgspec.json.encode(answers.Decision(entry, answer))
    row_id = outbox.add(
        ctx.db, answers.KIND, session.id, payload, ctx.clock(), answers.EXPIRES_SECONDS
    )
    row = follow(ctx, row_id, lambda row: row.state not in outbox.OPEN, 20)
    if row.state == State.FAILED:
        cause, _, remedy = row.why.partition("\n")
        cause = cause if remedy else f"Nothing was sent to {session.name}, because {cause}."
        raise Refused(cause, remedy=remedy or "Try again, or answer in its pane.")
    return Answered(
        session.id, session.name, "answered" if row.state == State.DONE else "unconfirmed"
    )
