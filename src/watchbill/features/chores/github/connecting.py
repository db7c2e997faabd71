"""`connect github`."""

import shutil
import subprocess
from functools import partial
from typing import Annotated

from watchbill.adapters.host.git import Git
from watchbill.adapters.services.github.client import GitHub
from watchbill.adapters.services.sinks import check_address
from watchbill.core import settings_file
from watchbill.core.context import Context
from watchbill.core.errors import Held, Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.features.chores import logins
from watchbill.features.chores.github import clones, connection
from watchbill.features.chores.github.connection import SERVICE
from watchbill.features.workers.briefing import task_types

GH_SECONDS = 20
WANTED = "a classic token with the scopes repo and read:org"
AUTOMATIC = {
    "review": "Have a worker draft each review that someone with write access asks of you?",
    "fix-my-pr": "Start a new worker for reviews and red checks on branches that workers made?",
}


@operation("connect github", group="Services", current=False, local=True, user_only=True)
def connect(
    ctx: Context,
    *,
    url: Annotated[str, "Your Enterprise site, or its API's base."] = "",
    token: Annotated[str, "- to read the token from standard input.", FROM_STDIN] = "",
    auto: Annotated[
        list[str] | None, "Workers that start on their own: review, fix-my-pr or none. Repeatable."
    ] = None,
    yes: Annotated[bool, "Ask nothing: take GH_TOKEN, or else the login of `gh`."] = False,
) -> str:
    """Follow review requests, your PRs and mentions. Nothing is posted without your approval."""
    wanted = [task_types.plain(word) for each in auto or () for word in each.split(",")]
    if unknown := set(wanted) - {*AUTOMATIC, "none"}:
        raise Misuse(f"There is no {min(unknown)[:40]!r}.", remedy="Give review or fix-my-pr.")
    try:
        api = connection.api_of(url or ctx.settings.github.url)
    except ValueError:
        api = ""
    check_address("GitHub", api)
    if set("@?# ") & set(api + url.strip()):  # It goes into the settings, where no secret belongs.
        raise Misuse("That is not only an address.", remedy="Give it as https://HOST.")
    token, origin = (token.strip(), "") if token.strip() else _found_token(ctx, api, not yes)
    if origin and not yes:
        if ctx.confirm is None:
            raise Misuse(f"It would keep a copy of {origin}.", remedy="If you agree, add --yes.")
        if not ctx.confirm([], f"Use {origin} for {connection.site_of(api)}?", True):
            return "Nothing was changed. To give another token: watchbill connect github --token -"
    try:
        identity = GitHub(api, token).identity()
    except Held as held:
        raise Refused(f"It was not connected, because {held.cause}.", remedy="Try again.") from None
    chosen = (
        list(ctx.settings.github.auto) if auto is None else [n for n in AUTOMATIC if n in wanted]
    )
    if auto is None and ctx.confirm and not yes:
        chosen = [name for name, ask in AUTOMATIC.items() if ctx.confirm([], ask, name in chosen)]
    before = {"url": ctx.settings.github.url, "auto": list(ctx.settings.github.auto)}
    for name, value in {"url": api, "auto": chosen}.items():
        if value != before[name]:
            settings_file.put(ctx.paths.settings, (SERVICE, name), value)
    values = {"url": api, "login": identity.login, "at": str(ctx.clock())}
    note_clone = partial(clones.note, ctx, Git(ctx.folder, ctx.env).repo())
    starts = f"Only these workers start on their own: {', '.join(chosen)}."
    starts = starts if chosen else "No worker starts on its own. To change that: --auto review"
    return logins.finish(
        ctx, SERVICE, identity, values, {"token": token}, note_clone, notes=[starts]
    )


def _found_token(ctx: Context, api: str, may_ask: bool) -> tuple[str, str]:
    """With where it is from. GH_TOKEN is as a rule for github.com, so elsewhere it comes last."""
    site = connection.site_of(api)
    usual = ("GH_TOKEN", "GITHUB_TOKEN")
    own = usual if site == "github.com" else ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
    for name in (*own, "", *usual):
        if token := (ctx.env.get(name, "") if name else _gh_token(ctx, site)).strip():
            return token, f"the token in {name}" if name else "your `gh` login"
    if may_ask and ctx.ask and (token := ctx.ask(f"For {site}, {WANTED}", True).strip()):
        return token, ""
    raise Refused(
        f"There is no login for {site}.",
        remedy=f"Run `gh auth login`, or pipe in {WANTED}: watchbill connect github --token -",
    )


def _gh_token(ctx: Context, site: str) -> str:
    if not (gh := shutil.which("gh", path=ctx.env.get("PATH"))):
        return ""
    command = [gh, "auth", "token", "--hostname", site]
    try:
        done = subprocess.run(
            command, env=ctx.env, input=b"", capture_output=True, timeout=GH_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise Refused("`gh auth token` did not answer.", remedy="Unlock your keyring.") from None
    return "" if done.returncode else done.stdout.decode(errors="replace")
