"""What reached production, how well it held, and where asks got to on the way."""

from itertools import pairwise

from watchbill.adapters.services.github.history import FOLLOW_UP_SECONDS
from watchbill.core.text import plural
from watchbill.features.impact.collecting import deploys
from watchbill.features.impact.model import Figure, Grid, Line, Section, Unit
from watchbill.features.impact.records import Pull, Records
from watchbill.features.impact.weeks import Known, mean, middle

NO_SOURCE = "It needs a source of deploys in `impact.deploys`."
STEPS = ("Asked", "Task", "PR", "Merged", "In production")
QUALITY = {
    "rounds": ("Review rounds per PR", Unit.MEAN),
    "passed": ("CI passed on the first push", Unit.SHARE),
    "reverted": ("Reverted within 14 days", Unit.SHARE),
    "fixed": ("Fixed again within 14 days", Unit.SHARE),
}
# The time at which each task that was asked for between ?1 and ?2 reached each step.
JOURNEYS = """
    SELECT task.id, task.title, task.asked_at, task.accepted_at, pull.created_at,
        iif(pull.outcome = 'merged', pull.moved_at, NULL), live_at
    FROM impact_items AS task
    LEFT JOIN impact_items AS pull ON pull.id = task.pull
    LEFT JOIN impact_pulls ON impact_pulls.repo = pull.repo
        AND number = CAST(substr(pull.id, instr(pull.id, '#') + 1) AS INT)
    WHERE task.kind = 'task' AND task.created_at >= ?1 AND task.created_at < ?2
"""


def section(known: Records) -> Section:
    weeks, read = known.weeks, deploys.known(known.ctx)
    missing = "Deploys have not been read." if known.ctx.settings.impact.deploys else NO_SOURCE
    pulls = known.pulls if read else []
    leads = [(it.merged_at, it.live_at - it.merged_at) for it in pulls if it.live_at]
    weekly = weeks.each(known.ctx.db.execute("SELECT at, 1 FROM impact_deploys").fetchall(), read)
    since = [each for each in pulls if each.merged_at >= weeks.began]
    figures = [
        weeks.typical(
            *("pulls", leads, read, missing),
            key="lead-time",
            label="Median time from merge to production",
            unit=Unit.SECONDS,
            noun="PR",
        ),
        weeks.rate(
            "deploys", weekly, missing, key="deploys", label="Deploys a week", unit=Unit.MEAN
        ),
        Figure(
            key="unmatched",
            label="PRs with no deploy",
            unit=Unit.COUNT,
            value=sum(not each.live_at for each in since) if read and known.pulls_known else None,
            sample=len(since),
            noun="PR",
            behind=weeks.since_start("pulls", "unmatched"),
            missing=missing if not read else "" if known.pulls_known else known.why_no_pulls,
        ),
    ]
    series = {"Deploys": weekly}
    charts = weeks.chart("deploys", "Deploys", Unit.COUNT, series, baseline=figures[1].baseline)
    guessed = (
        read and known.ctx.db.execute("SELECT 1 FROM impact_deploys WHERE sha = ''").fetchone()
    )
    note = "An announcement that names no commit is taken to hold all that was merged before it."
    return Section("production", "Production", figures, charts, notes=[note] * bool(guessed))


def quality(known: Records) -> Section:
    weeks = known.weeks
    figures = [
        weeks.typical(
            *("quality", measured(known.pulls, key), known.pulls_known, known.why_no_pulls, mean),
            key=key,
            label=label,
            unit=unit,
            noun="PR",
        )
        for key, (label, unit) in QUALITY.items()
    ]
    note = "A revert or a fix counts if its title says so and it refers to the PR."
    since = [each for each in known.pulls if each.merged_at >= weeks.began]
    notes = [note] * bool(known.pulls) + unsettled(since, known.pulls_known)
    return Section("quality", "Quality", figures, notes=notes)


def measured(pulls: list[Pull], key: str) -> list[tuple[float, float]]:
    """Each known value of that measure of quality, after the time of its merge."""
    values = ((each.merged_at, getattr(each, key)) for each in pulls)
    return [(at, value) for at, value in values if value is not None]


def unsettled(pulls: list[Pull], read: Known) -> list[str]:
    """The time before has had all of its 14 days, so recent PRs look better than they are."""
    young = sum(each.merged_at > read[1] - FOLLOW_UP_SECONDS for each in pulls) if read else 0
    note = f"A revert or a fix may still come for {plural(young, 'PR')} of the last 14 days."
    return [note] * bool(young)


def funnel(known: Records) -> Section:
    weeks, has_deploys = known.weeks, deploys.known(known.ctx) is not None
    journeys = [row[2:] for row in known.ctx.db.execute(JOURNEYS, [weeks.began, weeks.edges[-1]])]
    if not journeys:
        return Section("funnel", "From ask to production", notes=["It needs a task in the ledger."])
    lines = [Line([STEPS[0], None, len(journeys)], weeks.since_start("funnel", STEPS[0]))]
    for before, step in pairwise(range(len(STEPS))):
        reached = [each for each in journeys if each[step] is not None]
        took = middle(max(0, it[step] - it[before]) for it in reached if it[before] is not None)
        count = len(reached) if has_deploys or STEPS[step] != STEPS[-1] else None
        cells = STEPS[step], None if count is None else took, count
        lines.append(Line(list(cells), weeks.since_start("funnel", STEPS[step])))
    columns = {"Step": Unit.TEXT, "Median time to it": Unit.SECONDS, "Count": Unit.COUNT}
    grid = Grid("Tasks since the start", columns, lines, "Count")
    return Section("funnel", "From ask to production", grids=[grid])
