"""`approve`, `reject` and `answer`, for every kind of entry: each runs the entry's own action."""

from typing import Annotated, Any

from msgspec import Struct

from watchbill.core.context import Context
from watchbill.core.errors import Refused, RunInClient
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Output
from watchbill.features.inbox import view
from watchbill.features.inbox.operations import GROUP, offers

EntryId = Annotated[str, "The entry's id, which stands for exactly what it showed."]


class Decided(Struct):
    entry: str
    confirmed: bool
    message: str
    result: Any


def _show(it: Decided, ctx: Context) -> Output:
    return [it.message]


def _unconfirmed(it: Decided) -> bool:
    return not it.confirmed


@operation("approve", group=GROUP, show=_show, user_only=True, failed=_unconfirmed)
def approve(
    ctx: Context,
    entry: EntryId,
    *,
    always: Annotated[bool, "Also allow the same for the rest of the session."] = False,
) -> Decided:
    """Say yes to an entry: allow a request once, land a report, send a proposal."""
    return _act(ctx, entry, "always" if always else "approve")


@operation("reject", group=GROUP, show=_show, user_only=True, failed=_unconfirmed)
def reject(
    ctx: Context,
    entry: EntryId,
    *,
    why: Annotated[str, "A reason for the agent, or -.", FROM_STDIN] = "",
) -> Decided:
    """Say no to an entry: deny a request, reject a plan or a proposal."""
    return _act(ctx, entry, "reject with reason" if why else "reject", why)


@operation("answer", group=GROUP, show=_show, user_only=True, failed=_unconfirmed)
def answer(
    ctx: Context,
    entry: EntryId,
    text: Annotated[str, "An option's number or label, your own words, or -.", FROM_STDIN],
) -> Decided:
    """Answer a question, a finished turn or a mention, or send a report back."""
    return _act(ctx, entry, "answer", text)


def _act(ctx: Context, entry_id: str, name: str, text: str = "") -> Decided:
    entry = view.find_entry(ctx, entry_id)
    if entry.id != entry_id:
        raise Refused(
            f"A decision needs the entry's id. {entry.name} now shows: {entry.title}",
            remedy=f"If you mean that, give {entry.id}.",
        )
    action = next((action for action in entry.actions if action.name == name), None)
    if action is None:
        note = f" It can be answered {entry.facts['answer']}." if "answer" in entry.facts else ""
        raise Refused(
            f"That cannot be done with this entry.{note}", remedy=f"It offers: {offers(entry)}."
        )
    run = next(op for each in ctx.features for op in each.operations if op.name == action.operation)
    if run.local and ctx.daemon_env is not None:
        raise RunInClient
    result = run(ctx, **action.arguments, **({action.text: text} if action.text else {}))
    said = "\n".join(block for block in run.show(result, ctx) if isinstance(block, str))
    return Decided(entry.id, not (run.failed and run.failed(result)), said, result)


ALL = (approve, reject, answer)
