"""What a set of answers would change. Nothing is changed here."""

from typing import NamedTuple

from msgspec.structs import replace

from watchbill.adapters import agents
from watchbill.adapters.host.scheduler.wakes import Schedule
from watchbill.core import settings_file, user_files
from watchbill.core.context import Context
from watchbill.features.install import changes, parts, service
from watchbill.features.install.asking.answers import Answers
from watchbill.features.install.changes import Change
from watchbill.features.install.parts import Part
from watchbill.features.ledger import names
from watchbill.features.workers.running import choosing
from watchbill.features.workers.work import repos, suggestions


class Offer(NamedTuple):
    part: Part
    diff: str  # Empty if it is installed already.


class Edit(NamedTuple):
    change: Change
    diff: str


def wants(it: Answers, part: Part) -> bool:
    if part.name == parts.KEYS:
        return it.keys
    if part.name == service.NAME:
        return it.service and it.daemon
    return it.hooks if isinstance(it.hooks, bool) else part.name in it.hooks


def without(it: Answers, part: Part) -> Answers:
    if part.name == parts.KEYS:
        return replace(it, keys=False)
    if part.name == service.NAME:
        return replace(it, service=False)
    hooked = agents.installed() if it.hooks is True else it.hooks or ()
    return replace(it, hooks=tuple(name for name in hooked if name != part.name))


def agent(ctx: Context, it: Answers) -> str:
    """The one that workers would run on. Empty if there is none."""
    chosen = ctx.settings.workers.agent if it.agent is None else it.agent
    return chosen.lower() or next(iter(choosing.present(ctx.env)), "")


def wake_schedule(ctx: Context, it: Answers) -> Schedule:
    day = ctx.settings.day
    return Schedule.before(day.days if it.days is None else it.days, it.start or day.start)


def untrusted(ctx: Context, it: Answers) -> list[str]:
    if (name := agent(ctx, it)) not in choosing.present(ctx.env):
        return []
    roots = (repos.expanded(ctx, each) for each in it.repos)
    return [root for root in roots if not choosing.launcher(name).is_trusted(root, ctx.env)]


def settings(ctx: Context, it: Answers) -> Edit:
    """A default that was chosen is written down too, so that a later run does not reopen it."""
    now, path = ctx.settings, ctx.paths.settings
    own = settings_file.given(path, ctx.env)
    values: dict[tuple[str, str], object] = {
        (section, name): list(value) if isinstance(value, tuple) else value
        for section, name, value in (
            ("scope", "repos", it.mask),
            ("day", "days", it.days),
            ("day", "start", it.start),
            ("day", "end", it.end),
            ("workers", "agent", it.agent),
        )
        if value is not None
        if value != getattr(getattr(now, section), name) or f"{section}.{name}" not in own
    }
    for folder in it.repos:
        repo = repos.at(ctx, folder)
        names.require_in_mask(repo.name, now.scope.repos if it.mask is None else it.mask)
        if repos.settings_of(ctx, repo) is None:
            values["repos", folder] = suggestions.suggested(ctx, repo)
    old = user_files.content(path)
    change = Change(path, old, settings_file.edited(path, old, values) if values else old)
    return Edit(change, changes.diff([change]))
