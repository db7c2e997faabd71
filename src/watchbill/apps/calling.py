"""Running an entry's action from a view that stays open."""

from typing import Any

from watchbill.apps import assembly
from watchbill.core import pause, spool
from watchbill.core.context import Context
from watchbill.core.entries import Arguments
from watchbill.core.errors import Refused
from watchbill.core.output import Handover, as_sentences
from watchbill.core.settings import Settings


class LastGood:
    """A view goes on with the settings that it had while their file is broken."""

    def __init__(self) -> None:
        self._settings = Settings()

    def apply_to(self, ctx: Context) -> Refused | None:
        ctx.fixed_settings = None
        try:
            self._settings = ctx.settings
        except Refused as error:
            ctx.fixed_settings = self._settings
            return error
        return None


def perform(ctx: Context, name: str, arguments: Arguments) -> tuple[Any, str]:
    """An operation's result, and how that reads as text."""
    operation, writes = assembly.OPERATIONS[name], ctx.writes
    admission = pause.Admission(ctx.paths.state)
    with admission:
        if arguments.get(operation.lasts_if):
            admission.leave()
        if pause.is_outdated():
            raise Refused(
                "Nothing was done: watchbill has been updated since this view was started.",
                remedy="Quit it, and start it again.",
            )
        result = operation(ctx, **arguments)
    if ctx.writes != writes:
        spool.announce_change(ctx.paths)
    blocks = (
        it.otherwise if isinstance(it, Handover) else it for it in operation.show(result, ctx)
    )
    return result, as_sentences([block for block in blocks if isinstance(block, str)])
