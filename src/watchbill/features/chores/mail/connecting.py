"""`connect mail`."""

from typing import Annotated

from watchbill.adapters.services.mail.model import Login, Server, plain_address
from watchbill.adapters.services.model import Identity
from watchbill.core.context import Context
from watchbill.core.errors import Held, Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.text import one_line
from watchbill.features.chores import logins
from watchbill.features.chores.mail import account


@operation("connect mail", group=logins.GROUP, current=False, local=True, user_only=True)
def connect(
    ctx: Context,
    address: Annotated[str, "Your address, or `Your Name <address>`."] = "",
    *,
    imap: Annotated[str, "The IMAP server: HOST, or HOST:PORT if that is not 993."] = "",
    smtp: Annotated[str, "The SMTP server: HOST, or HOST:PORT if that is not 587."] = "",
    user: Annotated[str, "The login, if it is not the address."] = "",
    password: Annotated[
        str, "- to read it from standard input. Or set IMAP_PASSWORD, or be asked.", FROM_STDIN
    ] = "",
) -> str:
    """Send approved questions by mail, and notice their answers. No other mail is opened."""
    address = address or ctx.ask_for("ADDRESS", "Your mail address")
    if not (own := plain_address(address)):
        raise Misuse("That is not one mail address.", remedy="Give one such as you@example.com.")
    imap = imap or ctx.ask_for("--imap", "Your IMAP server, such as imap.example.com")
    smtp = smtp or ctx.ask_for("--smtp", "Your SMTP server, such as smtp.example.com")
    values = {
        "address": own,
        "name": one_line(address.rpartition("<")[0].strip().strip('"'), 60),
        "user": user.strip() or own,
        "imap": Server.parse("imap", imap).url,
        "smtp": Server.parse("smtp", smtp).url,
    }
    given = password.strip("\r\n")
    reading = given or ctx.env.get("IMAP_PASSWORD") or _asked(ctx, values)
    sending = given or ctx.env.get("SMTP_PASSWORD") or reading
    if not (reading and f"{values['user']}{reading}{sending}".isprintable()):
        raise Misuse(
            "The password is missing, or it or the login is not one line of text.",
            remedy="Pipe it in with `--password -`, or set IMAP_PASSWORD.",
        )
    hidden = {"imap_password": reading, "smtp_password": sending}
    both = (account.login(values | hidden, protocol) for protocol in ("imap", "smtp"))
    return logins.finish(ctx, account.SERVICE, _identity(ctx, own, *both), values, hidden)


def _asked(ctx: Context, values: dict[str, str]) -> str:
    question = f"Password of {values['user']} for {values['imap']} and {values['smtp']}"
    return ctx.ask(question, True) if ctx.ask else ""


def _identity(ctx: Context, address: str, reading: Login, sending: Login) -> Identity:
    """Both are tried, so that one run tells all that is wrong."""
    from watchbill.adapters.services.mail import imap, smtp

    problems, lacks = list[Refused](), list[str]()
    try:
        with imap.opened(reading, ctx.settings.mail.folders) as box:
            box.recent(ctx.clock() + 7 * imap.DAY)  # It opens each folder, and finds nothing.
            if not box.sent:
                lacks.append("There is no Sent folder, so no copies are kept. Create one.")
            if not box.archives:
                lacks.append("There is no archive. Name folders with replies in `mail.folders`.")
    except Refused as error:
        problems.append(error)
    try:
        smtp.check(sending, address)
    except Refused as error:
        problems.append(error)
    if problems:
        causes, remedies = zip(*map(_worded, problems), strict=True)
        raise Refused(
            "\n".join(["Mail was not connected.", *causes]),
            remedy=" ".join(dict.fromkeys(remedies)),
        )
    return Identity(address, tuple(lacks))


def _worded(error: Refused) -> tuple[str, str]:
    if isinstance(error, Held):
        return f"It failed, because {error.cause}.", "Check the host, its port and the network."
    return error.cause, error.remedy
