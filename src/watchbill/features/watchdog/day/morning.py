"""The morning run. A step that fails is named, and the rest go on."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from watchbill.adapters.host import cloud, daemon, power, processes, programs
from watchbill.core import lease, spool
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED, Refused, explained
from watchbill.core.files import locked
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.privacy import redacted
from watchbill.core.text import one_line
from watchbill.features.chores import operations as chores
from watchbill.features.cost import spend
from watchbill.features.judge import calls
from watchbill.features.mate import running as mate
from watchbill.features.sessions import presence
from watchbill.features.sessions import table as session_table
from watchbill.features.watchdog import logins, passes, table
from watchbill.features.watchdog.day import mornings
from watchbill.features.watchdog.day.mornings import Run, Step
from watchbill.features.watchdog.telling import sinks
from watchbill.features.workers import table as worker_table
from watchbill.features.workers.model import Phase
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import standing

NETWORK_SECONDS = 120
SETUP_SECONDS = 600
START_SECONDS = 90
SIGN_ON_SECONDS = 600
PROVEN_SECONDS = 16 * 3600  # A reply since yesterday afternoon is as good as a probe.


def run_if_due(ctx: Context) -> None:
    """One that was missed in a sleep happens once, on waking."""
    if mornings.is_due(ctx):
        _run(ctx, by_hand=False)
    elif mornings.owed_from(ctx) is None:
        due = ctx.settings.day.hours().latest_start(ctx.clock())
        table.set_fact(ctx.db, mornings.UNNEEDED, due)


def _show(steps: list[Step], ctx: Context) -> Output:
    return [Table((), [("failed" if s.failed else "ok", s.name, s.outcome) for s in steps])]


@operation(
    "morning",
    group="Watch",
    show=_show,
    local=True,
    user_only=True,
    failed=lambda steps: any(s.failed for s in steps),
    doing="Doing the morning run",
)
def morning(ctx: Context) -> list[Step]:
    """Do the morning run now: network, logins, your set-up steps and the standing sessions."""
    daemon.start(ctx)
    return _run(ctx, by_hand=True)


def _run(ctx: Context, *, by_hand: bool) -> list[Step]:
    with locked(ctx.paths.lock_for("morning"), wait=False) as is_alone:
        if not is_alone:
            return [Step("morning run", "Another is under way.", failed=by_hand)]
        run = Run(ctx.clock(), os.getpid(), processes.birth(os.getpid()) or "")
        table.set_fact(ctx.db, mornings.SIGN_ON, ("", ""))  # A crash may have left one.
        table.set_fact(ctx.db, mornings.FACT, run)
        for name, step in _steps(ctx, by_hand):
            try:
                done = Step(name, step())
            except EXPECTED as error:
                done = Step(name, one_line(redacted(explained(error).cause), 400), failed=True)
            run = replace(run, steps=(*run.steps, done))
            table.set_fact(ctx.db, mornings.FACT, run)
            spool.announce_change(ctx.paths)
        table.set_fact(ctx.db, mornings.FACT, replace(run, ended=ctx.clock()))
    return list(run.steps)


def _steps(ctx: Context, by_hand: bool) -> Iterator[tuple[str, Callable[[], str]]]:
    yield "network", partial(_network, ctx)
    for profile in ctx.settings.day.aws_profiles:
        yield f"aws {profile}", partial(_sign_on, ctx, profile)
    for agent in sorted(_agents_with_work(ctx)):
        yield f"{agent} login", partial(_login, ctx, agent)
    for command in ctx.settings.day.setup:
        yield one_line(redacted(command), 60), partial(_set_up, ctx, command)
    is_here = not lease.renewed(ctx)
    if is_here and chores.is_any_connected(ctx):
        yield "chores", partial(_chores, ctx)
    yield "sessions", partial(_sessions, ctx, by_hand)
    if is_here and mate.find(Roster(ctx)):  # Last, so that the report it opens with is fresh.
        yield "mate", partial(mate.begin_the_day, ctx)


def _network(ctx: Context) -> str:
    if power.is_online(ctx.env) is False and not passes.remembered(ctx).was_online:
        return "Not waited for: this machine has had no route since it started."
    if not programs.wait(lambda: power.is_online(ctx.env) is not False, NETWORK_SECONDS, 1):
        raise Refused("There is none.", remedy="")
    return "Up."


def _agents_with_work(ctx: Context) -> set[str]:
    roster = Roster(ctx)
    unreported = (Phase.QUEUED, Phase.STARTING, Phase.HELD)
    workers = [roster.worker_of(a) for a in roster.assignments.values() if a.phase in unreported]
    workers += [each for each in roster.workers.values() if each.standing]
    return {each.agent for each in workers if each.is_ours}


def _login(ctx: Context, agent: str) -> str:
    """An agent's own status command is no proof: a revoked token still looks valid."""
    sessions = [each for each in session_table.live(ctx.db) if each.agent == agent]
    answered = (spend.latest(ctx, each.reading.conversation)[0] for each in sessions)
    if ctx.clock() - max(answered, default=0) < PROVEN_SECONDS:
        return "It has answered lately."
    if power.lid_closed(ctx.env):
        return "Unknown: the lid is closed."
    result = calls.probe(logins.as_seen_by(ctx, sessions[0]) if sessions else ctx, agent)
    if result.state in ("login", "limit"):
        raise Refused(result.message, remedy="")
    return "It works." if result.state == "ok" else f"Unknown: {result.message}"


def _sign_on(ctx: Context, profile: str) -> str:
    """Passwords and second factors stay with the user, who is sent the address and the code."""
    if (works := cloud.can_issue(profile, ctx.env)) is not False:
        return "It still issues credentials." if works else "Unknown."
    if power.lid_closed(ctx.env):
        raise Refused(
            "It needs a browser login, which is skipped while the lid is closed.", remedy=""
        )
    login = cloud.begin_login(profile, ctx.env)
    words = f"Sign on for {profile}", f"Open {login.url} and enter {login.code}"
    table.set_fact(ctx.db, mornings.SIGN_ON, words)
    spool.announce_change(ctx.paths)
    try:
        for name, send in sinks.available(ctx).items():
            sinks.attempt(ctx, name, partial(send, *words))
        if not login.wait(SIGN_ON_SECONDS):
            raise Refused("Nobody finished the sign-on in 10 minutes.", remedy="")
    finally:
        table.set_fact(ctx.db, mornings.SIGN_ON, ("", ""))
    return "Signed on."


def _set_up(ctx: Context, command: str) -> str:
    code, output = programs.shell(command, ctx.home, ctx.env, ctx.paths.morning_log, SETUP_SECONDS)
    if code != 0:
        outcome = "took over 10 minutes" if code is None else f"exited with {code}"
        raise Refused(f"It {outcome}. {redacted(output)[-300:]}", remedy="")
    return "Done."


def _chores(ctx: Context) -> str:
    if problems := chores.run(ctx):
        raise Refused(" ".join(problems), remedy="")
    return "Done."


def _sessions(ctx: Context, by_hand: bool) -> str:
    if not by_hand and presence.look(ctx).has_typed:
        return "Left alone: you are typing."
    found = standing.bring_up_to_date(ctx)
    ordered = {w.id for w in worker_table.workers(ctx.db).values() if w.launch}
    spool.announce_change(ctx.paths)
    programs.wait(lambda: not _starting(ctx, ordered), START_SECONDS, 0.2)
    failed = [f"{each.name}: {each.outcome}" for each in found if each.failed]
    workers = (worker_table.worker(ctx.db, each) for each in ordered)
    roster = Roster(ctx)
    failed += [
        f"{w.name}: {w.failure or 'it did not come up'}"
        for w in workers
        if w and not (roster.runs(w) and roster.session_of(w))
    ]
    if failed:
        raise Refused("; ".join(failed), remedy="")
    return ", ".join(f"{each.name} {each.outcome}" for each in found) or "There are none."


def _starting(ctx: Context, ids: set[str]) -> bool:
    roster = Roster(ctx)
    workers = (w for w in roster.workers.values() if w.id in ids)
    return any(w.launch or (roster.runs(w) and not roster.session_of(w)) for w in workers)
