"""Budgets for each task and each day. A worker's own hook asks before every step that it takes."""

import math
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Struct

from watchbill.adapters import agents
from watchbill.adapters.agents.launcher import Moment
from watchbill.core import spool
from watchbill.core.context import Context
from watchbill.core.dates import local_day, parse_moment
from watchbill.core.errors import Misuse
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.text import dollars
from watchbill.features.cost import spend
from watchbill.features.cost.spend import Spend
from watchbill.features.ledger import book, names
from watchbill.features.ledger.views import GROUP
from watchbill.features.workers import table, telling
from watchbill.features.workers.model import BUDGETED, HELD, IN_HAND, Assignment, Phase, Worker
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import choosing, stopping
from watchbill.features.workers.running.launching import Outfitter
from watchbill.features.workers.running.queue import Brake
from watchbill.features.workers.spending import stints

TASK, DAY = "task", "day"
MOST = 1_000_000
# A model with no price must not make a budget endless. Dollars for a million tokens.
DEAR = {"input": 15, "output": 75, "cache_write": 30, "cache_read": 1.5}


class Standing(NamedTuple):
    spent: float
    budget: float  # 0 for none.

    @property
    def is_over(self) -> bool:
        return 0 < self.budget <= self.spent

    @property
    def words(self) -> str:
        return f"{dollars(self.spent)} of {dollars(self.budget)}"


def counted(spent: Spend) -> float:
    dear = sum(getattr(spent, kind) * price for kind, price in DEAR.items()) / 1e6
    return max(spent.usd, dear) if spent.unpriced else spent.usd


def limit_of(ctx: Context, item: str) -> float:
    return table.budget(ctx.db, item, ctx.settings.budgets.task_usd)


def of_task(ctx: Context, item: str) -> Standing:
    return Standing(counted(stints.of_items(ctx, [item]).get(item, Spend())), limit_of(ctx, item))


def of_day(ctx: Context) -> Standing:
    budget = table.budget(ctx.db, local_day(ctx.clock()), ctx.settings.budgets.day_usd)
    return Standing(spent_today(ctx) if budget else 0, budget)


def spent_today(ctx: Context) -> float:
    return sum(map(counted, stints.since(ctx, parse_moment("today", ctx.clock())).values()))


def amount(text: str | float) -> float:
    try:
        usd = float(str(text).strip().lower().removeprefix("$").removesuffix("usd"))
    except ValueError:
        usd = math.nan
    if not 0 <= usd <= MOST:
        raise Misuse(
            f"{str(text)[:40]!r} is not a budget.",
            remedy="Give dollars, such as 5 or 12.50. 0 means no limit.",
        )
    return usd


def before_step(ctx: Context, worker: Worker, moment: Moment) -> str:
    """What its hook prints. An agent that can hold a request waits while the mark is there."""
    roster, launcher = Roster(ctx), choosing.launcher(worker.agent)
    held = next(iter(_charged(roster, worker)), None)
    if held is None or worker.own or (moment.is_report and held.phase is Phase.HELD):
        return ""
    moment.await_usage()
    stints.note(roster, worker, moment.conversation)
    spend.refresh(ctx, worker.agent, moment.transcript)
    if not (over := _over(ctx, held, of_day(ctx))):
        return ""
    held_mark(ctx, worker).touch()
    standing = of_task(ctx, held.item) if over == TASK else of_day(ctx)
    why = f"The {over}'s budget is spent: {standing.words}."
    with book.writing(ctx) as ledger:
        now = table.assignment(ctx.db, held.item)
        if now and now.over != over:
            table.change(ctx.db, now, over=over, troubled_at=ledger.now)
            ledger.note(ledger.get(held.item), "budget", why)
    return launcher.stopping(f"{why} Stop here. watchbill has asked the user.")


def look(ctx: Context) -> None:
    """Tell the hooks whether to ask, and let those go on whose budget has room again."""
    roster = Roster(ctx)
    stints.follow(roster)
    _note_plans(roster)
    parked = [each for each in roster.assignments.values() if each.over]
    day = of_day(ctx) if parked else None
    for each in parked:
        worker = roster.worker_of(each)
        assert day
        over = _over(ctx, each, day) if each in _charged(roster, worker) and not worker.own else ""
        if over and each.phase in IN_HAND:
            table.change(ctx.db, each, over=over)
            continue
        if over:  # Nobody will raise the budget of an item that it no longer holds.
            stopping.end_if_spare(ctx, worker)
        with book.writing(ctx) as ledger:
            freed = table.change(ctx.db, each, over="", told_at=ledger.now)
            goes_on = choosing.launcher(worker.agent).holds_requests and roster.runs(worker)
            if freed and freed.phase is Phase.HELD and not (goes_on or worker.own):
                telling.tell(ledger, freed, "Its budget has room again. Go on where you stopped.")
    _mark_all(ctx)


def mark(roster: Roster, worker: Worker) -> None:
    ctx, held = roster.ctx, _charged(roster, worker)
    day = table.budget(ctx.db, local_day(ctx.clock()), ctx.settings.budgets.day_usd)
    if day or ctx.settings.budgets.day_usd or any(limit_of(ctx, each.item) for each in held):
        budgeted_mark(ctx, worker).touch()
    else:
        spool.discard([budgeted_mark(ctx, worker)])
    # Its hook sets this mark before it records why, so the budgets themselves are asked.
    if not held_mark(ctx, worker).exists():
        return
    if worker.own or not held or not _over(ctx, held[0], of_day(ctx)):
        spool.discard([held_mark(ctx, worker)])


def budgeted_mark(ctx: Context, worker: Worker) -> Path:
    return ctx.paths.launch(worker.id) / BUDGETED


def held_mark(ctx: Context, worker: Worker) -> Path:
    return ctx.paths.launch(worker.id) / HELD


class OnStarts(Brake, Outfitter):
    def outfit(self, roster: Roster, worker: Worker) -> None:
        mark(roster, worker)

    def why(self, ctx: Context, agent: str, *, automatic: bool) -> str:
        if (day := of_day(ctx)).is_over:
            return f"today's budget is spent ({day.words})"
        quota = spend.quota(ctx, agent) if automatic else None
        if quota and quota.used_percent > ctx.settings.budgets.quota_percent:
            return f"{agent} has used {quota.used_percent:.0f}% of its plan's quota"
        return ""


class Budget(Struct):
    of: str  # An item's id, or a day.
    spent: float
    budget: float


def _show(it: Budget, ctx: Context) -> Output:
    limit = f"of {dollars(it.budget)}" if it.budget else "and has no budget"
    return [f"{it.of} has spent {dollars(it.spent)} {limit}."]


@operation("task budget", group=GROUP, show=_show, user_only=True)
def budget(
    ctx: Context,
    item: Annotated[str, "The item, or `today` for all workers together."],
    usd: Annotated[
        str, "The new limit in dollars. 0 means none. Without it, shows the present."
    ] = "",
) -> Budget:
    """Show or set a budget. A worker that it had stopped goes on."""
    is_day = item.strip().lower() == "today"
    subject = local_day(ctx.clock()) if is_day else names.work(ctx, item).id
    if usd:
        with book.writing(ctx) as ledger:
            table.set_budget(ctx.db, subject, amount(usd))
            if not is_day:
                ledger.note(ledger.get(subject), "budget", f"It is now {dollars(amount(usd))}.")
        _mark_all(ctx)
    if is_day:  # With no budget, `of_day` spares itself the sum.
        return Budget(subject, spent_today(ctx), of_day(ctx).budget)
    standing = of_task(ctx, subject)
    return Budget(subject, standing.spent, standing.budget)


def _over(ctx: Context, held: Assignment, day: Standing) -> str:
    if of_task(ctx, held.item).is_over:
        return TASK
    return DAY if day.is_over else ""


def _charged(roster: Roster, worker: Worker) -> list[Assignment]:
    """A turn that outlasts the hand-over is still spent on that item."""
    return roster.given_to(worker) if worker.is_dedicated else roster.held_by(worker)


def _note_plans(roster: Roster) -> None:
    ctx = roster.ctx
    for worker in roster.workers.values():
        agent = agents.installed().get(worker.agent)
        if worker.place and agent and agent.launcher:
            told = agent.launcher.windows(ctx.paths.launch(worker.id))
            spend.note_windows(ctx, worker.agent, told)


def _mark_all(ctx: Context) -> None:
    roster = Roster(ctx)
    for worker in roster.workers.values():
        if worker.place:
            mark(roster, worker)
