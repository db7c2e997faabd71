"""Whether each connected service still takes its login. `doctor` only reads who the user is."""

import dataclasses
import threading
import time
from collections.abc import Callable

from watchbill.adapters.host import tokens
from watchbill.adapters.services.linear import Linear
from watchbill.adapters.services.model import BadLogin
from watchbill.core.context import Context
from watchbill.core.errors import Held, explained
from watchbill.core.feature import Finding
from watchbill.features.chores import sources
from watchbill.features.chores.atlassian import connection as atlassian
from watchbill.features.chores.github import connection as github
from watchbill.features.chores.mail import account
from watchbill.features.chores.slack import login as slack
from watchbill.features.chores.tickets import systems
from watchbill.features.watchdog.telling import sinks

SECONDS = 5.0
AGAIN = "Check the network, and run this again."


def _linear(ctx: Context) -> None:
    client = systems.of("linear:").board(ctx)
    assert isinstance(client, Linear)
    client.viewer()


def _mail(ctx: Context) -> None:
    from watchbill.adapters.services.mail import imap

    with imap.opened(account.login(tokens.whole(ctx, account.SERVICE), "imap")):
        pass


def _ntfy(ctx: Context) -> None:
    values = tokens.whole(ctx, sinks.NTFY)
    sinks.ntfy(values).check_access(values["topic"])


# Apprise and the heartbeat cannot be tried without sending, nor the connector without a model.
_ASKS: dict[str, Callable[[Context], object]] = {
    "github": lambda ctx: github.link(ctx).client.identity(),
    "slack": lambda ctx: slack.workspace(ctx).client.call("auth.test"),
    "jira": lambda ctx: atlassian.jira(ctx).transport.myself(),
    "confluence": lambda ctx: atlassian.confluence(ctx).transport.myself(),
    "linear": _linear,
    "mail": _mail,
    "ntfy": _ntfy,
}


def findings(ctx: Context) -> list[Finding]:
    """A login that was rejected has its error already. To try it again could lock the user out."""
    names = [it for it in _ASKS if tokens.known(ctx, it) and not sources.is_stopped(ctx, it)]
    found = {name: _unknown(name, f"There was no answer in {SECONDS:g} s.") for name in names}

    def ask(name: str) -> None:
        found[name] = _asked(dataclasses.replace(ctx, connection=None), name)

    # Unlike a pool's, these threads do not hold up the end of the process.
    threads = [threading.Thread(target=ask, args=[name], daemon=True) for name in names]
    for each in threads:
        each.start()
    deadline = time.monotonic() + SECONDS
    for each in threads:
        each.join(max(0, deadline - time.monotonic()))
    return list(found.values())


def _asked(ctx: Context, name: str) -> Finding:
    try:
        _ASKS[name](ctx)
    except BadLogin as error:
        return Finding("error", f"{name} access", error.cause, error.remedy)
    except Held as held:
        return _unknown(name, f"It was not asked, because {held.cause}.")
    except Exception as error:
        problem = explained(error)
        return _unknown(name, problem.cause, problem.remedy)
    return Finding("ok", f"{name} access", "It takes the login.")


def _unknown(name: str, why: str, fix: str = AGAIN) -> Finding:
    return Finding("warning", f"{name} access", f"Unknown. {why}", fix)
