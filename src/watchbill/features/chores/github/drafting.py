"""Drafting, as proposals, what is to be said on a PR."""

from typing import Annotated, Any

from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.text import digest, one_line
from watchbill.features.chores.github import (
    connection,
    reconciling,
    remarks,
    wording,
    writes,
)
from watchbill.features.chores.github.cases import Case
from watchbill.features.chores.github.changes import Edit
from watchbill.features.chores.github.reading import PullName, within_reach
from watchbill.features.chores.github.writes import Reply, Say, Verdict
from watchbill.features.chores.logins import GROUP
from watchbill.features.ledger import book
from watchbill.features.ledger.kinds import MY_PR, REVIEW
from watchbill.features.ledger.model import Item
from watchbill.features.proposals import desk
from watchbill.features.proposals import operations as proposals
from watchbill.features.proposals import table as proposal_table
from watchbill.features.proposals.model import OPEN, Write

Text = Annotated[str, "The text, or -.", FROM_STDIN]
AS_A_TOOL: dict[str, Any] = {
    "group": GROUP,
    "current": False,
    "tool": connection.is_connected,
    "outward": True,
}


@operation("pr reply", show=proposals.show_one, **AS_A_TOOL)
def reply(
    ctx: Context, item: PullName, thread: Annotated[str, "The thread's id."], text: Text
) -> proposals.View:
    """Draft the reply to a review thread. It goes out once the user approves."""
    case = reconciling.read(ctx, within_reach(ctx, item))
    pull = case.pull
    found = next((each for each in pull.threads if each.id == thread.strip()), None)
    if found is None or found.resolved:
        raise Refused(
            f"{case.item.id} has no open thread {thread[:60]!r}.", remedy="`pr show` lists them."
        )
    said = case.standing.said_in(found) or found.comments
    write = Reply(
        repo=pull.repo,
        number=pull.number,
        body=text,
        thread=found.id,
        where=wording.where(found),
        to=wording.who(said[-1]),
        after=said[-1].id,
    )
    talk = wording.conversation(said, wording.visible_to_caller(case))
    return proposed(ctx, case.item, write, f"{said[-1].url}\n{talk}")


@operation("pr review", show=proposals.show_one, **AS_A_TOOL)
def review(
    ctx: Context,
    item: PullName,
    verdict: Annotated[str, "APPROVE if nothing blocks merging, and otherwise COMMENT."],
    text: Annotated[str, "The review's summary, blockers first, or -.", FROM_STDIN],
    *,
    comment: Annotated[list[str] | None, "An inline one, as `path:line: text`. Repeatable."] = None,
) -> proposals.View:
    """Draft the review of someone else's PR. It is posted once the user approves."""
    event, case = writes.verdict(verdict), reconciling.read(ctx, within_reach(ctx, item))
    pull = case.pull
    if case.item.kind != REVIEW.name or not (text.strip() or comment or event == "APPROVE"):
        raise Misuse("The PR is the user's own, or the review is empty.", remedy="Correct that.")
    if ctx.caller.worker and case.followed.shown_head != pull.head:
        raise Refused(
            "The PR has commits that you have not been shown.",
            remedy="Call pr_show, read what is new, and draft the review again.",
        )
    inline = tuple(map(remarks.parse, comment or ()))
    if inline and case.folder:
        remarks.require_in_diff(case, inline)
    where = {"repo": pull.repo, "node": pull.id, "head": pull.head}
    write = Verdict(number=pull.number, event=event, body=text, remarks=inline, **where)
    return proposed(ctx, case.item, write, _around_review(case))


def _around_review(case: Case) -> str:
    """What bears on whether to post it."""
    pull, earlier = case.pull, case.item.commit
    lines = [pull.title, f"By {pull.author.login}: {pull.url}", f"Checks: {pull.ci}"]
    if approvals := case.standing.approvals:
        lines.append(f"Already approved by {', '.join(each.author.login for each in approvals)}")
    if earlier:
        lines.append(f"You last reviewed it at {earlier[:8]}")
    return "\n".join(lines)


@operation("pr comment", show=proposals.show_one, **AS_A_TOOL)
def comment(ctx: Context, item: PullName, text: Text) -> proposals.View:
    """Draft a comment on a PR. It is posted once the user approves."""
    pull = reconciling.read(ctx, found := within_reach(ctx, item)).pull
    write = Say(repo=pull.repo, number=pull.number, subject=pull.id, body=text)
    # The same words may be wanted again, such as a bot's command, but not after a no.
    sent = sum(
        bool(p.ref)
        for p in proposal_table.of_item(ctx.db, found.id)
        if p.payload.get("body") == text.strip()
    )
    return proposed(ctx, found, write, f"{found.url}\n{pull.title}", sent)


@operation("pr edit", show=proposals.show_one, **AS_A_TOOL)
def edit(
    ctx: Context,
    item: PullName,
    *,
    title: Annotated[str, "Its new title."] = "",
    body: Annotated[str, "Its new description, or -.", FROM_STDIN] = "",
) -> proposals.View:
    """Draft a new title or description for a PR of the user's."""
    case = reconciling.read(ctx, within_reach(ctx, item))
    pull = case.pull
    if case.item.kind != MY_PR.name or not (title.strip() or body.strip()):
        raise Misuse(
            "The PR is not the user's, or nothing is given.", remedy="Give a title or body."
        )
    write = Edit(
        repo=pull.repo,
        number=pull.number,
        node=pull.id,
        heading=one_line(title) or pull.title,
        body=body or pull.body,
        replaces=digest(pull.title, pull.body),
    )
    return proposed(ctx, case.item, write, f"{pull.url}\nNow: {pull.title}\n{pull.body}")


def proposed(
    ctx: Context, item: Item, write: Write, background: str, facts: object = ()
) -> proposals.View:
    with book.writing(ctx) as ledger:
        made = desk.propose(
            ledger,
            ledger.get(item.id),
            write,
            facts=facts,
            read_at=ledger.now,
            background=background,
        )
    if made.state not in OPEN:
        raise Refused(
            f"Just that was proposed before, as {made.id}, and is {made.state}. {made.why}".strip(),
            remedy=f"Change it. Or the user can run `watchbill proposal retry {made.id}`.",
        )
    found = proposals.view(ctx, made)
    if ctx.caller.worker:  # Its background may hold what an outsider wrote.
        found.text, found.payload = "It waits for the user. Go on with the rest.", {}
    return found


ALL = (reply, review, comment, edit)
