"""The user's keys on a PR: give it to a worker, leave it, mark it ready, ask for reviews."""

from collections.abc import Sequence
from typing import Annotated

from watchbill.adapters.host import daemon
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.files import locked
from watchbill.core.operations import operation
from watchbill.core.text import digest
from watchbill.features.chores.github import (
    cases,
    changes,
    clones,
    crewing,
    drafting,
    jobs,
    reconciling,
    routing,
    table,
    wishes,
    wording,
)
from watchbill.features.chores.github.cases import Case
from watchbill.features.chores.github.reading import PullName
from watchbill.features.chores.logins import GROUP
from watchbill.features.ledger import book, names, views
from watchbill.features.ledger.kinds import MY_PR, REVIEW
from watchbill.features.ledger.model import Item
from watchbill.features.proposals import operations as proposals
from watchbill.features.proposals.model import OPEN
from watchbill.features.workers import teammates
from watchbill.features.workers.operations.handing import show_started
from watchbill.features.workers.running import loans


@operation("pr start", group=GROUP, show=show_started, local=True, user_only=True)
def start(
    ctx: Context,
    item: PullName,
    *,
    repo: Annotated[str, "The path of your clone, if it is not known yet."] = "",
    seen: Annotated[str, "Which outsiders' texts to pass on. By default, those in its entry."] = "",
    yes: Annotated[bool, "Even if a teammate has the review open."] = False,
) -> views.View:
    """Have a worker draft a review, or deal with the comments, checks and conflicts of your PR."""
    found = cases.named(ctx, item)
    if not found.is_open:
        raise Refused(f"{found.id} is {found.state}.", remedy="Nothing was started.")
    if not (yes or _was_told(ctx, found, seen)):
        teammates.ask(ctx, found)
    daemon.start(ctx)
    with locked(ctx.paths.lock_for(jobs.PULLS), wait=True):
        asking = table.asking(ctx.db, found.id)
        shown = seen.split(",") if seen else asking.shows if asking else ()
        case = reconciling.read(ctx, names.resolve(ctx.db, found.id))
        if repo:
            folder = clones.given(ctx, case.repos, repo)
            with book.writing(ctx) as ledger:
                found = ledger.edit(ledger.get(found.id), folder=folder)
            case = Case(ctx, found, case.pull, case.seen_at)
        try:
            _start(case, shown)
        except Refused:
            table.look_again(ctx.db, found.id)  # Its entry may be what is out of date.
            raise
    return views.of(ctx, [names.resolve(ctx.db, found.id)])[0]


def _was_told(ctx: Context, item: Item, seen: str) -> bool:
    """Whether the user presses a key on an entry that names each teammate who has it."""
    if not seen or not (notice := teammates.on(ctx, item, afresh=True)):
        return bool(seen)
    if digest(notice) not in seen.split(","):
        table.look_again(ctx.db, item.id)
        raise Refused(f"Nothing was started: {notice}", remedy="Look at the inbox again.")
    return True


def _start(case: Case, shown: Sequence[str]) -> None:
    is_review, why = case.item.kind == REVIEW.name, ""
    if case.pull.state != "open":
        why = f"it is {case.pull.state}"
    elif case.is_working and (is_review or not case.unhanded):
        why = "a worker has it"
    elif is_review and shown and wording.mark(case.pull) not in shown:
        why = "its title or description has just been changed"
    if why:
        raise Refused(f"Nothing was started: {why}.", remedy="Look at the inbox again.")
    if case.holder:
        loans.lend(case.ctx, case.holder.worker)
    if is_review:
        crewing.review(case, routing.request_key(case))
    elif troubles := case.unhanded if case.is_working else case.unanswered:
        crewing.fix(case, troubles, shown)
    else:
        raise Refused(
            f"No comment, check or conflict on {case.item.id} awaits you.",
            remedy=f'For other work on it: watchbill run "…" --base {case.pull.branch}',
        )


@operation("pr leave", group=GROUP, current=False, user_only=True)
def leave(
    ctx: Context,
    item: PullName,
    *,
    keys: Annotated[str, "Only these, as its entry gives them."] = "",
) -> str:
    """Leave the comments, check or conflict that a PR of yours asks about. New ones still come."""
    found = cases.named(ctx, item)
    asking = table.asking(ctx.db, found.id)
    chosen = keys.split(",") if keys else asking.keys if asking else ()
    if found.kind != MY_PR.name or not chosen:
        raise Refused(f"{found.id} asks nothing of that kind.", remedy="Look at the inbox again.")
    crewing.decline(ctx, found, chosen)
    return f"It is left to you: {found.url}"


@operation("pr ready", group=GROUP, show=proposals.show_one, current=False, outward=True)
def ready(ctx: Context, item: PullName) -> proposals.View:
    """Propose marking a draft PR ready for review."""
    case = _own(ctx, item)
    if not case.pull.draft:
        raise Refused(f"{case.item.id} is no draft.", remedy="Ask for reviews with `pr ask`.")
    return _proposed(case, wishes.ready(case))


@operation("pr ask", group=GROUP, show=proposals.show_one, current=False, outward=True)
def ask(
    ctx: Context, item: PullName, reviewers: Annotated[str, "Logins, or teams as org/team."]
) -> proposals.View:
    """Propose asking people to review a PR of yours."""
    named = changes.reviewers_in(reviewers)
    case = _own(ctx, item)
    return _proposed(case, wishes.ask(case, named))


def _own(ctx: Context, item: str) -> Case:
    found = cases.named(ctx, item)
    if ctx.caller.worker or found.kind != MY_PR.name:
        raise Refused(
            "That is for the user's own PRs, and not for a worker.", remedy="Report on your item."
        )
    return reconciling.read(ctx, found)


def _proposed(case: Case, wish: wishes.Wish) -> proposals.View:
    background = wishes.background(case, wish)
    # The user may ask again for what they once said no to. Nobody else may.
    settled = [
        p.id for p in case.proposals if p.action == wish.write.action and p.state not in OPEN
    ]
    facts = tuple(settled) if case.ctx.caller.is_user else ()
    return drafting.proposed(case.ctx, case.item, wish.write, background, facts)


ALL = (start, leave, ready, ask)
