"""What workers put in the inbox."""

from collections.abc import Iterator

from msgspec.structs import replace

from watchbill.core.context import Context
from watchbill.core.entries import Action, Arguments, Entry, entry_id, moment
from watchbill.core.text import plural
from watchbill.features.ledger import items
from watchbill.features.ledger.entries import about, moving
from watchbill.features.ledger.kinds import TASK
from watchbill.features.ledger.model import Item
from watchbill.features.workers import actions, table, tending
from watchbill.features.workers.forge import Forge, OnReport
from watchbill.features.workers.model import SET_ASIDE, Assignment, Phase, Workspace
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import queue
from watchbill.features.workers.spending import budgets
from watchbill.features.workers.spending import entries as spending
from watchbill.features.workers.work import reviewing, worktrees


def _proposed(ctx: Context) -> Iterator[Entry]:
    for item in items.in_state(ctx.db, TASK.name, "proposed"):
        detail = "\n\n".join(
            filter(None, [item.ask, item.done_when and f"Done when: {item.done_when}"])
        )
        accept = actions.on(
            item, "approve", "a", "task accept", "start" if item.folder else "accept"
        )
        entry = about(
            item,
            "proposed",
            item.title,
            detail,
            accept,
            *moving(item, "declined", "reject"),
            version=item.folder,
        )
        yield replace(entry, name=worktrees.slug(item))


def provide(ctx: Context) -> Iterator[Entry]:
    yield from _proposed(ctx)
    roster = Roster(ctx)
    for given in roster.assignments.values():
        if (item := _needing_the_user(ctx, given)) and (found := _entry(roster, item, given)):
            session = roster.session_of(roster.worker_of(given))
            space = given.workspace
            where = {"branch": space.branch, "worktree": space.path} if space else {}
            yield replace(
                found,
                name=worktrees.slug(item),
                since=moment(max(given.since, given.troubled_at)),
                session=session and session.id,
                place=session and session.place,
                facts=found.facts | where,
            )
        elif given.why and given.own_workspace and not items.get(ctx.db, given.item):
            yield _left_by_pruning(given, given.own_workspace)
    yield from spending.of_day(roster)
    for worker in roster.workers.values():
        if worker.failure:
            yield Entry(
                id=entry_id(f"standing-{worker.id}", worker.failure, worker.launched_at),
                type="alert",
                reason="failed",
                name=worker.name,
                title="This standing session did not start",
                detail=worker.failure,
                since=moment(worker.launched_at or ctx.clock()),
                dismissible=True,
            )


def _left_by_pruning(given: Assignment, space: Workspace) -> Entry:
    return Entry(
        id=entry_id(f"pruned-{space.branch}", given.why),
        type="notice",
        reason="kept",
        name=space.branch,
        title=f"Another machine has pruned its item, but work is left in {space.path}",
        detail="Push or drop that work, and the worktree is removed.",
        since=moment(given.since),
        dismissible=True,
    )


def _needing_the_user(ctx: Context, given: Assignment) -> Item | None:
    has_news = given.why or given.trouble or given.over or given.unread
    return items.get(ctx.db, given.item) if has_news or given.phase is Phase.REPORTED else None


def _entry(roster: Roster, item: Item, given: Assignment) -> Entry | None:
    ctx, start = roster.ctx, actions.on(item, "approve", "a", "task start", "start", detach=True)
    stop = actions.on(item, "reject", "x", "task stop", "stop")
    match given.phase:
        case Phase.REPORTED:
            said = next((each.on_report(ctx, item) for each in ctx.extensions(Forge)), OnReport())
            is_open = given.gaps or (item.report and item.report.open_points)
            if said.is_carried and not is_open:
                return None
            return _report(roster, item, given, said)
        case Phase.ENDED if given.unread:
            return replace(_report(roster, item, given, OnReport()), actions=(), dismissible=True)
        case Phase.ENDED:
            kept = about(
                item, "kept", f"It is {item.state}, but has work left: {item.title}", given.why
            )
            return replace(kept, dismissible=True) if given.why else None
        case Phase.FAILED:
            what = SET_ASIDE if given.why.startswith(SET_ASIDE) else "Did not start"
            title = f"{what}: {item.title}"
            failed = about(item, "failed", title, given.why, start, version=given.since)
            return replace(failed, type="alert", dismissible=True)
        case Phase.QUEUED if ended := queue.dead_ends(ctx, item.id):
            detail = "\n".join(
                f"It was to follow {each.id}, which is {each.state}." for each in ended
            )
            anyway = replace(start, arguments=start.arguments | {"now": True})
            return about(
                item, "blocked", f"Start it all the same? {item.title}", detail, anyway, stop
            )
        case Phase.HELD if given.over == budgets.TASK:
            return spending.of_task(ctx, item, stop)
        case Phase.HELD if given.trouble == tending.EXITED:
            title, resume = f"Exited without a report: {item.title}", replace(start, label="resume")
            return about(
                item, "exited", title, given.trouble_detail, resume, stop, version=given.troubled_at
            )
        case Phase.HELD if given.trouble == tending.IN_SHELL:
            title = f"Waits on a background command, with no report: {item.title}"
            waiting = about(
                item, "shell", title, given.trouble_detail, *actions.of(roster, item, given)
            )
            return replace(waiting, dismissible=True)
    return None


def _report(roster: Roster, item: Item, given: Assignment, forge: OnReport) -> Entry:
    report, space = item.report, given.workspace
    assert report
    lines = [f"Report: {report.summary}" if forge.title else f"Task: {item.title}"]
    lines += [f"Gap: {each}" for each in given.gaps]
    lines += [*given.conflicts, *filter(None, (given.why, forge.note))]
    lines += [f"Open: {each}" for each in report.open_points]
    lines += [f"Result: {each}" for each in report.results]
    if report.ci != "none":
        lines.append(f"CI: {report.ci}")
    has_pr = item.kind != TASK.name or items.targets(roster.ctx.db, item.id, "produces")
    back: Arguments = {"item": item.id}
    offered = [
        *forge.actions,
        Action("answer", "m", "task update", back, "text", label="send back"),
        Action("reject with reason", "X", "task update", back, "text", label="send back"),
    ]
    reason = "gaps" if given.gaps else "report"
    if space and given.commits and not has_pr and space.branch not in ("", space.default_branch):
        land = actions.on(item, "approve", "a", "task land", "land", commit=given.head)
        offered.insert(0, land)
        if given.clashes:
            reason = "conflict"
            lines.insert(
                1, f"It conflicts with {space.default_branch} in {reviewing.listed(given.clashes)}."
            )
            hand = actions.on(item, "approve", "a", "task conflict", "have it resolved")
            offered[:1] = hand, replace(land, name="land", key="L", label="")
    elif not has_pr:
        offered.insert(0, replace(moving(item, "done", "approve")[0], label="done"))
    detail = "\n\n".join(filter(None, ["\n".join(lines), table.review(roster.ctx.db, item.id)]))
    entry = about(item, reason, forge.title or report.summary, detail, *offered)
    facts = entry.facts | ({"commits": plural(given.commits, "commit")} if given.commits else {})
    # Only what an approval would act on. A new warning must not void a key that is on its way.
    identity = entry_id(item.short, given.reported_at, given.head, reason, item.is_open, forge.note)
    return replace(entry, id=identity, syntax="diff", facts=facts, dismissible=bool(has_pr))
