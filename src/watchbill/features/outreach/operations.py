"""Recording questions to other people, and the messages that ask them. These send nothing."""

import math
from typing import Annotated

from watchbill.adapters.host import daemon
from watchbill.core.context import Context
from watchbill.core.dates import parse_coming_day
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Output
from watchbill.features.ledger import book, changing, items, names, spawning, views
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import MY_PR, OUTREACH
from watchbill.features.ledger.model import Item, Link
from watchbill.features.ledger.views import At, ItemName, View, show_many, show_one
from watchbill.features.outreach import channels, handing, proposing, recording, rules
from watchbill.features.outreach.rules import GROUP
from watchbill.features.proposals import operations as proposals

Ref = Annotated[str, "The message's link, or how you know."]
ChannelName = Annotated[str, f"One of: {', '.join(channels.NAMES)}. By default, slack."]
Thread = Annotated[str, "Where to ask: a message's link, a #channel, a ticket, a PR or a page."]
Options = Annotated[list[str] | None, "One of the choices. Repeatable."]
ExpectBy = Annotated[str, "When the answer is needed: a date, a weekday or tomorrow."]
Details = Annotated[str, "What they must know to answer, or -.", FROM_STDIN]


def _show_added(it: View, ctx: Context) -> Output:
    step = "Nothing has been sent. Its message waits for you in the inbox: watchbill"
    return [*show_one(it, ctx), *[step] * (it.state in recording.UNSENT and ctx.caller.is_user)]


@operation("outreach add", group=GROUP, show=_show_added, current=False, tool=True)
def add(
    ctx: Context,
    subject: Annotated[str, "The question, worded for them to read, or -.", FROM_STDIN],
    *,
    to: Annotated[str, "Who can answer it: a name, a handle or an address."],
    parent: Annotated[str, "The item that waits for the answer. A worker's own by default."] = "",
    channel: ChannelName = "",
    purpose: Annotated[str, f"One of: {', '.join(spawning.PURPOSES)}."] = "question",
    details: Details = "",
    option: Options = None,
    expect_by: ExpectBy = "",
    thread: Thread = "",
) -> View:
    """Record a question for another person. Its message goes out once the user approves."""
    found = channels.locate(ctx, thread) if thread and not channel else None
    fields = {
        "channel": found[0] if found else channels.spelled(channel),
        "options": tuple(option or ()),
        "expect_by": expect_by and parse_coming_day(expect_by, ctx.clock()),
        "thread": thread,
    }
    text = f"{subject.strip()}\n\n{details}" if subject.strip() else ""
    with book.writing(ctx) as ledger:
        made = spawning.outreach(
            ledger, text, ledger.origin(parent), to=to, purpose=names.keyword(purpose), **fields
        )
        _warn_of_overlap(ledger, made)
    if ctx.caller.is_user and channels.connected(ctx, made.channel):
        daemon.start(ctx)
    return views.written(ledger, made)


@operation("outreach edit", group=GROUP, show=show_one, current=False)
def edit(
    ctx: Context,
    item: ItemName,
    *,
    subject: Annotated[str, "The question."] = "",
    to: Annotated[str, "Who can answer it."] = "",
    parent: Annotated[str, "The item that waits for it from now on."] = "",
    channel: ChannelName = "",
    details: Details = "",
    option: Options = None,
    expect_by: ExpectBy = "",
    thread: Thread = "",
) -> View:
    """Change a question, or move it to another item. A message that waits is proposed anew."""
    words = {
        "title": subject,
        "to": to,
        "ask": details,
        "options": tuple(option or ()),
        "thread": thread,
    }
    given = words | {
        "channel": channel and channels.spelled(channel),
        "expect_by": expect_by and parse_coming_day(expect_by, ctx.clock()),
    }
    fields = {name: value for name, value in given.items() if value}
    if not (fields or parent):
        raise Misuse("There is nothing to set.", remedy="Give --to, --parent or another field.")
    with book.writing(ctx) as ledger:
        found = ledger.writable(item, OUTREACH)
        if not found.is_open or (
            found.state not in recording.UNSENT and {"to", "channel", "thread"} & fields.keys()
        ):
            raise Refused(
                f"{found.short} is {found.state}.",
                remedy=f"To ask someone else: watchbill outreach reask {found.short} WHO",
            )
        if fields:
            handing.withdraw(ledger, found, "Its question was changed.")
            found = recording.follow(ledger, ledger.edit(found, **fields))
        if parent:
            found = _move_under(ledger, found, ledger.writable(parent))
    return views.written(ledger, found)


def _show_sent(found: View | list[View], ctx: Context) -> Output:
    return [
        line
        for each in (found if isinstance(found, list) else [found])
        for line in show_one(each, ctx)
    ]


@operation("outreach sent", group=GROUP, show=_show_sent, current=False)
def sent(
    ctx: Context,
    item: ItemName,
    more: Annotated[list[str] | None, "Other items that the same message was for."] = None,
    *,
    ref: Ref,
    at: At = "",
    type: Annotated[str, f"One of: {', '.join(rules.TYPES)}. By default, by its turn."] = "",
) -> View | list[View]:
    """Record a message that you sent yourself. A known --ref with --at corrects its time."""
    if (type := names.keyword(type)) not in ("", *rules.TYPES) or not ref.strip():
        raise Misuse(
            "A message needs its reference, and a known type.",
            remedy=f"Give --ref, and for --type one of: {', '.join(rules.TYPES)}.",
        )
    if ctx.caller.worker:
        raise Refused(
            "A worker sends nothing.", remedy="watchbill sends it, and brings the answer."
        )
    when, done, seen = changing.when(ctx, at), [], channels.witness(ctx, ref)
    with book.writing(ctx) as ledger:
        if when and when > ledger.now + book.CLOCK_SLACK_SECONDS:
            raise Misuse("That time lies in the future.", remedy="Give when it happened.")
        for name in (item, *(more or ())):
            found = ledger.get(name)
            if found.kind != MY_PR.name:
                found = ledger.writable(name, OUTREACH)
            if not found.is_open and all(each.ref != ref.strip() for each in found.messages):
                raise Refused(f"{found.short} is {found.state}.", remedy="Add a new question.")
            if found.kind == OUTREACH.name:
                handing.withdraw(ledger, found, "You sent it yourself.")
            done.append(
                recording.message(
                    ledger,
                    found,
                    ref,
                    at=when,
                    type=type,
                    fallback=seen.at if seen else 0,
                    confirmed=bool(seen),
                )
            )
    shown = [views.written(ledger, each) for each in done]
    return shown if more else shown[0]


@operation("outreach nudge", group=GROUP, show=proposals.show_one, current=False, outward=True)
def nudge(
    ctx: Context, item: ItemName, text: Annotated[str, "Its words, or -.", FROM_STDIN] = ""
) -> proposals.View:
    """Propose a nudge now, in the same conversation."""
    found = names.resolve(ctx.db, item, OUTREACH)
    if ctx.caller.worker or found.state != "sent":
        raise Refused(
            f"{found.short} is {found.state}.", remedy="The user nudges what has been sent."
        )
    if rules.nudges(found) >= ctx.settings.outreach.nudges and not ctx.caller.is_user:
        raise Refused(f"{found.to} has had all its nudges.", remedy="Give up, or ask someone else.")
    return proposals.view(ctx, proposing.nudge(ctx, found, text))


@operation("outreach reask", group=GROUP, show=_show_added, current=False)
def reask(ctx: Context, item: ItemName, to: Annotated[str, "Whom to ask instead."]) -> View:
    """Give up on a question's answer, and put it to someone else."""
    with book.writing(ctx) as ledger:
        old = ledger.writable(item, OUTREACH)
        kept = {name: getattr(old, name) for name in ("channel", "purpose", "options")}
        text = old.ask if old.ask.startswith(old.title) else f"{old.title}\n\n{old.ask}"
        parent = ledger.get(old.parent) if old.parent else None
        made = spawning.outreach(ledger, text, parent, to=to, **kept)
        if made.id == old.id:
            raise Refused(f"It is {old.to} who has been asked.", remedy="Name someone else.")
        ledger.link(made, "relates_to", old)
        if old.is_open:
            ledger.move(
                old, "no-reply" if old.state == "sent" else "dropped", f"{made.to} is asked."
            )
    return views.written(ledger, made)


def _show_list(found: list[View], ctx: Context) -> Output:
    return show_many(found, ctx) if found else ["No question is open."]


@operation("outreach list", group=GROUP, show=_show_list, current=False)
def list_(ctx: Context, *, all: Annotated[bool, "Also the settled ones."] = False) -> list[View]:
    """List the open questions."""
    found = items.listed(ctx.db, -math.inf if all else math.inf, kind=OUTREACH.name)
    return views.of(ctx, list(found))


def _move_under(ledger: Book, question: Item, parent: Item) -> Item:
    """It keeps its id."""
    old = question.parent
    if not parent.is_open:
        raise Refused(f"{parent.short} is {parent.state}.", remedy="Name an open item.")
    ledger.link(parent, "blocked_by", question)
    question = ledger.edit(question, parent=parent.id)
    if old not in ("", parent.id):
        ledger.unlink(Link(old, "blocked_by", question.id))
    return question


def _warn_of_overlap(ledger: Book, made: Item) -> None:
    spot = channels.locate(ledger.ctx, made.thread) if made.thread else None
    for other in items.unanswered(items.listed(ledger.db, kind=OUTREACH.name)):
        is_alike = made.parent and (other.parent, other.to.lower()) == (
            made.parent,
            made.to.lower(),
        )
        places = {other.thread, *(c for each in other.messages for c in each.conversations)} - {""}
        shares = made.thread in places or (spot and not places.isdisjoint(spot[1].conversations))
        if other.id != made.id and (is_alike or shares):
            ledger.warnings.append(f"{other.to} has the open question {other.short}: {other.title}")


ALL = (add, edit, sent, nudge, reask, list_)
