"""`impact` and `stats`. What they compute is imported on first use, which spares the daemon."""

import re
from datetime import date
from typing import Annotated

from watchbill.core.context import Context
from watchbill.core.dates import parse_day, parse_moment
from watchbill.core.errors import Misuse
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.text import one_line
from watchbill.core.working_days import date_of
from watchbill.features.impact.model import MOST, Grid, Report, Section
from watchbill.features.ledger import names
from watchbill.features.ledger.kinds import WORKSTREAM
from watchbill.features.ledger.views import GROUP

Result = Report | list[Section] | Grid | str
FigureKey = Annotated[str, "List the records behind the figure with this key."]


def _show(it: Result, ctx: Context) -> Output:
    from watchbill.features.impact import wording

    if isinstance(it, Report):
        return [*wording.heading(it), "", *wording.for_terminal(it.sections)]
    if isinstance(it, Grid):
        cut = [f"Those are the first {MOST}."] * (len(it.lines) == MOST)
        return [wording.table(it) if it.lines else "There is nothing behind it.", *cut]
    return [it] if isinstance(it, str) else wording.for_terminal(it)


def month_of(text: str, now: float) -> date:
    if found := re.fullmatch(r"(\d{4})[-/.](\d\d?)", text.strip()):
        return day_of(parse_day(f"{found[1]}-{found[2]}-01"), now)
    return day_of(text, now)


def day_of(text: str, now: float) -> date:
    if not 2000 <= (day := date_of(parse_moment(text, now))).year < 3000:
        raise Misuse(f"{day} is too far off.", remedy="Give a date from the year 2000 on.")
    return day


def workstream_of(ctx: Context, name: str) -> str:
    is_plain = name.lower() in ("", "unassigned")
    return name.lower() if is_plain else names.resolve(ctx.db, name, WORKSTREAM).id


@operation("impact", group=GROUP, show=_show, current=False, local=True)
def impact(
    ctx: Context,
    *,
    week: Annotated[str, "Sum up the week of this date, or of a span ago such as 7d."] = "",
    month: Annotated[str, "Sum up this month, such as 2027-01, as Markdown."] = "",
    internals: Annotated[bool, "Show context per turn, and the guardrails."] = False,
    change: Annotated[str, "Show those for the 7 days on each side of this date."] = "",
    behind: FigureKey = "",
    dry_run: Annotated[bool, "Only say what would be collected."] = False,
) -> Result:
    """Collect, and show what has changed since you began: delivery, leverage, cost and quality."""
    from watchbill.features.impact import summaries, wording
    from watchbill.features.impact.collecting import run
    from watchbill.features.impact.sections import internals as inner

    if sum(map(bool, (week, month, internals or change, dry_run))) > 1 or (behind and dry_run):
        raise Misuse("Those options each show something else.", remedy="Give one of them.")
    day = month_of(month, ctx.clock()) if month else day_of(week or change or "today", ctx.clock())
    if dry_run:
        return "\n".join(run.rehearse(ctx))
    report = run.collect(ctx)
    if week or month:
        sections = [(summaries.of_week if week else summaries.of_month)(ctx, day)]
    elif internals or change:
        sections = inner.sections(ctx, day if change else None)
    else:
        return _records(ctx, report.sections, behind) if behind else report
    if behind:
        return _records(ctx, sections, behind)
    return wording.markdown(sections) if month else sections


def _records(ctx: Context, sections: list[Section], key: str) -> Grid:
    from watchbill.features.impact import behind

    known = {it.key: it.behind for each in sections for it in each.figures if it.behind}
    if (found := known.get(key.strip().lower())) is None:
        raise Misuse(
            f"No figure has the key {one_line(key, 40)!r}.",
            remedy=f"Use one of: {', '.join(known)}.",
        )
    return behind.of(ctx, found)


@operation("stats", group=GROUP, show=_show, current=False, local=True)
def stats(
    ctx: Context,
    *,
    days: Annotated[int, "How many days, up to today."] = 7,
    workstream: Annotated[str, "Only its items, or `unassigned`."] = "",
    behind: FigureKey = "",
) -> list[Section] | Grid:
    """Count what was opened, closed, merged and answered, and how long that took."""
    from watchbill.features.impact.collecting import ledger
    from watchbill.features.impact.sections import stats

    if not 2 <= days <= 366:
        raise Misuse("--days is from 2 to 366.", remedy="Give such a number, such as 7, 30 or 90.")
    wanted = workstream_of(ctx, workstream)
    ledger.refresh(ctx, shows_progress=True)
    sections = stats.sections(ctx, days, wanted)
    return _records(ctx, sections, behind) if behind else sections


ALL = (impact, stats)
