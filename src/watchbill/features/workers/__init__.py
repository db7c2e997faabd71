"""Agents that are handed items, each in a worktree of its own and kept to its rules by code."""

from watchbill.core.feature import Feature, Job
from watchbill.features.workers import cleaning, entries, plugs, table, tending, traces
from watchbill.features.workers.briefing import listening
from watchbill.features.workers.operations import checking, finishing, handing, steering
from watchbill.features.workers.running import launching, loans, queue, standing, trust
from watchbill.features.workers.spending import budgets, stints
from watchbill.features.workers.work.branches import Branches


def _jobs() -> list[Job]:
    return [
        Job("queue", queue.advance, lambda _: 20, after_change=0.02),
        Job("workers", tending.tend, lambda _: 10, limit=300, after_change=0.02),
        Job("budgets", budgets.look, lambda _: 15, after_change=0.1),
        Job("branches", Branches().look, lambda _: 15, limit=300, after_change=2),
        Job("kept worktrees", cleaning.try_kept_again, lambda _: 600, limit=300),
    ]


FEATURE = Feature(
    "workers",
    migrations=[*table.MIGRATIONS, stints.MIGRATION],
    operations=(
        *(*handing.ALL, *steering.ALL, *finishing.ALL),
        *(
            budgets.budget,
            trust.trust,
            standing.refresh,
            checking.check,
            listening.hears,
            loans.lend,
        ),
    ),
    entries=entries.provide,
    identify=plugs.identify,
    extensions=(
        *(plugs.InLedger(), plugs.ByName(), plugs.InSessions()),
        *(stints.OfWorkers(), budgets.OnStarts()),
    ),
    errands={launching.KIND: launching.Launching},
    checks=[checking.findings, checking.guard_coverage],
    traces=traces.traces,
    jobs=_jobs,
)
