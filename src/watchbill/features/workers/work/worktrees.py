"""Making a task's worktree. The user's checkout is never touched."""

import os
import re
import time
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

from watchbill.adapters.host.git import Git, Repo
from watchbill.core import home
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.settings.working import Workers as WorkersSettings
from watchbill.core.text import digest, one_line
from watchbill.features.ledger.model import Item
from watchbill.features.workers import locks
from watchbill.features.workers.model import Workspace
from watchbill.features.workers.work import repos

SLUG_LENGTH = 24
FETCH_SECONDS = 30

_fetched: dict[tuple[str, str], tuple[float, str]] = {}  # When it ended, and what went wrong.


def slug(item: Item) -> str:
    """Safe as the name of a branch, a folder and a window."""
    plain = unicodedata.normalize("NFKD", item.title).encode("ascii", "ignore").decode()
    words = "-".join(re.findall("[a-z0-9]+", plain.lower()))
    if len(words) > SLUG_LENGTH:
        words = words[: SLUG_LENGTH + 1].rpartition("-")[0] or words[:SLUG_LENGTH]
    return words or item.kind


def root(ctx: Context) -> Path:
    """Not among the state on macOS, where that path has a space, which breaks many builds."""
    if chosen := ctx.settings.workers.worktrees:
        return Path(repos.expanded(ctx, os.path.join("~", chosen) if chosen[0] != "~" else chosen))
    shared = ctx.env.get("XDG_DATA_HOME") or os.path.join(home.user_home(ctx.env), ".local/share")
    base = ctx.paths.state if ctx.env.get("WATCHBILL_HOME") else Path(shared, "watchbill")
    return (base / "worktrees").resolve()


def planned(
    ctx: Context, item: Item, repo: Repo, base: str, warn: Callable[[str], None]
) -> Workspace:
    """Nothing is made yet. For a PR, the work goes on from its branch."""
    default, git = repos.default_branch(ctx, repo), Git(repo.root, ctx.env)
    theirs = item.branch if item.kind == "my-pr" else ""
    if not base and (problem := _fetch(ctx, repo, theirs or default)):
        warn(f"Could not fetch from {repo.remote}, so it starts from what is here: {problem}")
    folder = root(ctx) / re.sub(r"[^\w.-]", "-", os.path.basename(repo.root))
    name = f"{slug(item)}-{item.short if item.short != item.id else digest(item.id)}"
    # What is there already is not watchbill's to use or remove.
    while os.path.lexists(folder / name) or git.commit(f"refs/heads/wb/{name}"):
        name += "-next"
    return Workspace(
        repo=repo.root,
        git_folder=repo.git_folder,
        path=str(folder / name),
        branch=f"wb/{name}",
        target=theirs or f"wb/{name}",
        default_branch=default,
        remote=repo.remote,
        base=start_of(ctx, repo, base, theirs),
        ours=True,
    )


def start_of(ctx: Context, repo: Repo, base: str, branch: str = "") -> str:
    """The commit of the base if there is one, and otherwise of that branch or the default."""
    git, branch = Git(repo.checkout, ctx.env), branch or repos.default_branch(ctx, repo)
    if start := git.commit(base) if base else _ahead(git, repo.remote, branch):
        return start
    raise Refused(
        f"{repo.root} has no commit called {base or branch}.",
        remedy="Give a branch or commit with --base. A new repo needs its first commit.",
    )


def lasting_name(ctx: Context, repo: Repo, base: str) -> str:
    """`HEAD~2` must mean at the launch what it means here and now. A branch may move on."""
    commit = start_of(ctx, repo, base)
    name = Git(repo.checkout, ctx.env).run("rev-parse", "--symbolic-full-name", base)
    return name if name.startswith("refs/") else commit


def borrowed(ctx: Context, folder: str) -> Workspace | None:
    """Where a session works that has a folder of its own."""
    git = Git(folder, ctx.env)
    if (repo := git.repo()) is None or not (head := git.commit("HEAD")):
        return None
    branch, default = git.branch(), repos.default_branch(ctx, repo)
    return Workspace(
        repo=repo.root,
        git_folder=repo.git_folder,
        path=repo.checkout,
        branch=branch,
        target="" if branch == default else branch,
        default_branch=default,
        remote=repo.remote,
        base=head,
        ready=True,
    )


def free_port(limits: WorkersSettings, taken: Iterable[int]) -> int:
    used = set(taken)
    for port in range(limits.first_port, 65536 - limits.ports, limits.ports):
        if all(abs(port - other) >= limits.ports for other in used):
            return port
    raise Refused("No range of ports is left.", remedy="Lower `workers.first_port`.")


def create(ctx: Context, space: Workspace) -> None:
    git = Git(space.repo, ctx.env)
    with locks.on_repo(ctx, space.git_folder):
        if not git.commit(f"refs/heads/{space.branch}"):
            git.run("branch", "--no-track", space.branch, space.base)
        if not os.path.exists(os.path.join(space.path, ".git")):
            git.run("worktree", "add", "--quiet", "--no-checkout", space.path, space.branch)
    if os.listdir(space.path) == [".git"]:  # Outside the lock, since it can take minutes.
        Git(space.path, ctx.env).run("checkout", "--quiet", "--force", space.branch)


def _ahead(git: Git, remote: str, branch: str) -> str | None:
    """The local branch, unless the remote's has all that it has."""
    local = git.commit(f"refs/heads/{branch}")
    upstream = git.commit(f"refs/remotes/{remote}/{branch}")
    return upstream if upstream and (not local or git.is_ancestor(local, upstream)) else local


def _fetch(ctx: Context, repo: Repo, branch: str) -> str:
    """Workers that start together share one fetch."""
    if not repo.remote:
        return ""
    asked_at, key = time.monotonic(), (repo.git_folder, branch)
    with locks.on_repo(ctx, repo.git_folder):
        if key not in _fetched or _fetched[key][0] < asked_at:
            refspec = f"+refs/heads/{branch}:refs/remotes/{repo.remote}/{branch}"
            quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--")
            outcome = Git(repo.root, ctx.env).attempt(
                "fetch", *quietly, repo.remote, refspec, timeout=FETCH_SECONDS
            )
            _fetched[key] = time.monotonic(), one_line(outcome.errors) if outcome.code else ""
        return _fetched[key][1]
