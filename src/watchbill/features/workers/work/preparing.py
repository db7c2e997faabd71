"""Getting a task's worktree ready for its worker. After a failure it goes on where it stopped."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from watchbill.adapters.host.git import Git
from watchbill.core import store
from watchbill.core.caller import WORKER_VARIABLE
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.settings.working import Repo
from watchbill.features.ledger import book, items
from watchbill.features.ledger.model import Item
from watchbill.features.workers import locks, table
from watchbill.features.workers.model import Assignment, Workspace
from watchbill.features.workers.work import furnishing, repos, worktrees

_SETTINGS = re.compile(
    r"(^|/)(\.|(?!REVIEW)[A-Z]+(\.\w+)?\.md$)"
)  # Hidden files, and the likes of AGENTS.md.


def called_off() -> Refused:
    return Refused("The start was called off.", remedy="Start it again.")


def prepare(
    ctx: Context, held: Assignment, env: dict[str, str], log: Path, go_on: Callable[[], bool]
) -> Assignment:
    with locks.on_worktree(ctx, held.item):
        item, now = items.get(ctx.db, held.item), table.assignment(ctx.db, held.item)
        if not (item and now and go_on()):
            raise called_off()
        space = now.workspace or _planned(ctx, item, now.base)
        if not space.ready:
            worktrees.create(ctx, space)
            # With the worker's mark it never passes for the user, and ends when the worker does.
            env = env | {"PORT": str(space.port), WORKER_VARIABLE: held.worker}
            return _furnish(ctx, item, space, env, log, go_on)
        if not os.path.isdir(space.path):
            raise Refused(
                f"Its worktree {space.path} is missing.",
                remedy=f"Put it back, or run `watchbill task clean {item.short}` and start again.",
            )
        if item.kind == "review":
            _require_no_foreign_settings(ctx, item, space)
        return now


def _require_no_foreign_settings(ctx: Context, item: Item, space: Workspace) -> None:
    """An agent reads its folder's settings as it starts, and these would be the PR's."""
    changed = furnishing.own_changes(ctx, space)
    if Git(space.path, ctx.env).commit("HEAD") != space.base or any(map(_SETTINGS.search, changed)):
        raise Refused(
            "Its worktree now holds files of the PR, whose settings the agent would load.",
            remedy=f"Run `watchbill task clean {item.short} --discard`, and start it again.",
        )


def _planned(ctx: Context, item: Item, base: str) -> Workspace:
    def warn(text: str) -> None:
        with book.writing(ctx) as ledger:
            ledger.note(item, "base", text)

    space = worktrees.planned(ctx, item, repos.at(ctx, item.folder), base, warn)
    with store.transaction(ctx.db):  # Recorded before it is made, so that none is forgotten.
        others = (each.workspace for each in table.assignments(ctx.db).values())
        port = worktrees.free_port(ctx.settings.workers, (w.port for w in others if w))
        space = replace(space, port=port)
        table.amend(ctx.db, item.id, workspace=space)
    return space


def _furnish(
    ctx: Context,
    item: Item,
    space: Workspace,
    env: dict[str, str],
    log: Path,
    go_on: Callable[[], bool],
) -> Assignment:
    def noted(space: Workspace, names: Iterable[str]) -> Workspace:
        digests = {name: furnishing.content_digest(Path(space.path, name)) for name in names}
        space = replace(space, furniture=space.furniture | digests)
        table.amend(ctx.db, item.id, workspace=space)
        return space

    wanted = repos.settings_of(ctx, repos.at(ctx, space.repo)) or Repo()
    space = noted(space, furnishing.copy(space, wanted.copy))
    if wanted.setup:
        minutes = ctx.settings.workers.setup_minutes
        # The user may have mended something here since a set-up failed. That is not furniture.
        theirs = set(furnishing.own_changes(ctx, space))
        intact = {name for name in space.furniture if furnishing.is_furniture(space, name)}
        try:
            furnishing.set_up(space, wanted.setup, env, log, minutes, go_on)
        finally:
            space = noted(space, intact | (furnishing.uncommitted_files(ctx, space.path) - theirs))
    return table.amend(ctx.db, item.id, workspace=replace(space, ready=True))
