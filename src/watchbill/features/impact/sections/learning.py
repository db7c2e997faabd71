"""What learning has found, whether its lessons held, and how the knowledge base is used."""

import math
from collections import Counter
from typing import NamedTuple

from watchbill.core.context import Context
from watchbill.core.text import plural
from watchbill.core.working_days import date_of
from watchbill.features.impact.model import MOST, Behind, Figure, Grid, Line, Section, Unit
from watchbill.features.impact.weeks import Weeks, midnight, monday_of
from watchbill.features.knowledge import figures as knowledge
from watchbill.features.knowledge import wording as knowledge_wording
from watchbill.features.learning import notes, recurrence, runs, table
from watchbill.features.learning.recurrence import Remembered

TEXT, COUNT, MOMENT = Unit.TEXT, Unit.COUNT, Unit.MOMENT
EPISODES = {"Rediscovery": "rediscovery", "Rework": "rework"}
LISTED = 15
_SAVED = (
    "Time saved is how much less often each problem happened in the two weeks after its lesson"
    " than in the two before, times your `impact.saved_minutes`. It may have stopped anyway."
)
_REDISCOVERED = (
    "Rediscovery saved is how many fewer times the model saw it in the latest two weeks than in the"
    " first two, times your `impact.saved_minutes`. Less work also makes for fewer."
)
_RUN_COST = (
    "A run costs what the agent reports, or else its tokens at a high price. There is no range,"
    " since what you pay on a subscription is not known."
)
_UNCALIBRATED = "To see the time saved, set what a problem costs you in `impact.saved_minutes`."


def sections(ctx: Context, weeks: Weeks) -> list[Section]:
    """None for what the user has not taken up."""
    return [*_learning(ctx, weeks), *_knowledge(ctx, weeks)]


def _count(key: str, label: str, value: float, sample: int, noun: str, behind: Behind) -> Figure:
    return Figure(
        key=key, label=label, unit=COUNT, value=value, sample=sample, noun=noun, behind=behind
    )


def _learning(ctx: Context, weeks: Weeks) -> list[Section]:
    made, found = runs.latest(ctx), recurrence.remembered(ctx)
    if not (made or found):
        return []
    lessons = [each for each in found if each.lesson]
    applied = [each for each in lessons if each.applied_at]
    of_runs, of_findings = Behind("runs", 0, weeks.now), Behind("findings", 0, weeks.now)
    of_applied = Behind("findings", 0, weeks.now, "applied")
    back = sum(bool(each.after) for each in applied)
    figures = [
        _count("findings", "Findings", len(found), len(made), "run", of_runs),
        Figure(
            key="learning-cost",
            label="Cost of all runs",
            unit=Unit.USD,
            value=sum(each.usd for each in made),
            sample=len(made),
            noun="run",
            behind=of_runs,
            assumption=_RUN_COST,
        ),
        _count("applied", "Lessons applied", len(applied), len(lessons), "lesson", of_findings),
        _count("came-back", "Came back", back, len(applied), "applied lesson", of_applied),
    ]
    states = Counter(each.state for each in lessons).most_common()
    by_state = [Line([it, n], Behind("findings", 0, weeks.now, it)) for it, n in states]
    grids = [Grid("Lessons by state", {"State": TEXT, "Lessons": COUNT}, by_state, "Lessons")]
    grids.append(_findings("Before and after the latest lessons", applied[:LISTED]))
    looked = [(each.since, each.at) for each in made if each.looked]
    avoided = [n for it in applied if (n := recurrence.avoided(ctx, it, looked)) is not None]
    saved, remarks = _saved(ctx, avoided, of_applied)
    read = [each for each in made if each.counts and each.was_read]
    known = (midnight(monday_of(date_of(read[-1].at))), weeks.now) if read else None
    series = {
        name: weeks.each([(at, 1) for at in table.episodes(ctx.db, kind)], known)
        for name, kind in EPISODES.items()
    }
    charts = weeks.chart("episodes", "Episodes that the model saw", COUNT, series)
    shown = [each for each in (*grids, saved) if each.lines]
    return [Section("learning", "Learning", figures, charts, shown, remarks)]


class Saving(NamedTuple):
    basis: str
    seconds: list[float]  # The least and the most. Empty until the user has said what one costs.
    behind: Behind
    assumption: str


def rediscovery_saved(ctx: Context) -> Saving | None:
    if (avoided := recurrence.rediscovery_avoided(ctx)) is None:
        return None
    basis = f"{plural(fewer := max(0, avoided), 'episode')} of rediscovery fewer in two weeks"
    behind = Behind("episodes", 0, ctx.clock(), "rediscovery")
    return Saving(basis, _worth(ctx, fewer), behind, _REDISCOVERED)


def _worth(ctx: Context, fewer: int) -> list[float]:
    return [fewer * minutes * 60 for minutes in ctx.settings.impact.saved_minutes]


def _saved(ctx: Context, avoided: list[int], behind: Behind) -> tuple[Grid, list[str]]:
    fewer = max(0, sum(avoided))
    basis = f"{plural(fewer, 'problem')} fewer, after {plural(len(avoided), 'lesson')}"
    by_lessons = Saving(basis, _worth(ctx, fewer), behind, _SAVED) if avoided else None
    found = [each for each in (by_lessons, rediscovery_saved(ctx)) if each]
    lines = [Line([it.basis, *it.seconds], it.behind) for it in found if it.seconds]
    columns = {"From": TEXT, "At least": Unit.SECONDS, "At most": Unit.SECONDS}
    remarks = [it.assumption for it in found] if lines else [_UNCALIBRATED] * bool(found)
    return Grid("Time saved", columns, lines, is_estimate=True), remarks


def _knowledge(ctx: Context, weeks: Weeks) -> list[Section]:
    size, given = knowledge.size(ctx.db), notes.uses(ctx)
    used = [each for each in knowledge.uses(ctx.db, 0) if each.facts]
    total, figures = knowledge.captured(ctx.db, 0, math.inf), []
    if total:
        of_facts, of_uses = Behind("facts", 0, weeks.now), Behind("fact-uses", 0, weeks.now)
        uses = sum(len(each.facts) for each in used)
        figures += [
            _count("facts", "Confirmed facts", size.confirmed, total, "recorded fact", of_facts),
            _count("fact-uses", "Uses of a fact", uses, len(used), "request", of_uses),
        ]
    if given:
        uses, behind = sum(n for _, _, n in given), Behind("note-uses", 0, weeks.now)
        figures.append(
            _count("note-uses", "Uses of a memory note", uses, len(given), "brief", behind)
        )
    weekly: list[float | None] = [
        knowledge.captured(ctx.db, *week)
        for week in zip(weeks.edges, weeks.edges[1:], strict=False)
    ]
    charts = weeks.chart("facts", "Facts recorded", COUNT, {"Facts": weekly})
    return [Section("knowledge", "Knowledge", figures, charts)] if figures else []


def _findings(title: str, found: list[Remembered]) -> Grid:
    lines = [Line([it.summary, it.category, it.before, it.after], it.lesson) for it in found]
    return Grid(title, {"Finding": TEXT, "Class": TEXT, "Before": COUNT, "After": COUNT}, lines)


def behind(ctx: Context, it: Behind) -> Grid:
    if it.what == "findings":
        found = [each for each in recurrence.remembered(ctx) if it.only in ("", each.state)]
        return _findings("Remembered findings", found[:MOST])
    title, columns, lines = _dated(ctx, it)
    inside = sorted((at, n) for n, (at, _) in enumerate(lines) if it.since <= at <= it.until)
    return Grid(title, columns, [lines[n][1] for _, n in reversed(inside[-MOST:])])


def _dated(ctx: Context, it: Behind) -> tuple[str, dict[str, Unit], list[tuple[float, Line]]]:
    match it.what:
        case "runs":
            columns = {"When": MOMENT, "Mode": TEXT, "Outcome": TEXT, "Found": COUNT}
            lines = [
                (r.at, Line([r.at, r.mode, r.outcome, r.found, r.usd])) for r in runs.latest(ctx)
            ]
            return "Learning runs", columns | {"Cost": Unit.USD}, lines
        case "episodes":
            kinds = {name: kind for name, kind in EPISODES.items() if it.only in ("", kind)}
            times = ((at, n) for n, kind in kinds.items() for at in table.episodes(ctx.db, kind))
            return "Episodes", {"Kind": TEXT, "When": MOMENT}, [(t, Line([n, t])) for t, n in times]
        case "note-uses":
            lines = [(at, Line([item, at, count], item)) for item, at, count in notes.uses(ctx)]
            return "Briefs with memory notes", {"Item": TEXT, "When": MOMENT, "Notes": COUNT}, lines
        case "fact-uses":
            uses = (each for each in knowledge.uses(ctx.db, it.since) if each.facts)
            lines = [(u.at, Line([u.way, u.at, len(u.facts), u.tokens], u.item)) for u in uses]
            return (
                "Uses of facts",
                {"Way": TEXT, "When": MOMENT, "Facts": COUNT, "Tokens": COUNT},
                lines,
            )
    facts = knowledge.recorded(ctx.db, it.since, it.until, MOST)
    dated = ((each.recorded_at.timestamp(), each) for each in facts)
    lines = [(at, Line([knowledge_wording.stated(f), f.status, at])) for at, f in dated]
    return "Facts", {"Fact": TEXT, "Status": TEXT, "Recorded": MOMENT}, lines


BEHIND = dict.fromkeys(("runs", "findings", "episodes", "note-uses", "fact-uses", "facts"), behind)
