"""What was merged and reviewed, and how soon."""

from collections import Counter
from datetime import timedelta

from watchbill.core.hours import weekday
from watchbill.core.working_days import Calendar, date_of
from watchbill.features.impact.model import Cell, Grid, Line, Section, Unit
from watchbill.features.impact.records import Records
from watchbill.features.impact.weeks import middle

CONFOUNDERS = (
    "Holidays, the mix of projects and the team's load all move these figures, so a change is not"
    " the agents' doing alone."
)


def section(known: Records) -> Section:
    weeks, read, missing = known.weeks, known.pulls_known, known.why_no_pulls
    merging = [(each.merged_at, each.merged_at - each.created_at) for each in known.pulls]
    firsts = [(at, waited) for at, waited in known.reviews if waited is not None]
    reviews = weeks.each([(at, 1) for at, _ in known.reviews], read)
    merged, to_merge, given, _ = figures = [
        weeks.rate(
            *("pulls", known.merged_weekly, missing),
            key="merged",
            label="PRs merged a week",
            unit=Unit.MEAN,
        ),
        weeks.typical(
            *("pulls", merging, read, missing),
            key="time-to-merge",
            label="Median time to merge",
            unit=Unit.SECONDS,
            noun="PR",
        ),
        weeks.rate(
            "reviews", reviews, missing, key="reviews", label="Reviews given a week", unit=Unit.MEAN
        ),
        weeks.typical(
            *("reviews", firsts, read, missing),
            key="time-to-review",
            label="Median time to your first review",
            unit=Unit.SECONDS,
            noun="PR",
        ),
    ]
    drawn = (
        ("pulls", "PRs merged", Unit.COUNT, known.merged_weekly, merged),
        (
            "pulls",
            "Median time to merge",
            Unit.SECONDS,
            weeks.each(merging, read, middle),
            to_merge,
        ),
        ("reviews", "Reviews given", Unit.COUNT, reviews, given),
    )
    charts = [
        chart
        for what, title, unit, values, figure in drawn
        for chart in weeks.chart(what, title, unit, {title: values}, baseline=figure.baseline)
    ]
    proxy = "The time to a first review counts from the PR's opening, not from when you were asked."
    if not charts:
        return Section("delivery", "Delivery", figures)
    return Section("delivery", "Delivery", figures, charts, [_context(known)], [CONFOUNDERS, proxy])


def _context(known: Records) -> Grid:
    weeks, day = known.weeks, known.ctx.settings.day
    calendar, weekdays = Calendar(day), set(map(weekday, day.days))

    def described(start: float, end: float) -> list[Cell]:
        first, last = date_of(start), date_of(end - 1)
        days = (first + timedelta(n) for n in range((last - first).days + 1))
        off = sum(it.weekday() in weekdays and not calendar.is_working(it) for it in days)
        repos = Counter(each.repo for each in known.pulls if start <= each.merged_at < end)
        mix = ", ".join(f"{name} {n / repos.total():.0%}" for name, n in repos.most_common(3))
        others = sum(start <= at < end and waited is not None for at, waited in known.reviews)
        length = ((last - first).days + 1) / 7
        return [length, off if day.country or day.holidays else None, others, mix or None]

    columns = {
        "Period": Unit.TEXT,
        "Weeks": Unit.MEAN,
        "Holidays": Unit.COUNT,
        "Others' PRs reviewed": Unit.COUNT,
        "Project mix": Unit.TEXT,
    }
    lines = [
        Line(["Baseline", *described(weeks.first, weeks.baseline_end)]),
        Line(["Since", *described(weeks.began, weeks.now)]),
    ]
    return Grid("What else differs", columns, lines)
