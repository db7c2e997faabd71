"""The repo of a task, and its settings."""

import os

from watchbill.adapters.host.git import Git, Repo
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.home import absolute
from watchbill.core.settings.working import Repo as RepoSettings


def expanded(ctx: Context, path: str) -> str:
    return os.path.realpath(absolute(path, ctx.folder, ctx.home))


def at(ctx: Context, folder: str) -> Repo:
    if repo := Git(expanded(ctx, folder), ctx.env).repo():
        return repo
    raise Refused(
        f"{expanded(ctx, folder)} is not in a git checkout.",
        remedy="Run this in the repo, or give its path with --repo.",
    )


def settings_of(ctx: Context, repo: Repo) -> RepoSettings | None:
    """A table is named by the repo's path, or by its owner and name."""
    for key, found in ctx.settings.repos.items():
        is_path = key.startswith(("/", "~"))
        if expanded(ctx, key) == repo.root if is_path else key.lower() == repo.name:
            return found
    return None


def default_branch(ctx: Context, repo: Repo) -> str:
    chosen = (settings_of(ctx, repo) or RepoSettings()).default_branch
    if name := chosen or Git(repo.root, ctx.env).default_branch(repo):
        return name
    raise Refused(
        f"It is not clear which branch of {repo.root} is its default.",
        remedy=f'Set `default_branch` under [repos."{repo.name}"] in the settings.',
    )
