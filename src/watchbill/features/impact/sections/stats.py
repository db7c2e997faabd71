"""What happened in the last days, counted from the ledger."""

from datetime import timedelta
from itertools import pairwise

from msgspec.structs import replace

from watchbill.core.context import Context
from watchbill.core.working_days import date_of
from watchbill.features.impact.collecting import pulls
from watchbill.features.impact.model import Behind, Chart, Grid, Line, Phase, Section, Unit
from watchbill.features.impact.steps import Steps, within
from watchbill.features.impact.weeks import mean, midnight

SPANS = (7, 30, 90)


def sections(ctx: Context, days: int, workstream: str) -> list[Section]:
    """Today counts as one of the days."""
    today = date_of(ctx.clock())
    dates = [today + timedelta(1 - days + n) for n in range(days + 1)]
    edges = list(map(midnight, dates))
    steps = Steps(ctx, edges[0], edges[-1], workstream)

    def chart(what: str, title: str) -> list[Chart]:
        counts: list[float | None] = [steps.count(what, *day) for day in pairwise(edges)]
        shown = Chart(
            title=title,
            unit=Unit.COUNT,
            days=dates[:-1],
            phases=[*[Phase.SINCE] * (days - 1), Phase.PARTIAL],
            series={title: counts},
            behind=[Behind(what, *day, workstream) for day in pairwise(edges)],
        )
        return [shown] * any(counts)

    flow = [steps.counted("opened", "Items opened"), steps.counted("closed", "Items closed")]
    merged = steps.typical("merged", "Median time to merge", "PR")
    work = [
        *(steps.counted("merged", "PRs merged", "PR"), merged),
        steps.counted("task done", "Tasks done", "task"),
        steps.counted("task dropped", "Tasks dropped", "task"),
        steps.typical("hand-over", "Median hand-over to report", "hand-over"),
    ]
    people = [
        steps.typical("review", "Median review turnaround", "review"),
        steps.typical("reply", "Median time to a reply", "answer"),
        steps.typical("nudges", "Nudges per reply", "answer", Unit.MEAN, mean),
    ]
    found = [
        Section("flow", "Items", flow, chart("opened", "Opened") + chart("closed", "Closed")),
        Section(
            "work", "Work", work, chart("merged", "PRs merged") + chart("task done", "Tasks done")
        ),
        Section("people", "People", people),
    ]
    found[0] = replace(found[0], grids=_by_kind(steps))
    found[1] = replace(found[1], notes=_volume(ctx, steps, workstream))
    return found


def _by_kind(steps: Steps) -> list[Grid]:
    opened, closed = (
        dict(steps.select("kind, count(*)", what, steps.start, steps.end, "GROUP BY kind"))
        for what in ("opened", "closed")
    )
    kinds = sorted(opened | closed, key=lambda kind: (-opened.get(kind, 0), kind))
    lines = []
    for kind in kinds:
        behind = replace(steps.behind("opened" if kind in opened else "closed"), kind=kind)
        lines.append(Line([kind, closed.get(kind, 0), opened.get(kind, 0)], behind))
    columns = {"Kind": Unit.TEXT, "Closed": Unit.COUNT, "Opened": Unit.COUNT}
    return [Grid("By kind", columns, lines, "Opened")] if lines else []


def _volume(ctx: Context, steps: Steps, workstream: str) -> list[str]:
    condition, names = within(ctx, workstream)
    item = "'mypr:' || pull.repo || '#' || number"
    listed = f"SELECT 1 FROM impact_items WHERE id = {item} AND {condition}"
    count, added, removed = ctx.db.execute(
        "SELECT count(*), sum(added), sum(removed) FROM impact_pulls AS pull"
        " WHERE merged_at >= ? AND merged_at < ?" + f" AND EXISTS ({listed})" * bool(workstream),
        [steps.start, steps.end, *names],
    ).fetchone()
    if not (count and pulls.known(ctx)):
        return []
    return [
        f"For context only: {count:,} PRs on GitHub added {added:,} lines and removed {removed:,}."
    ]
