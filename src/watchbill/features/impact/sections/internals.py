"""What each turn re-reads, and the signs that the work held up, on both sides of a change."""

from collections.abc import Callable
from datetime import date, timedelta

from watchbill.core.context import Context
from watchbill.core.working_days import date_of
from watchbill.features.impact import records
from watchbill.features.impact.model import Behind, Figure, Section, Unit
from watchbill.features.impact.records import Use
from watchbill.features.impact.sections import costs
from watchbill.features.impact.steps import Steps
from watchbill.features.impact.weeks import midnight, percentile
from watchbill.features.mate import model as mate
from watchbill.features.mate import table as mate_table
from watchbill.features.proposals import table as proposal_table
from watchbill.features.proposals.model import State

DAYS = 7


def sections(ctx: Context, change: date | None) -> list[Section]:
    """The 7 days from `change` on against the 7 before it. Without one, the last 7 days."""
    today = date_of(ctx.clock())
    first = change or today - timedelta(DAYS - 1)
    earlier, start, end = (midnight(first + timedelta(n * DAYS)) for n in (-1, 0, 1))
    now, before = records.usage(ctx, start, end), records.usage(ctx, earlier, start)

    def of_turns(
        key: str, label: str, unit: Unit, measure: Callable[[list[Use]], float | None]
    ) -> Figure:
        return Figure(
            key=key,
            label=label,
            unit=unit,
            value=(value := measure(now)),
            before=measure(before),
            sample=len(_contexts(now)),
            noun="turn",
            behind=Behind("classes" if unit is Unit.SHARE else "contexts", start, end),
            missing=records.NO_TRANSCRIPTS if value is None else "",
        )

    def context(percent: int) -> Callable[[list[Use]], float | None]:
        return lambda uses: percentile(sizes, percent) if (sizes := _contexts(uses)) else None

    def counted(label: str, noun: str, count: int, earlier: int, behind: Behind) -> Figure:
        return Figure(
            key=label.lower().replace(" ", "-"),
            label=label,
            unit=Unit.COUNT,
            value=count,
            before=earlier,
            sample=count,
            noun=noun,
            behind=behind,
        )

    turns = [
        of_turns("context", "Median tokens re-read per turn", Unit.COUNT, context(50)),
        of_turns("context-90", "Their 90th percentile", Unit.COUNT, context(90)),
        costs.estimate(of_turns("overhead", "Overhead", Unit.SHARE, costs.overhead_share), now),
    ]
    steps = Steps(ctx, start, end)
    failed = [each.moved_at for each in proposal_table.in_states(ctx.db, [State.FAILED], earlier)]
    failures = sum(start <= at < end for at in failed), sum(at < start for at in failed)
    rails = [
        steps.counted("reported", "Reports", "report"),
        steps.counted("task done", "Tasks done", "task"),
        steps.typical("hand-over", "Median hand-over to report", "hand-over"),
        counted("Failed proposals", "proposal", *failures, Behind("failures", start, end)),
        steps.counted("reply", "Outreach replied", "answer"),
        steps.counted("outreach dropped", "Outreach dropped", "question"),
    ]
    told, before_told = (
        mate_table.tally(ctx.db, start, end),
        mate_table.tally(ctx.db, earlier, start),
    )
    to_mate = [
        counted(
            *(name, name.split()[0].lower()[:-1], told.get(name, 0), before_told.get(name, 0)),
            Behind("mate", start, end, name),
        )
        for name in (*mate.TALLIES, mate.LOST)
    ]
    passed = (today - first).days + 1
    notes = [f"Only {max(0, passed)} of the {DAYS} days have begun."] * (passed < DAYS)
    found = [Section("turns", "Turns", turns, notes=notes), Section("rails", "Guardrails", rails)]
    return found + [Section("mate", "The mate", to_mate)] * bool(told or before_told)


def _contexts(uses: list[Use]) -> list[float]:
    return [each.context for each in uses if each.context]
