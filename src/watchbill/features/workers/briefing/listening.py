"""A worker's hooks: what the user says to it is recorded, and what it forgets is restated."""

import time
from typing import Annotated

from watchbill.adapters.agents.launcher import Event, Moment
from watchbill.core.context import Context
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.features.ledger import book
from watchbill.features.workers import posts, table
from watchbill.features.workers.briefing import briefs, memory
from watchbill.features.workers.model import Worker
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import choosing
from watchbill.features.workers.spending import budgets, stints

TOOLS_SECONDS = 15


@operation("task hears", group=None, current=False)
def hears(
    ctx: Context,
    worker: Annotated[str, "The worker's id."],
    payload: Annotated[str, "Its hook's payload, or -.", FROM_STDIN],
) -> str:
    """Prints what the worker's model should be told."""
    found = table.worker(ctx.db, worker)
    moment = found and choosing.launcher(found.agent).moment(payload)
    if not (found and moment):
        return ""
    if moment.event is Event.STEPPING:
        return budgets.before_step(ctx, found, moment)
    if moment.event is Event.STARTED:
        _await_tools(ctx, found)
    told, post = "", posts.of(ctx, found)
    if moment.event is Event.PROMPTED:
        told = _prompted(ctx, found, moment)
        if post:
            told = post.prompted(ctx, by_user=_is_typed(moment), is_first=not found.conversation)
    elif moment.event is Event.COMPACTED and post:
        post.compacted(ctx, moment.text)
    elif moment.event is Event.COMPACTED:
        _compacted(ctx, found, moment.text)
    elif found.conversation or post:  # Otherwise its first prompt is its brief.
        told = post.block(ctx) if post else memory.block(ctx, found)
        if moment.event is Event.CLEARED:
            table.change_worker(ctx.db, found.id, conversation="")
    return told and moment.telling(told)


def _await_tools(ctx: Context, worker: Worker) -> None:
    """An agent holds its first prompt for this hook, but not for its MCP servers."""
    while (
        not ctx.paths.served(worker.id).exists()
        and 0 <= ctx.clock() - worker.launched_at < TOOLS_SECONDS
    ):
        time.sleep(0.02)


def _is_typed(moment: Moment) -> bool:
    return bool(moment.text) and not moment.text.startswith(briefs.NOT_THE_USERS)


def _prompted(ctx: Context, worker: Worker, moment: Moment) -> str:
    held = Roster(ctx).held_by(worker)
    with book.writing(ctx) as ledger:
        fields = {"conversation": moment.conversation, "prompted_at": ledger.now, "lost": ()}
        table.change_worker(ctx.db, worker.id, transcript=moment.transcript, **fields)
        stints.note(Roster(ctx), worker, moment.conversation)
        if held and _is_typed(moment):
            ledger.said(ledger.get(held[0].item), moment.text)
    lost = f"Your summary left out {', '.join(worker.lost)}, which you still hold."
    return f"{lost}\n{memory.block(ctx, worker)}" if worker.lost and held else ""


def _compacted(ctx: Context, worker: Worker, summary: str) -> None:
    with book.writing(ctx) as ledger:
        held = [ledger.get(each.item) for each in Roster(ctx).held_by(worker)]
        lost = [item for item in held if item.short not in summary]
        # An agent may keep its summary unreadable. Then nothing is known to be lost.
        for item in lost if summary else ():
            ledger.note(item, "loss", "A compaction's summary left it out, so it is restated.")
        table.change_worker(ctx.db, worker.id, lost=tuple(item.id for item in lost if summary))
