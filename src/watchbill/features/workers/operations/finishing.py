"""Reporting, reading the work, landing it and cleaning up."""

from typing import Annotated

from msgspec.structs import replace

from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Diff, Output
from watchbill.features.ledger import book, changing, items, moves, names, reports, views
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import TASK
from watchbill.features.ledger.moves import Evidence
from watchbill.features.ledger.views import GROUP, Force, ItemName, View, show_one
from watchbill.features.workers import cleaning, closeout, table
from watchbill.features.workers.model import IN_HAND, Assignment, Phase, Worker, Workspace
from watchbill.features.workers.operations import steering
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.spending import stints
from watchbill.features.workers.work import landing, losses, reviewing


@operation("item report", group=GROUP, show=show_one, current=False, tool=True)
def report(
    ctx: Context,
    item: ItemName,
    summary: Annotated[str, "The outcome in one line of up to 500 characters, or -.", FROM_STDIN],
    *,
    result: Annotated[list[str] | None, "A commit, file or PR that came of it. Repeatable."] = None,
    open: Annotated[list[str] | None, "What is left, or the user must decide. Repeatable."] = None,
    ci: Annotated[str, f"One of: {', '.join(reports.CI)}."] = "none",
    draft: Annotated[bool, "A PR among the results is a draft."] = False,
    state: Annotated[str, "A state to move it to. A worker's task needs none."] = "",
) -> View:
    """Report on an item. This ends a hand-over, and goes to the user's inbox."""
    results, state = tuple(result or ()), state.strip().lower()
    found = names.meant(ctx, item)
    before = table.assignment(ctx.db, found.id)
    seen = closeout.review(ctx, found, before.workspace if before else None, results)
    evidence = changing.witnessed(ctx, found, state, Evidence())
    with book.writing(ctx) as ledger:
        found, given = ledger.writable(item), table.assignment(ctx.db, found.id)
        given = given and replace(given, head=seen.head, commits=seen.commits)
        holder = _end_hand_over(ledger, given, seen.text) if given else None
        found = reports.record(
            ledger, found, summary, results=results, open_points=open or (), ci=ci, draft=draft
        )
        if not holder:
            stints.note_report(ctx, found.id)
        if given and holder and not ctx.caller.is_user:
            closeout.follow_up(ledger, found, given.type)
        # A worker's report is held against the facts first, once its turn is over.
        is_unchecked = holder is not None and not holder.own
        has_work = given is not None and closeout.may_have_commits(given)
        if ctx.caller.worker and found.kind == TASK.name:
            if state not in ("", "done", found.state):
                ledger.warnings.append("The state of a task is left to the user.")
        elif state not in ("", found.state):
            ledger.move(found, state, evidence=evidence)
        elif not (is_unchecked or has_work) and closeout.leaves_nothing(ctx, found):
            closeout.finish(ledger, found)
    return views.written(ledger, found)


def _end_hand_over(ledger: Book, given: Assignment, review: str) -> Worker | None:
    """Returns who holds it, if anyone does."""
    if given.phase not in IN_HAND:
        return None
    holder = steering.require_holder(ledger.ctx, given)
    fresh = replace(given, gaps=(), clashes=(), closed_out=0, trouble="")
    times = {"since": ledger.now, "reported_at": ledger.now}
    table.put(ledger.db, replace(fresh, phase=Phase.REPORTED, **times))
    table.put_review(ledger.db, given.item, review)
    return holder


def _show_diff(text: str, ctx: Context) -> Output:
    return [Diff(text) if text else "It has no commits of its own."]


@operation("task diff", group=GROUP, show=_show_diff, current=False)
def diff(ctx: Context, item: ItemName) -> str:
    """Show the commits and the diff that landing an item would bring."""
    found, given = steering.given_item(ctx, item)
    results = found.report.results if found.report else ()
    return reviewing.review(ctx, _workspace(given), results, found.subfolder).text


@operation("task land", group=GROUP, show=show_one, user_only=True, local=True)
def land(
    ctx: Context,
    item: ItemName,
    *,
    commit: Annotated[str, "Only if the branch is still at this commit."] = "",
    force: Force = "",
) -> View:
    """Merge a task's branch into the local default branch. Nothing is pushed."""
    found, given = steering.given_item(ctx, names.work(ctx, item, TASK).id)
    space = _workspace(given)
    if pulls := [each.id for each in items.targets(ctx.db, found.id, "produces") if each.is_open]:
        raise Refused(f"It has the PR {pulls[0]}.", remedy="Merge that, or close it first.")
    if found.is_open and not force.strip():
        moves.require_unblocked(found, items.blockers(ctx.db, found.id))
    head = reviewing.head_of(ctx, space)
    if head in ("", space.base) or space.branch in ("", space.default_branch):
        raise Refused(
            f"{found.short} has no commits on a branch of its own to land.",
            remedy=f"Have its worker commit, or run `watchbill item move {found.short} done`.",
        )
    if not head.startswith(commit):
        if given.phase is Phase.REPORTED:
            closeout.look_again(ctx, given)
        raise Refused("Its branch has moved since. Nothing was landed.", remedy="Look at it again.")
    try:
        landing.land(
            ctx, space, head, found.short, f"Merge branch '{space.branch}'\n\n{found.title}"
        )
    except landing.Conflict as conflict:
        table.change(ctx.db, given, clashes=conflict.files)
        raise
    with book.writing(ctx) as ledger:
        found, note = ledger.get(found.id), f"Landed {head[:12]} in {space.default_branch}."
        if found.is_open:
            ledger.move(found, "done", note, force=force, evidence=Evidence(confirmed=True))
        elif now := table.assignment(ctx.db, found.id):  # What kept its worktree may be gone.
            table.change(ctx.db, now, why="")
    ledger.warnings.append(f"{note} Nothing was pushed.")
    return views.written(ledger, found)


@operation("task conflict", group=GROUP, show=show_one, user_only=True)
def conflict(ctx: Context, item: ItemName) -> View:
    """Have a task's worker resolve its conflict with the default branch."""
    found, given = steering.given_item(ctx, item, *IN_HAND)
    default = _workspace(given).default_branch
    files = f" in {reviewing.listed(given.clashes)}" if given.clashes else ""
    text = (
        f"Your branch conflicts with the local branch {default}{files}. Run `git merge {default}`,"
        " resolve the conflicts so that both sides keep their meaning, test it and commit."
    )
    return steering.update.run(ctx, found.id, text)


@operation("task clean", group=GROUP, show=show_one, user_only=True, local=True)
def clean(
    ctx: Context,
    item: ItemName,
    *,
    discard: Annotated[
        bool, "Also drop uncommitted files, and commits that exist nowhere else."
    ] = False,
) -> View:
    """End an item's worker and remove its worktree and branch, if no work would be lost."""
    found = names.work(ctx, item)
    if given := table.assignment(ctx.db, found.id):
        roster = Roster(ctx)
        if (worker := roster.worker_of(given)).own and worker.is_ours and roster.runs(worker):
            raise Refused(
                "You have taken its session over.",
                remedy=f"First run `watchbill task release {found.short}`.",
            )
        if given.own_workspace and not discard:  # A refusal leaves its worker at work.
            losses.require_none(ctx, given.own_workspace, found.short)
        steering.take_back(ctx, found.id, "Its worktree is to be removed.")
    notes = cleaning.clean(ctx, found.id, discard=discard)
    (view,) = views.of(ctx, [names.resolve(ctx.db, found.id)])
    view.warnings.extend(notes)
    return view


def _workspace(given: Assignment) -> Workspace:
    if given.workspace is None:
        raise Refused(
            f"{given.item} has no worktree: it was removed, or is yet to be made.",
            remedy=f"See `watchbill item show {given.item}`.",
        )
    return given.workspace


ALL = (report, diff, land, conflict, clean)
