"""`pr open`: a worker's draft PR, which is the one write that needs no proposal."""

from typing import Annotated

from watchbill.adapters.host.git import Git
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.privacy import without_keys
from watchbill.core.text import one_line, without_controls
from watchbill.features.chores.github import (
    clones,
    connection,
    table,
    wording,
)
from watchbill.features.chores.github.drafting import AS_A_TOOL
from watchbill.features.ledger import book, names, views
from watchbill.features.ledger.kinds import TASK
from watchbill.features.ledger.views import ItemName
from watchbill.features.proposals import desk
from watchbill.features.workers.briefing import task_types
from watchbill.features.workers.model import IN_HAND
from watchbill.features.workers.operations import steering
from watchbill.features.workers.work import repos


@operation("pr open", show=views.show_one, **AS_A_TOOL)
def open_(
    ctx: Context,
    item: ItemName,
    title: Annotated[str, "The PR's title."],
    body: Annotated[str, "Its description, or -.", FROM_STDIN] = "",
) -> views.View:
    """Open a draft PR for a task's branch, once that is pushed. A draft notifies nobody."""
    task, given = steering.given_item(ctx, names.work(ctx, item, TASK).id, *IN_HAND)
    steering.require_holder(ctx, given)
    space = given.workspace
    if not (space and space.target) or "push" not in task_types.load(ctx.paths, given.type).may:
        raise Refused(f"{task.short} has no branch to push.", remedy="Report what you found.")
    if not (title := one_line(without_controls(title))) or len(body) > desk.MAX_CHARACTERS:
        raise Misuse("Its title is empty, or its description too long.", remedy="Correct that.")
    clone = repos.at(ctx, space.repo)
    remotes = clones.remotes(ctx, clone)
    if clone.name not in remotes:
        raise Refused(
            f"{clone.name} is not on the connected GitHub.", remedy="Only commit, and report."
        )
    repo = next((repo for repo, remote in remotes.items() if remote == "upstream"), clone.name)
    names.require_in_mask(repo, ctx.settings.scope.repos)
    client, began = connection.link(ctx).client, ctx.clock()
    # GitHub allows a branch one open PR, so asking again after a doubt cannot make two.
    if not (pull := client.pull_of_branch(repo, space.target, clone.name)):
        named = given.base.removeprefix(f"refs/remotes/{space.remote}/").removeprefix("refs/heads/")
        is_pushed = Git(space.repo, ctx.env).commit(f"refs/remotes/{space.remote}/{named}")
        base = named if named != given.base and is_pushed else space.default_branch
        words = _quiet(title), _quiet(body)
        pull = client.pull(repo, client.open_draft(repo, clone.name, space.target, base, *words))
    with book.writing(ctx) as ledger:
        fields = {
            "title": pull.title,
            "url": pull.url,
            "branch": pull.branch,
            "folder": task.folder,
        }
        made = ledger.create(
            f"mypr:{repo}#{pull.number}", at=None, state="", draft=pull.draft, **fields
        )
        # Or a search would give it a second item, if the clone has its repo under a former name.
        table.put_pull(ctx.db, made.id, pull, began)
        ledger.link(ledger.get(task.id), "produces", made)
    return views.written(ledger, made)


def _quiet(text: str) -> str:
    """With no secret, and no mention that would notify someone."""
    plain = without_keys(without_controls(text)).strip()
    return wording.without_mentions(plain)


ALL = (open_,)
