"""One collection. It only reads the ledger, the transcripts and the services."""

from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.files import locked
from watchbill.core.text import plural, tilde
from watchbill.features.cost.operations import read_everything
from watchbill.features.impact import daily, tables
from watchbill.features.impact.collecting import deploys, ledger, pulls, transcripts, waiting
from watchbill.features.impact.model import Report
from watchbill.features.impact.records import Records, weeks_of
from watchbill.features.impact.sections import costs, delivery, effort, learning, production


def collect(ctx: Context) -> Report:
    ctx.db  # noqa: B018 (it makes the state folder)
    with locked(ctx.paths.lock_for("impact"), wait=True):
        began, problems = ctx.clock(), []
        if unreadable := read_everything(ctx):
            count, example = plural(len(unreadable), "transcript"), tilde(unreadable[0], ctx.home)
            problems.append(f"{count} could not be read, such as {example}.")
        ledger.refresh(ctx, shows_progress=True)
        transcripts.read(ctx)
        transcripts.share_out(ctx)
        waiting.read(ctx)
        weeks = weeks_of(ctx, began)
        problems += [*pulls.read(ctx, weeks.first), *deploys.read(ctx, weeks.first)]
        with store.snapshot(ctx.db):
            known = Records(ctx, weeks)
            sections = [
                *(delivery.section(known), production.quality(known)),
                *(effort.leverage(known), effort.waiting(known)),
                *(costs.overall(known), costs.per_task(known), costs.overhead(known)),
                *(production.section(known), production.funnel(known)),
                *learning.sections(ctx, weeks),
            ]
        overhead = next(it for each in sections for it in each.figures if it.key == "overhead")
        report = Report(
            start=weeks.start,
            baseline_from=weeks.mondays[0],
            collected_at=moment(began),
            is_early=weeks.is_early,
            problems=problems,
            sections=sections,
        )
        with store.transaction(ctx.db):
            tables.set_mark(ctx.db, tables.REPORT, report)
            tables.set_mark(ctx.db, tables.COLLECTED, began)
            tables.set_mark(ctx.db, daily.OVERHEAD, (overhead.value, overhead.sample))
        return report


def rehearse(ctx: Context) -> list[str]:
    """What a collection would take in. It reads the services, and stores nothing."""
    files, first = transcripts.unread(ctx), weeks_of(ctx, ctx.clock()).first
    would = [
        f"the ledger: {plural(len(ledger.unread(ctx)[0]), 'item')}",
        f"{plural(len(files), 'transcript')}: {sum(each.left for each in files) / 1e6:,.1f} MB",
    ]
    problems = [*pulls.read(ctx, first, would), *deploys.read(ctx, first, would)]
    return [*(f"Would take in {each}." for each in would), *problems]
