"""Building the digest. No model is called."""

from collections.abc import Collection, Iterator
from typing import Annotated

from watchbill.core import journal, pulse, store
from watchbill.core.context import Context
from watchbill.core.dates import parse_moment
from watchbill.core.entries import moment
from watchbill.core.errors import Refused
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.text import dollars, one_line, plural
from watchbill.features.chores import report, sources
from watchbill.features.cost.spend import Spend
from watchbill.features.inbox import view
from watchbill.features.judge import calls
from watchbill.features.ledger import items, kinds
from watchbill.features.ledger import tables as ledger_tables
from watchbill.features.watchdog import table
from watchbill.features.watchdog.day import digests, mornings
from watchbill.features.watchdog.day.digests import Digest
from watchbill.features.watchdog.rules.model import Step
from watchbill.features.watchdog.telling import notifying
from watchbill.features.workers.model import Phase
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.spending import stints

LINES = 30
WAITS_FOR_MORNING_SECONDS = 600
NEEDS, FINISHED = "Needs you", "Finished"
_OWES_A_REPORT = (Phase.QUEUED, Phase.STARTING, Phase.HELD)


def build_after_the_morning(ctx: Context) -> float | None:
    """It lets the morning run finish first, for a while."""
    run = mornings.latest(ctx)
    is_under_way = run and not (run.ended or run.crashed)
    is_young = run and ctx.clock() - run.began < WAITS_FOR_MORNING_SECONDS
    if mornings.is_due(ctx) or (is_under_way and is_young):
        return 5
    build_if_due(ctx)
    return None


def build_if_due(ctx: Context) -> None:
    if not (due := digests.owed(ctx)):
        return
    last = digests.latest(ctx)
    built = build(ctx, last.at if last and last.at < due else due - 86400)
    with store.transaction(ctx.db):
        digests.save(ctx, built)


def _show(it: Digest, ctx: Context) -> Output:
    span = f"{moment(it.since).astimezone():%a %H:%M} to {moment(it.at).astimezone():%a %H:%M}"
    return [f"{it.headline} ({span})\n", it.text]


@operation("digest", group="Watch", show=_show)
def digest(
    ctx: Context,
    *,
    since: Annotated[str, "From when. By default, from where the latest morning's began."] = "",
    saved: Annotated[bool, "The latest morning's, as it was built."] = False,
) -> Digest:
    """Tell what needs you, what finished, what went wrong and what it cost."""
    last = digests.latest(ctx)
    if saved:
        if last is None:
            raise Refused("No morning's digest has been built yet.", remedy="Leave out --saved.")
        return last
    start = last.since if last and not since else parse_moment(since or "1d", ctx.clock())
    return build(ctx, start)


def build(ctx: Context, since: float) -> Digest:
    now, roster, beat = ctx.clock(), Roster(ctx), pulse.read(ctx.paths, ctx.clock())
    alerts, deeds = table.alerts_since(ctx.db, since), table.deeds_since(ctx.db, since)
    deaths = [alert for alert in alerts if alert.found.check == "worker-dead"]
    mending = (Step.REPLACE, Step.NUDGE)
    stamps = pulse.stamps(beat.jobs if beat else (), now)
    run = table.fact(ctx.db, mornings.FACT, mornings.Run)
    steps = run.steps if run and run.began >= since else ()
    waiting = [each for each in view.gather(ctx).shown if each.counted]
    owing = {it.item: it for it in roster.assignments.values() if it.phase in _OWES_A_REPORT}
    stopped = {each.item for each in waiting}
    sections = {
        NEEDS: [f"{each.name} ({each.reason}): {each.title}" for each in waiting],
        FINISHED: list(_finished(ctx, since, owing.keys())),
        "Still at it": [
            f"{roster.worker_of(each).name}: {activity}"
            for each in owing.values()
            if (activity := roster.activity(each)) == "working" or each.item not in stopped
        ],
        "Deaths, replacements and nudges": _timeline(
            deaths, [d for d in deeds if d.what in mending]
        ),
        "Alerts that were held": _timeline(
            [a for a in alerts if a not in deaths and not notifying.was_sent(ctx, a)], []
        ),
        "Done automatically": _timeline([], [d for d in deeds if d.what not in mending]),
        "The morning run failed": [f"{s.name}: {s.outcome}" for s in steps if s.failed],
        "Stale sources": [f"{name}: {problem}" for name, _, problem in stamps if problem]
        + [f"{each.name}: {each.problem}" for each in sources.failing(ctx)],
        "Spend, at list prices": list(_spend(ctx, since)),
    }
    with store.snapshot(ctx.db):
        for name, texts in report.of_the_morning(ctx).items():
            sections[name] = [line for text in texts for line in text.splitlines() if line]
    finished, needs = len(sections[FINISHED]), len(sections[NEEDS])
    headline = f"{finished} finished, {needs} waiting for you, {plural(len(deaths), 'death')}"
    shown = {name: _shortened(lines) for name, lines in sections.items() if lines}
    observers = pulse.summary(beat.jobs if beat else (), now)
    return Digest(since, now, headline, shown | {"Observers": [observers or "None runs."]})


def _finished(ctx: Context, since: float, sent_back: Collection[str]) -> Iterator[str]:
    changes = journal.since(ctx.db, since, ledger_tables.REPORT, ledger_tables.MOVE)
    ended = (
        c
        for c in changes
        if c.operation == ledger_tables.REPORT or c.fields.get("state") in ("done", "merged")
    )
    for item_id in dict.fromkeys(change.subject for change in ended):
        if kinds.of_id(item_id) is kinds.MENTION:  # It is done once it has been sorted.
            continue
        if (item := items.get(ctx.db, item_id)) and not (item.is_open and item_id in sent_back):
            state = "reported" if item.state in ("delegated", "addressing") else item.state
            summary = f": {item.report.summary}" if item.report else ""
            yield f"{item.short} ({state}) {item.title}{summary}"


def _timeline(alerts: list[table.Alert], deeds: list[table.Deed]) -> list[str]:
    lines = [(a.since, f"{a.found.name}: {a.found.title}") for a in alerts]
    lines += [(d.at, f"{d.what} {d.name}".strip() + f": {d.text}") for d in deeds]
    return [f"{moment(at).astimezone():%a %H:%M} {line}" for at, line in sorted(lines)]


def _spend(ctx: Context, since: float) -> Iterator[str]:
    by_item = stints.since(ctx, since)
    total = sum(by_item.values(), Spend())
    unknown = f", and {', '.join(total.unpriced)} at an unknown price" if total.unpriced else ""
    yield f"Workers: {dollars(total.usd)}{unknown}"
    for item_id, spent in sorted(by_item.items(), key=lambda pair: -pair[1].usd)[:5]:
        if item := items.get(ctx.db, item_id):
            yield f"{dollars(spent.usd)} {item.short} {item.title}"
    yield f"Supervision: {plural(calls.calls_since(ctx, since), 'model call')}"


def _shortened(lines: list[str]) -> list[str]:
    shown, more = [one_line(line) for line in lines[:LINES]], len(lines) - LINES
    return [*shown, f"and {more} more"] if more > 0 else shown
