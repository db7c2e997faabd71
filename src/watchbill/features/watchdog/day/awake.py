"""Keeping the machine awake while it has workers, or does the morning run."""

import math

from watchbill.adapters.agents.reading import Reason, Status
from watchbill.adapters.host import power
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.features.watchdog import table
from watchbill.features.watchdog.day import mornings
from watchbill.features.workers.model import Phase
from watchbill.features.workers.roster import Roster

FACT = "keep awake"
RETRY_SECONDS = 3600


class Keeper:
    def __init__(self) -> None:
        self._inhibitor, self._failed_at = power.KeepAwake(), -math.inf

    def run(self, ctx: Context) -> None:
        """A refusal is no failure of the job: many machines never sleep. `doctor` tells of it."""
        wanted = is_wanted(ctx) and abs(ctx.clock() - self._failed_at) > RETRY_SECONDS
        try:
            self._inhibitor.hold(ctx.env, wanted)
        except Refused as error:
            self._failed_at = ctx.clock()
            table.set_fact(ctx.db, FACT, error.cause if power.can_keep_awake(ctx.env) else "")
            return
        if wanted:
            table.set_fact(ctx.db, FACT, "")


def is_wanted(ctx: Context) -> bool:
    """Until the day's end. After it, on mains power, for as long as work is under way or due."""
    roster, day = Roster(ctx), ctx.settings.day
    if day.keep_awake and (run := mornings.latest(ctx)) and not (run.ended or run.crashed):
        return True  # After a timed wake nobody is there to keep it awake.
    has_work = _has_work(roster)
    has_workers = has_work or any(w.is_ours and roster.runs(w) for w in roster.workers.values())
    if not (day.keep_awake and has_workers):
        return False
    return day.hours().is_working(ctx.clock()) or (
        has_work and power.on_mains(ctx.env) is not False
    )


def _has_work(roster: Roster) -> bool:
    for each in roster.assignments.values():
        session = roster.session_of(roster.worker_of(each))
        if each.phase in (Phase.QUEUED, Phase.STARTING):
            return True
        if each.phase is Phase.HELD and session and not each.over:
            need = session.reading.need
            will_go_on = need is not None and need.reason in (Reason.LIMIT, Reason.ERROR)
            if will_go_on or session.reading.status in (Status.BUSY, Status.SHELL):
                return True
    return False
