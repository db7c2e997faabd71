"""Setting up the phone, other sinks and the heartbeat. Each is tried at once."""

import secrets
from collections.abc import Iterator
from typing import Annotated
from urllib.parse import urlsplit

from watchbill.adapters.host import daemon, power, tokens
from watchbill.adapters.services import apprise as apprise_service
from watchbill.adapters.services.sinks import HELLO
from watchbill.core import secrets_file, spool
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.feature import Finding
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.text import digest
from watchbill.features.watchdog import table
from watchbill.features.watchdog.day import awake
from watchbill.features.watchdog.rules.checks import CHECKS
from watchbill.features.watchdog.telling import heartbeat as beating
from watchbill.features.watchdog.telling import notifying, phone, phones, sinks
from watchbill.features.workers import table as worker_table

GROUP = "Services"
LONGEST_TOPIC = 64 - len("-replies")


@operation("connect ntfy", group=GROUP, current=False, local=True, user_only=True)
def ntfy(
    ctx: Context,
    *,
    url: Annotated[str, "The server."] = "https://ntfy.sh",
    topic: Annotated[str, "The topic. Taps go to TOPIC-replies. By default, a random one."] = "",
    token: Annotated[
        str, "- to read the token from standard input. Or set NTFY_TOKEN.", FROM_STDIN
    ] = "",
) -> str:
    """Send alerts and waiting entries to your phone, with approve and reject buttons."""
    topic = topic.strip() or f"watchbill-{secrets.token_hex(12)}"
    if len(topic) > LONGEST_TOPIC:
        raise Misuse("The topic is too long.", remedy=f"Use at most {LONGEST_TOPIC} characters.")
    token = token.strip() or ctx.env.get("NTFY_TOKEN", "")
    values = {"url": url.strip(), "token": token, "topic": topic, "replies": f"{topic}-replies"}
    server = sinks.ntfy(values)
    is_protected = bool(token) and all(map(server.is_protected, (topic, values["replies"])))
    if is_protected:
        list(server.replies(values["replies"], "", 0))
    server.publish(topic, *HELLO)
    _save(ctx, sinks.NTFY, values)
    buttons = (
        "Entries come with buttons."
        if is_protected
        else f"There are no buttons until {topic} and {topic}-replies are both closed to strangers"
        " and you give a token. Until then, whoever knows the topic can read your entries."
    )
    return f"A test message was sent. In the ntfy app, subscribe to {topic} on {url}.\n{buttons}"


@operation("connect apprise", group=GROUP, current=False, local=True, user_only=True)
def apprise(
    ctx: Context, address: Annotated[str, "An Apprise address, or -. Or be asked.", FROM_STDIN] = ""
) -> str:
    """Send alerts to any service that Apprise knows, or to a webhook."""
    address = address or ctx.ask_for("ADDRESS", "The Apprise address", is_secret=True)
    apprise_service.send(address := address.strip(), *HELLO)
    name = f"{sinks.APPRISE}-{urlsplit(address).scheme}-{digest(address, length=4)}"
    _save(ctx, name, {"address": address})
    return f"A test message was sent. `watchbill disconnect {name}` removes it."


@operation("connect heartbeat", group=GROUP, current=False, local=True, user_only=True)
def heartbeat(
    ctx: Context,
    url: Annotated[str, "The address to call, or -. Or be asked.", FROM_STDIN] = "",
    *,
    yes: Annotated[bool, "Do not ask."] = False,
) -> str:
    """Call an outside service every 5 minutes of working hours, so that it notices silence."""
    warning = "A third party will learn when this machine is on, and get counts and times."
    if not yes and ctx.confirm is None:
        raise Misuse(warning, remedy="If you accept that, add --yes.")
    if not (yes or (ctx.confirm and ctx.confirm([warning], "Go on?", False))):
        return "Nothing was changed."
    url = url or ctx.ask_for("URL", "The address to call", is_secret=True)
    daemon.start(ctx)
    beating.send(ctx, url.strip(), failing=False)
    _save(ctx, sinks.HEARTBEAT, {"url": url.strip()})
    return (
        f"The first call was accepted. {warning} Give the check your working hours as its schedule."
    )


@operation("disconnect", group=GROUP, current=False, local=True, user_only=True)
def disconnect(
    ctx: Context,
    name: Annotated[str, "A service, or a sink as `watchbill watchdog status` names it."],
) -> str:
    """Stop using a service, a sink or the heartbeat, and forget its address and token."""
    known = secrets_file.load(ctx.paths)
    if name not in known:
        raise Refused(
            f"{name[:40]!r} is not connected.",
            remedy=f"Connected: {', '.join(known) or 'nothing'}.",
        )
    _save(ctx, name, None)
    return f"{name} is disconnected."


def findings(ctx: Context) -> Iterator[Finding]:
    for name, trouble in sinks.troubles(ctx).items():
        if trouble.failures:
            yield Finding("error", name, trouble.why, "Check it, or run `watchbill connect` again.")
    if ctx.settings.slack.alerts and sinks.SLACK in sinks.connected(ctx) and not sinks.slack(ctx):
        lack = "`slack.alerts` is on, and there is no bot token."
        yield Finding("warning", sinks.SLACK, lack, "Give it to `watchbill connect slack`.")
    kinds = {*CHECKS, notifying.PROMPT, notifying.DIGEST, sinks.PHONE}
    for name in {*ctx.settings.watchdog.off, *ctx.settings.notify.any_time} - kinds:
        yield Finding(
            "warning", "watchdog", f"There is no check {name!r}.", "See `watchbill watchdog list`."
        )
    if worker_table.has_had_workers(ctx.db):
        yield from power.lacks(ctx.env)
        if why := table.fact(ctx.db, awake.FACT, str):
            yield Finding(
                "warning", "keep awake", why, "Turn off automatic sleep in the power settings."
            )


def _save(ctx: Context, name: str, values: dict[str, str] | None) -> None:
    was_the_phone = (in_use := phones.chosen(ctx)) is not None and in_use.service == name
    if values:
        secrets_file.put(ctx.paths, name, values)
    else:
        tokens.forget(ctx, name)
    for each in (name, *(sinks.OF_THE_PHONE if name in (sinks.NTFY, sinks.SLACK) else ())):
        sinks.forgive(ctx, each)
    if was_the_phone:  # What was sent to the old place must not work any more.
        phone.forget(ctx)
    if name == sinks.NTFY:
        table.set_fact(ctx.db, phone.CURSOR, "")
    spool.announce_change(ctx.paths)  # The daemon starts its jobs.


ALL = (ntfy, apprise, heartbeat, disconnect)
