"""One week or one month, summed up."""

from collections.abc import Sequence
from datetime import date, timedelta

from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.working_days import date_of
from watchbill.features.impact import records, tables, wording
from watchbill.features.impact.collecting import pulls
from watchbill.features.impact.model import Behind, Figure, Grid, Line, Report, Section, Unit
from watchbill.features.impact.sections import costs, production
from watchbill.features.impact.steps import Steps
from watchbill.features.impact.weeks import Known, mean, middle, midnight, monday_of

# Each with its label and unit, the records behind it, and what its sample counts.
_FIGURES = {
    "merged": ("PRs merged", Unit.COUNT, "pulls", "PR"),
    "time-to-merge": ("Median time to merge", Unit.SECONDS, "pulls", "PR"),
    **{key: (*named, "quality", "PR") for key, named in production.QUALITY.items()},
    "reviews": ("Reviews given", Unit.COUNT, "reviews", "review"),
    "busy": ("Agents busy", Unit.HOURS, "busy", "session"),
    "waiting": ("Agents waited for you", Unit.HOURS, "waits", "wait"),
    "cost": ("Cost", Unit.USD, "usage", "session"),
}
_ON_GITHUB = ("pulls", "quality", "reviews")


def of_week(ctx: Context, day: date) -> Section:
    first = monday_of(day)
    return _summary(ctx, f"The week of {first}", first - timedelta(7), first, first + timedelta(7))


def of_month(ctx: Context, day: date) -> Section:
    first = day.replace(day=1)
    before, after = ((first + timedelta(days)).replace(day=1) for days in (-1, 31))
    return _summary(ctx, f"{first:%B %Y}", before, first, after)


def for_monday(ctx: Context) -> list[str]:
    week = of_week(ctx, date_of(ctx.clock()) - timedelta(7))
    known = [each for each in week.figures if each.value is not None]
    return [*map(wording.sentence, known), *week.notes] if any(it.value for it in known) else []


def _summary(ctx: Context, title: str, *days: date) -> Section:
    earlier, start, end = map(midnight, days)
    collected = tables.mark(ctx.db, tables.COLLECTED, float) or 0
    on_github, no_pulls = pulls.known(ctx), pulls.why_missing(ctx)
    on_disk = records.read_from(ctx, collected, "SELECT min(at) FROM impact_usage")
    periods = (start, end), (earlier, start)
    merged = [records.merged(ctx, *each) for each in periods]
    reviews = [records.reviews(ctx, *each) for each in periods]
    spans = [records.spans(ctx, *each) for each in periods]
    uses = [records.usage(ctx, *each) for each in periods]
    waits = [records.waited(ctx, *each) for each in periods]

    def figure(key: str, known: Known, values: Sequence[float | None], sample: int) -> Figure:
        """What was read only in part is not set against the time before."""
        label, unit, what, noun = _FIGURES[key]
        is_read = known and known[0] < end and known[1] >= max(start, min(end, collected))
        value = values[0] if is_read else None
        why = no_pulls if not on_github and what in _ON_GITHUB else "There is no record."
        return Figure(
            key=key,
            label=label,
            unit=unit,
            value=value,
            sample=sample,
            noun=noun,
            before=values[1] if known and known[0] <= earlier < start <= known[1] else None,
            behind=Behind(what, start, end),
            missing=why if value is None else "",
        )

    def quality(key: str) -> Figure:
        values = [[value for _, value in production.measured(each, key)] for each in merged]
        return figure(key, on_github, list(map(mean, values)), len(values[0]))

    to_merge = [middle(it.merged_at - it.created_at for it in each) for each in merged]
    busy = [sum(it.end - it.start for it in each) / 3600 for each in spans]
    waiting = [sum(it.working for it in each) / 3600 if each else None for each in waits]
    sessions = len({each.conversation for each in uses[0]})
    figures = [
        figure("merged", on_github, list(map(len, merged)), len(merged[0])),
        figure("time-to-merge", on_github, to_merge, len(merged[0])),
        *map(quality, production.QUALITY),
        figure("reviews", on_github, list(map(len, reviews)), len(reviews[0])),
        Steps(ctx, start, end).counted("task done", "Tasks done", "task", earlier),
        figure("busy", on_disk, busy, len({each.conversation for each in spans[0]})),
        figure("waiting", on_disk, waiting, len(waits[0])),
        costs.estimate(figure("cost", on_disk, list(map(costs.known_usd, uses)), sessions), *uses),
    ]
    lines = [Line([it.title, f"{it.repo}#{it.number}", it.merged_at], it.url) for it in merged[0]]
    columns = {"PR": Unit.TEXT, "Number": Unit.TEXT, "Merged": Unit.MOMENT}
    when = f"{moment(collected).astimezone():%a %d %b %H:%M}"
    lag = f"Collected up to {when}." if collected else "Nothing has been collected yet."
    report = tables.mark(ctx.db, tables.REPORT, Report)
    notes = [lag] * (collected < end) + (report.problems if report else [])
    notes += [
        f"{name} only from {date_of(known[0])}."
        for name, known in (("GitHub was read", on_github), ("There are transcripts", on_disk))
        if known and start < known[0] < end
    ]
    notes += production.unsettled(merged[0], on_github)
    return Section(
        "summary", title, figures, [], [Grid("Merged", columns, lines)] * bool(lines), notes
    )
