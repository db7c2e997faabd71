"""Where the mate plugs into the workers' launch, the sessions and the doctor.

Its wording is imported where it is used, so that only a user with a mate pays for it.
"""

from collections.abc import Iterator, Sequence

from watchbill.adapters.agents.launcher import Launch
from watchbill.core import lease, store
from watchbill.core.context import Context
from watchbill.core.dates import local_day
from watchbill.core.errors import Refused
from watchbill.core.feature import Alarm, Finding, Trace
from watchbill.features.mate import running, table
from watchbill.features.mate.model import LATE_SECONDS, LOST, NAME
from watchbill.features.sessions.duties import Duties, Duty
from watchbill.features.sessions.model import Session
from watchbill.features.workers import table as worker_table
from watchbill.features.workers.posts import Post
from watchbill.features.workers.roster import Roster


class AsPost(Post):
    name = NAME

    def fitted(self, ctx: Context, launch: Launch) -> Launch:
        from watchbill.features.mate import news, wording

        mate, prompt = table.load(ctx.db), ""
        if mate.report_from and not launch.conversation:
            prompt, known = wording.opening(ctx, mate), frozenset(news.gather(ctx, ctx.clock()))
            with store.transaction(ctx.db):
                table.change_rations(ctx.db, known=known)
        day = local_day(mate.opened_at)
        return launch._replace(
            instructions=f"{running.policy(ctx)}\n\nThis is your conversation of {day}.",
            prompt=prompt,
            remote=f"{NAME} {day}" if ctx.settings.mate.remote_control else "",
        )

    def block(self, ctx: Context) -> str:
        from watchbill.features.mate import wording

        return wording.block(ctx)

    def compacted(self, ctx: Context, summary: str) -> None:
        from watchbill.features.mate import wording

        # An agent may keep its summary unreadable. Then nothing is known to be lost.
        lost = wording.left_out(ctx, summary) if summary else ()
        with store.transaction(ctx.db):
            table.change(ctx.db, lost=lost)
            table.log(ctx.db, ctx.clock(), {LOST: len(lost)})

    def prompted(self, ctx: Context, *, by_user: bool, is_first: bool) -> str:
        from watchbill.features.mate import wording

        with store.transaction(ctx.db):
            mate = table.load(ctx.db)
            table.change(ctx.db, asked_at=ctx.clock() if by_user else 0, lost=())
        if mate.lost and not is_first:
            return wording.restated(ctx, mate.lost)
        has_them = not by_user and mate.report_from  # In its opening prompt.
        return wording.stamps(ctx) if is_first and not has_them else ""


class InSessions(Duties):
    def assign(self, ctx: Context, sessions: Sequence[Session]) -> dict[str, Duty]:
        mate = table.load(ctx.db)
        worker = worker_table.worker(ctx.db, mate.worker) if mate.worker else None
        session = Roster(ctx, sessions).session_of(worker) if worker else None
        if session is None:
            return {}
        was_asked = session.ending is not None and 0 < mate.asked_at <= session.ending.at
        return {session.id: Duty(NAME, quiet=not was_asked)}


def alarms(ctx: Context) -> Iterator[Alarm]:
    mate = table.load(ctx.db)
    if not mate.is_on or lease.elsewhere(ctx):
        return
    if since := mate.rations.stalled_at:
        title, why = "Events wait for the mate", "`watchbill mate --status` says why."
        yield Alarm("events", str(since), title, why, since=since, grace=LATE_SECONDS)
    if 0 <= ctx.clock() - (at := mate.rations.failed_at) < LATE_SECONDS:
        yield Alarm("events", f"failed {at}", "A delivery to the mate failed", covered=True)


def traces(ctx: Context) -> Iterator[Trace]:
    if running.find(Roster(ctx)):  # It holds no work.
        yield Trace("the mate", remove=lambda: running.turn_off(ctx), outcome="stopped")


def findings(ctx: Context) -> Iterator[Finding]:
    found = running.find(Roster(ctx))
    try:
        running.own_policy(ctx)
    except Refused as error:
        yield Finding("error" if found else "warning", NAME, error.cause, error.remedy)
    if found is None:
        return
    if found.is_up:
        yield Finding("ok", NAME, f"It runs on {found.worker.agent}.")
    else:
        fix = "Run `watchbill mate`, or turn it off with --stop."
        yield Finding("warning", NAME, "It is on, but not running.", fix)
