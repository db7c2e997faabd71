"""`connect linear`."""

import contextlib
from typing import Annotated

from watchbill.adapters.services.linear import Linear
from watchbill.adapters.services.model import Identity
from watchbill.core.context import Context
from watchbill.core.errors import Held, Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.text import one_line
from watchbill.features.chores import logins

VARIABLE = "LINEAR_API_KEY"
WHERE = "with read and write access, from Security & access in Linear's settings"


@operation("connect linear", group=logins.GROUP, current=False, local=True, user_only=True)
def connect(
    ctx: Context,
    *,
    token: Annotated[str, "- to read the key from standard input.", FROM_STDIN] = "",
    yes: Annotated[bool, "Ask nothing: take LINEAR_API_KEY."] = False,
) -> str:
    """Follow your work's tickets and your mentions. Nothing is changed without your approval."""
    url, key = ctx.settings.linear.url, token.strip() or ctx.env.get(VARIABLE, "").strip()
    if not key and ctx.ask and not yes:
        key = token = ctx.ask(f"A personal API key, {WHERE}", True)
    if not key:
        raise Misuse(
            "There is no key for Linear.",
            remedy=f"Pipe in a personal API key, {WHERE}: watchbill connect linear --token -",
        )
    if not (token.strip() or yes):
        if ctx.confirm is None:
            raise Misuse(f"It would keep a copy of {VARIABLE}.", remedy="If you agree, add --yes.")
        if not ctx.confirm([], f"Use the key in {VARIABLE} for {url}?", True):
            return "Nothing was changed. To give another key: watchbill connect linear --token -"
    try:
        with contextlib.closing(Linear(url, key)) as linear:
            viewer, lacks = linear.viewer(), linear.lacks()
    except Held as held:
        raise Refused(f"It was not connected, because {held.cause}.", remedy="Try again.") from None
    workspace = viewer.organization.url_key
    values = {"url": url, "site": f"https://linear.app/{workspace}", "user": viewer.id}
    identity = Identity(one_line(f"{viewer.name} in {workspace}"), lacks)
    return logins.finish(ctx, "linear", identity, values, {"token": key})
