"""`event`: how another tool reports its sessions."""

from typing import Annotated

from msgspec import Struct

from watchbill.core.context import Context
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Output
from watchbill.features.sessions import reported
from watchbill.features.sessions.model import GROUP


class Receipt(Struct):
    session: str
    applied: bool


def _show_receipt(it: Receipt, ctx: Context) -> Output:
    return [] if it.applied else ["Ignored: the event is late or repeated."]


@operation("event", group=GROUP, show=_show_receipt, current=False)
def event(ctx: Context, event: Annotated[str, "One JSON object, or -.", FROM_STDIN]) -> Receipt:
    """Report that another tool's session is stuck, unstuck or ended."""
    session, applied = reported.apply(ctx, reported.parse(event))
    return Receipt(session.id, applied)
