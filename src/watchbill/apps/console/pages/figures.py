"""Stats, impact, and the records behind their figures."""

from datetime import date, timedelta

from msgspec.structs import replace
from starlette.responses import Response

from watchbill.apps.console.pages import ledger
from watchbill.apps.console.pages.visit import Page, Visit
from watchbill.features.impact import behind as records
from watchbill.features.impact import summaries, tables, wording
from watchbill.features.impact.model import MOST, Behind, Report, Section
from watchbill.features.impact.operations import day_of, month_of, workstream_of
from watchbill.features.impact.sections import internals as inner
from watchbill.features.impact.sections import stats as counted

LISTED = 200
# Throughput and time to merge stand together, since they can move apart.
HEADLINE = ("merged", "time-to-merge", "leverage", "cost-per-pr", "waiting")


def stats(visit: Visit) -> Page:
    days = int(visit.choice("days", [str(each) for each in counted.SPANS]))
    sections = counted.sections(visit.ctx, days, workstream_of(visit.ctx, visit.get("workstream")))
    values = {"sections": sections, "days": days, "spans": counted.SPANS}
    is_empty = not any(each.value or each.before for it in sections for each in it.figures)
    return Page(
        "stats", "Stats", values | {"workstreams": ledger.workstreams(visit), "is_empty": is_empty}
    )


def impact(visit: Visit) -> Page:
    report = tables.mark(visit.ctx.db, tables.REPORT, Report)
    has_data = report and any(each.sample or each.baseline for each in report.figures.values())
    return Page("impact", "Impact", {"report": report, "has_data": has_data, "headline": HEADLINE})


def internals(visit: Visit) -> Page:
    change = day_of(visit.get("change"), visit.now) if visit.get("change") else None
    return Page(
        "internals", "Impact", {"sections": inner.sections(visit.ctx, change), "change": change}
    )


def week(visit: Visit) -> Page:
    day = day_of(visit.get("of") or "7d", visit.now)
    around = day - timedelta(7), day + timedelta(7)
    values = {
        "section": _shortened(summaries.of_week(visit.ctx, day)),
        "around": around,
        "export": "",
    }
    return Page("summary", "Impact", values)


def month(visit: Visit) -> Page:
    first = _month(visit)
    around = [f"{first + timedelta(days):%Y-%m}" for days in (-1, 31)]
    values = {"section": _shortened(summaries.of_month(visit.ctx, first)), "around": around}
    return Page("summary", "Impact", values | {"export": f"/impact/month.md?of={first:%Y-%m}"})


def month_as_markdown(visit: Visit) -> Response:
    first = _month(visit)
    saved_as = {"Content-Disposition": f'attachment; filename="impact-{first:%Y-%m}.md"'}
    text = wording.markdown([summaries.of_month(visit.ctx, first)])
    return Response(f"{text}\n", media_type="text/markdown", headers=saved_as)


def _shortened(section: Section) -> Section:
    grids = [
        replace(it, title=f"{it.title}: the first {LISTED}", lines=it.lines[:LISTED])
        if it.lines[LISTED:]
        else it
        for it in section.grids
    ]
    return replace(section, grids=grids)


def _month(visit: Visit) -> date:
    if given := visit.get("of"):
        return month_of(given, visit.now).replace(day=1)
    return (day_of("today", visit.now).replace(day=1) - timedelta(1)).replace(day=1)


def behind(visit: Visit) -> Page:
    span = visit.number("since"), visit.number("until", visit.now)
    it = Behind(visit.request.path_params["what"], *span, visit.get("only"), visit.get("kind"))
    grid = records.of(visit.ctx, it)
    return Page("behind", grid.title, {"grid": grid, "it": it, "most": MOST})
