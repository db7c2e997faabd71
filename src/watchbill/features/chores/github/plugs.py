"""Where GitHub plugs into the ledger, the workers and the proposals."""

from collections.abc import Iterator

from msgspec.structs import replace

from watchbill.adapters.host.git import Git
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.features.chores.github import (
    cases,
    changes,
    connection,
    reconciling,
    rules,
    table,
    writes,
)
from watchbill.features.chores.github.cases import Holding
from watchbill.features.ledger import items
from watchbill.features.ledger.entries import moving
from watchbill.features.ledger.kinds import MY_PR, REVIEW, TASK
from watchbill.features.ledger.model import Extension, Item
from watchbill.features.ledger.moves import Evidence
from watchbill.features.proposals.model import OPEN, Outlet, State
from watchbill.features.workers import actions
from watchbill.features.workers.forge import Forge, OnReport

OUTLET = Outlet(
    (
        *(writes.Say, writes.Reply, writes.Verdict),
        *(changes.Merge, changes.Update, changes.Ready, changes.Ask, changes.Edit),
    ),
    {
        writes.HOUSEKEEPING: "On a PR of yours that is ready: mark it ready, reword it, ask a"
        " listed person for a review, post a listed comment (3 times at most)."
    },
)
_AT_GITHUB = ("merged", "closed", "approved", "reviewed")


def _pulls(ctx: Context, item: Item) -> list[Item]:
    found = items.targets(ctx.db, item.id, "produces") if item.kind == TASK.name else [item]
    if not (found and connection.is_connected(ctx)):
        return []
    return [each for each in found if each.is_open and cases.is_followed(ctx, each)]


class ForWorkers(Forge):
    def on_pushing(self, ctx: Context, item: Item) -> str:
        clone = (
            Git(item.folder, ctx.env).repo()
            if item.folder and connection.is_connected(ctx)
            else None
        )
        if item.kind != TASK.name or not (clone and connection.is_here(ctx, clone.url)):
            return ""
        return (
            "This repo is on GitHub, so the work ends in a draft PR. When it is done, push your"
            " branch, call the pr_open tool, and report with the PR's address as a result. Do not"
            " wait for checks or reviews: you are told of them."
        )

    def gaps(self, ctx: Context, item: Item) -> Iterator[str]:
        """Checks that have yet to end contradict nothing: the daemon waits for those."""
        claim = item.report.ci if item.report else "none"
        for each in _pulls(ctx, item) if claim in ("green", "red") else ():
            try:
                ci = reconciling.read(ctx, each).pull.ci
            except Refused:  # What follows from its checks is decided on a read that works.
                continue
            if each.kind == MY_PR.name and {claim, ci} == {"green", "red"}:
                yield f"It says that CI is {claim}, but on {each.id} it is {ci}."

    def on_report(self, ctx: Context, item: Item) -> OnReport:
        pulls = _pulls(ctx, item)
        if item.kind == REVIEW.name and pulls:
            return _on_review(ctx, item)
        said = [_on_pull(ctx, each) for each in pulls]
        return OnReport(
            is_carried=bool(said) and all(each.is_carried for each in said),
            note=" ".join(filter(None, (each.note for each in said))),
            actions=next(filter(None, (each.actions for each in said)), ()),
        )


def _on_review(ctx: Context, item: Item) -> OnReport:
    drafts = [each for each in Holding(ctx, item).proposals if each.action == "review"]
    if drafts and drafts[-1].state in (*OPEN, State.DONE):
        return OnReport(is_carried=True)
    why = (
        f"Its draft is {drafts[-1].state}. {drafts[-1].why}" if drafts else "It drafted no review."
    )
    again = actions.on(item, "approve", "a", "pr start", "draft it again")
    dismiss = replace(moving(item, "dismissed", "reject")[0], label="do not review")
    return OnReport(
        note=why.strip(), actions=(again, dismiss), title=f"No review was posted: {item.title}"
    )


def _on_pull(ctx: Context, item: Item) -> OnReport:
    """A draft that will not be proposed as ready by itself must not lie there unseen."""
    pull = table.pull(ctx.db, item.id)
    if pull is None or table.followed(ctx.db, item.id).problem:
        return OnReport()
    offers = [each for each in Holding(ctx, item).proposals if each.action == "ready"]
    if not pull.draft or any(each.state in OPEN for each in offers):
        return OnReport(is_carried=True)
    it, note = cases.standing_of(ctx, pull), ""
    if pull.ci == "none" and it.needs_checks:
        note = "Its draft PR has no checks. If its repo has no CI, list it in `github.no_checks`."
    elif it.is_overdue(ctx.clock()):
        note = "The checks of its draft PR have not ended for hours."
    elif offers and offers[-1].state is State.REJECTED and offers[-1].payload["head"] == pull.head:
        note = "You have left its PR a draft."
    ready = actions.on(item, "approve", "a", "pr ready", "propose it as ready")
    return OnReport(is_carried=not note, note=note, actions=(ready,))


class InLedger(Extension):
    def witness(self, ctx: Context, item: Item, state: str, evidence: Evidence) -> Evidence:
        is_checkable = state in _AT_GITHUB or item.state == "closed"
        if not (is_checkable and connection.is_connected(ctx) and cases.is_followed(ctx, item)):
            return evidence
        try:
            case = reconciling.read(ctx, item)
        except Refused as error:
            raise Refused(
                f"The move waits, since GitHub cannot confirm it now: {error.cause}",
                remedy="It is made by itself once GitHub shows it.",
            ) from None
        pull, login = case.pull, connection.link(ctx).login
        mine = rules.own_review(pull, login)
        asked = rules.request_of(pull, login, is_listed=case.followed.was_requested)
        if mine and asked and mine.at < asked.at:  # It answered an earlier request.
            mine = None
        ended = pull.state if item.kind == MY_PR.name else pull.state.replace("merged", "closed")
        approved_at = max((each.at for each in case.standing.approvals), default=None)
        times = {
            ended: pull.ended_at,
            "approved": approved_at,
            "reviewed": mine.at if mine else None,
        }
        if item.state == "closed":
            times = {state: ctx.clock() if pull.state == "open" else None}
        if (at := times.get(state)) is None:
            raise Refused(
                f"GitHub does not show {item.id} as {state}.",
                remedy=f"Do it there: {pull.url}. To stop following it, move it to dismissed.",
            )
        commit = mine.commit if mine and state == "reviewed" else ""
        return Evidence(min(at, ctx.clock()) or None, pull.url, commit=commit, confirmed=True)
