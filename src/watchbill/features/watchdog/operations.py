"""What the user can ask of the watchdog."""

import re
from datetime import datetime
from typing import Annotated

from msgspec import Struct

from watchbill.adapters.agents.reading import Status
from watchbill.adapters.host import daemon
from watchbill.core import pulse, store
from watchbill.core.caller import WATCHBILL
from watchbill.core.context import Context
from watchbill.core.dates import parse_moment
from watchbill.core.entries import moment
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.text import plural
from watchbill.features.ledger import names, views
from watchbill.features.ledger.views import ItemName, View, show_one
from watchbill.features.sessions import table as session_table
from watchbill.features.sessions.talk import messages
from watchbill.features.watchdog import acting, observing, passes, plugs, table
from watchbill.features.watchdog.rules.checks import CHECKS, Check
from watchbill.features.watchdog.rules.model import Act, Found, Step
from watchbill.features.watchdog.telling import sinks
from watchbill.features.workers import table as worker_table
from watchbill.features.workers.model import Phase
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import loans

GROUP = "Watch"


class Passed(Struct):
    found: list[Found]
    acts: list[Act]
    done: bool


class Described(Struct):
    name: str
    on: bool
    severity: str
    fires_when: str


class Happening(Struct):
    at: datetime
    what: str
    name: str
    text: str


class Overview(Struct):
    alerts: list[Found]
    granted: bool
    working_hours: bool
    pauses: dict[str, str]
    sinks: dict[str, str]
    observers: list[pulse.JobState]


def _alerts(found: list[Found]) -> Table | str:
    rows = [(each.check, each.name, each.title) for each in found]
    return Table(("CHECK", "NAME", "WHAT"), rows) if rows else "There is no alert."


def _show_passed(it: Passed, ctx: Context) -> Output:
    lead = "Done" if it.done else "Would do"
    return [
        _alerts(it.found),
        *(f"{lead}: {act.step} for {act.target}. {act.why}" for act in it.acts),
    ]


@operation("watchdog run", group=GROUP, show=_show_passed, local=True)
def run(
    ctx: Context, *, dry_run: Annotated[bool, "Only say what it would find and do."] = False
) -> Passed:
    """Make one pass now."""
    if not dry_run:
        ctx.known_caller = WATCHBILL
    outcome = passes.rehearse(ctx) if dry_run else passes.run(ctx)
    return Passed(outcome.found, outcome.acts, not dry_run)


def _show_overview(it: Overview, ctx: Context) -> Output:
    facts = [
        ("working hours", "now" if it.working_hours else "not now: notifications are held"),
        ("dead workers", "replaced once" if it.granted else "left to you: see `watchdog grant`"),
        *((f"{agent} is paused", why) for agent, why in it.pauses.items()),
        *((f"sink {name}", state) for name, state in it.sinks.items()),
    ]
    stamps = Table(("OBSERVER", "LAST SUCCESS", ""), pulse.stamps(it.observers, ctx.clock()))
    down = "No observer runs. Start the daemon with `watchbill up`."
    return [_alerts(it.alerts), "", Table((), facts), "", stamps if it.observers else down]


@operation("watchdog status", group=GROUP, show=_show_overview, current=False)
def status(ctx: Context) -> Overview:
    """Show the open alerts, pauses, sinks, and each observer's last success."""
    beat = pulse.read(ctx.paths, ctx.clock()) if daemon.pid(ctx.paths) else None
    paused = table.fact(ctx.db, passes.PAUSES, dict[str, str]) or {}
    return Overview(
        alerts=[alert.found for alert in table.open_alerts(ctx.db)],
        granted=bool(table.fact(ctx.db, observing.GRANT, bool)),
        working_hours=ctx.settings.day.hours().is_working(ctx.clock()),
        pauses={agent: why for agent in paused if (why := plugs.paused(ctx, agent))},
        sinks={name: trouble.why or "ok" for name, trouble in sinks.troubles(ctx).items()},
        observers=list(beat.jobs) if beat else [],
    )


def _show_checks(found: list[Described], ctx: Context) -> Output:
    rows = [(each.name, "on" if each.on else "off", each.fires_when) for each in found]
    return [Table(("CHECK", "", "FIRES WHEN"), rows)]


@operation("watchdog list", group=GROUP, show=_show_checks, current=False)
def list_(ctx: Context) -> list[Described]:
    """List the checks. The words in backticks are settings under [watchdog]."""
    limits = ctx.settings.watchdog

    def is_on(check: Check) -> bool:
        thresholds = re.findall(r"`(\w+)`", check.fires_when)
        return check.name not in limits.off and all(getattr(limits, name) for name in thresholds)

    return [
        Described(each.name, is_on(each), each.severity.name.lower(), each.fires_when)
        for each in CHECKS.values()
    ]


def _show_log(found: list[Happening], ctx: Context) -> Output:
    rows = [(f"{h.at.astimezone():%a %H:%M}", h.what, h.name, h.text) for h in found]
    return [Table(("WHEN", "WHAT", "NAME", ""), rows) if rows else "Nothing happened in that time."]


@operation("watchdog log", group=GROUP, show=_show_log, current=False)
def log(
    ctx: Context, *, since: Annotated[str, "A date, a weekday, or a span."] = "1d"
) -> list[Happening]:
    """List what it has found and done. That is kept for 14 days."""
    start = parse_moment(since, ctx.clock())
    found = [
        Happening(moment(d.at), d.what, d.name, d.text) for d in table.deeds_since(ctx.db, start)
    ]
    found += [
        Happening(moment(a.since), a.found.check, a.found.name, a.found.title)
        for a in table.alerts_since(ctx.db, start)
    ]
    return sorted(found, key=lambda each: each.at)


@operation("watchdog grant", group=GROUP, current=False, user_only=True)
def grant(ctx: Context, *, revoke: Annotated[bool, "Take the grant back."] = False) -> str:
    """Let it replace a dead worker without asking, once for each task."""
    table.set_fact(ctx.db, observing.GRANT, not revoke)
    if revoke:
        return "A dead worker now waits for you in the inbox."
    return "A dead worker is now replaced, once for each task. --revoke takes that back."


@operation("watchdog resume", group=None, user_only=True)
def resume(ctx: Context, sessions: Annotated[str, "Their ids, with commas."]) -> str:
    """Have those of your sessions go on that are still stopped."""
    live = session_table.live(ctx.db)
    stopped = [s for s in live if s.id in sessions.split(",") and s.reading.status is Status.FAILED]
    daemon.start(ctx)
    with store.transaction(ctx.db):
        told = [each for each in stopped if messages.has_answered(ctx, each)]
        for each in told:
            messages.enqueue(ctx, each, acting.GO_ON)
    return f"Told {plural(len(told), 'session')} to go on."


@operation("task replace", group=views.GROUP, show=show_one, user_only=True, local=True)
def replace(
    ctx: Context,
    item: ItemName,
    *,
    if_stopped: Annotated[bool, "Only if it has exited, or its turn has failed."] = False,
) -> View:
    """End a task's worker, and resume its conversation in a new process."""
    found = names.work(ctx, item)
    held = worker_table.assignment(ctx.db, found.id)
    worker = Roster(ctx).worker_of(held) if held else None
    is_replaceable = worker and worker.is_ours and not (worker.own or worker.standing)
    if not (held and held.phase is Phase.HELD and is_replaceable):
        raise Refused(
            f"{found.short} has no worker of its own that owes a report.",
            remedy=f"See `watchbill item show {found.short}`.",
        )
    if if_stopped:
        acting.require_stopped(Roster(ctx), held)
    loans.lend(ctx, held.worker)
    acting.replace(ctx, held, automatic=False)
    assert worker
    table.note(ctx.db, table.Deed(ctx.clock(), Step.REPLACE, worker.name, "You asked for it."))
    return views.of(ctx, [found])[0]


ALL = (run, status, list_, log, grant, resume, replace)
