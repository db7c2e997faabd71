"""Turning the mate on and off, and starting its conversations. It is launched as workers are."""

import os
import secrets
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from watchbill.adapters.agents.launcher import Choices
from watchbill.adapters.agents.reading import Status
from watchbill.adapters.host import programs, windows
from watchbill.core import hours, journal, outbox, spool, store
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.settings.working import Repo
from watchbill.features.mate import table
from watchbill.features.mate.model import NAME, Mate
from watchbill.features.sessions.model import Session
from watchbill.features.workers import table as worker_table
from watchbill.features.workers.briefing import briefs, task_types
from watchbill.features.workers.model import Worker
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import choosing, launching, loans, stopping, trust

START_SECONDS = 90
DAY_SECONDS, LONGEST_REPORT_SECONDS = 86400, 96 * 3600
POLICY = Path(__file__).with_name("policy.md")


class Found(NamedTuple):
    mate: Mate
    worker: Worker
    is_up: bool  # It runs, or is being launched.
    session: Session | None

    @property
    def busy_on_check_in_since(self) -> float:
        at, session = self.mate.rations.checked_in_at, self.session
        if not session or session.reading.status is not Status.BUSY or self.mate.asked_at:
            return 0
        has_ended = session.ending is not None and session.ending.at >= at
        return 0 if has_ended or at < self.worker.launched_at else at


def find(roster: Roster) -> Found | None:
    """None while it is off."""
    mate = table.load(roster.ctx.db)
    if not mate.is_on:
        return None
    worker = worker_table.known_worker(roster.ctx.db, mate.worker)
    runs = roster.runs(worker)
    session = roster.session_of(worker) if runs and not worker.launch else None
    return Found(mate, worker, runs or bool(worker.launch), session)


def own_policy(ctx: Context) -> str:
    return task_types.overlaid(POLICY, ctx.paths.settings.parent / "mate.md")


def policy(ctx: Context) -> str:
    return f"{own_policy(ctx)}\n\n{briefs.notes(ctx)}".strip()


def day_began(ctx: Context) -> float:
    """At the start of working hours, so that a late night stays in one conversation."""
    return hours.latest(ctx.settings.day.hours().start, ctx.clock())


def is_todays(ctx: Context, mate: Mate) -> bool:
    return day_began(ctx) <= mate.opened_at < ctx.clock() + DAY_SECONDS


def turn_on(ctx: Context, agent: str, model: str) -> None:
    """With another agent or model, one that runs is restarted."""
    policy(ctx)
    before = worker_table.worker(ctx.db, table.load(ctx.db).worker)
    wanted, found = _chosen(ctx, before, agent, model), find(Roster(ctx))
    if found and found.is_up:
        if (found.worker.id, found.worker.choices) == (wanted.id, wanted.choices):
            return
        if found.session and found.session.reading.status is Status.BUSY:
            raise Refused("The mate is in mid-turn.", remedy="Change it once that has ended.")
    # The folder is watchbill's own and empty, so there is nothing in it to distrust.
    trust.require(ctx, wanted.agent, _folder(ctx), yes=True)
    loans.lend(ctx, wanted.id)
    if before and before.id != wanted.id:
        _dismiss(ctx, before)
    with store.transaction(ctx.db):
        if not table.load(ctx.db).is_on:  # What happened while it was off is no event.
            table.change_rations(ctx.db, cursor=journal.end(ctx.db), sending=None, doubted_from=0)
        table.change(ctx.db, is_on=True, worker=wanted.id)
        stored = worker_table.worker(ctx.db, wanted.id) or wanted
        server = stored.server if stored.place else wanted.server
        chosen = replace(stored, choices=wanted.choices, server=server)
        launch(ctx, worker_table.put_worker(ctx.db, chosen), by_hand=True)


def turn_off(ctx: Context) -> None:
    with store.transaction(ctx.db):
        mate = table.load(ctx.db)
        table.change(ctx.db, is_on=False)
        withdraw(ctx, mate)
    if worker := worker_table.worker(ctx.db, mate.worker):
        _dismiss(ctx, worker)
        spool.announce_change(ctx.paths, spool.SIGNALLED)


def withdraw(ctx: Context, mate: Mate) -> bool:
    """Take back a delivery that has not started."""
    row = outbox.get(ctx.db, mate.rations.sending.row) if mate.rations.sending else None
    if row is None or row.state != outbox.State.QUEUED:
        return False
    return outbox.update(ctx.db, row, state=outbox.State.CANCELLED, why="")


def start_if_down(ctx: Context) -> None:
    with store.transaction(ctx.db):
        if (found := find(Roster(ctx))) and not found.is_up:
            launch(ctx, found.worker)
    spool.announce_change(ctx.paths)


def begin_the_day(ctx: Context) -> str:
    """The morning run's step."""
    with store.transaction(ctx.db):
        table.change(ctx.db, morning_at=ctx.clock())
        table.change_rations(ctx.db, gated_at=ctx.clock())
    found = find(Roster(ctx))
    if found and found.is_up:
        if is_todays(ctx, found.mate):
            return "It is on today's conversation."
        return "Today's conversation opens once it is idle and you are not typing to it."
    start_if_down(ctx)
    await_session(ctx)
    return "Started."


def launch(ctx: Context, worker: Worker, *, by_hand: bool = False) -> None:
    """Call it in a transaction. Today's conversation is resumed, and any other is left behind."""
    mate, now = table.load(ctx.db), ctx.clock()
    if not (is_todays(ctx, mate) and worker.conversation and os.path.exists(worker.transcript)):
        since = max(min(mate.opened_at or now, now - DAY_SECONDS), now - LONGEST_REPORT_SECONDS)
        is_wanted = by_hand or ctx.settings.day.hours().is_working_day(day_began(ctx))
        reports = is_wanted and ctx.settings.mate.opening == "report"
        table.change(ctx.db, opened_at=now, report_from=since if reports else 0, asked_at=0)
        table.change_rations(ctx.db, gated_at=now, briefed_at=now, held_at=0, outdated_at=0)
        worker_table.change_worker(ctx.db, worker.id, conversation="")
    worker_table.change_worker(ctx.db, worker.id, failure="")
    launching.order(ctx, worker)


def await_session(ctx: Context) -> Session:
    def is_settled() -> bool:
        found = find(Roster(ctx))
        return found is None or found.session is not None or not found.is_up

    spool.announce_change(ctx.paths)
    programs.wait(is_settled, START_SECONDS, 0.05)
    found = find(Roster(ctx))
    if found and found.session:
        return found.session
    place = found and found.worker.place
    words = (place and windows.last_words(place, ctx.env)) or (found and found.worker.failure)
    raise Refused(
        f"The mate did not start. {words or ''}".strip(),
        remedy="Put that right and run `watchbill mate`, or turn it off with --stop.",
    )


def _chosen(ctx: Context, before: Worker | None, agent: str, model: str) -> Worker:
    """What is not chosen again stays as it was, on the same agent."""
    agent = choosing.agent_for(ctx, agent or (before.agent if before else ""), Repo())
    if before is None or before.agent != agent:
        identity = NAME + secrets.token_hex(4)
        before = Worker(
            id=identity, name=NAME, agent=agent, standing=True, post=NAME, folder=_folder(ctx)
        )
    return replace(before, choices=Choices(model).over(before.choices), server=choosing.server(ctx))


def _folder(ctx: Context) -> str:
    folder = ctx.paths.state / NAME
    folder.mkdir(mode=0o700, exist_ok=True)
    return os.path.realpath(folder)


def _dismiss(ctx: Context, worker: Worker) -> None:
    stopping.end(ctx, worker_table.change_worker(ctx.db, worker.id, launch=""))
    worker_table.change_worker(ctx.db, worker.id, conversation="", failure="")
