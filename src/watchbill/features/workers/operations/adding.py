"""Adding tasks."""

import os
from typing import Annotated

from watchbill.adapters.host.git import Git
from watchbill.adapters.services.tracker import Ticket
from watchbill.core.context import Context
from watchbill.core.errors import Misuse
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Output
from watchbill.core.text import one_line, without_controls
from watchbill.features.ledger import book, items, names, spawning, tickets, views
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import TASK, WORKSTREAM
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.views import GROUP, View, show_one
from watchbill.features.workers.briefing import briefs, task_types
from watchbill.features.workers.trackers import Trackers
from watchbill.features.workers.work import repos

DESCRIPTION_CHARACTERS = 30_000
Title = Annotated[
    str,
    "What to do, a ticket's key or link, or -. Lines after the first become part of the ask.",
    FROM_STDIN,
]
Ask = Annotated[str, "The details, or -.", FROM_STDIN]
RepoPath = Annotated[str, "The repo's path. By default, the current one."]
Type = Annotated[str, "The task type, such as new-work or investigate."]
After = Annotated[list[str] | None, "An item that must be done first. Repeatable."]
Subfolder = Annotated[str, "The folder of the repo to work in."]
Workstream = Annotated[str, "The workstream that it is part of."]


def _show(it: View, ctx: Context) -> Output:
    is_ready = it.state == "accepted" and not it.activity
    then = [f"To hand it to a worker: watchbill task start {it.short}"] if is_ready else []
    return [*show_one(it, ctx), *then]


@operation("task add", group=GROUP, show=_show, current=False, tool=True)
def add(
    ctx: Context,
    title: Title,
    *,
    ask: Ask = "",
    repo: RepoPath = "",
    type: Type = "",
    done_when: Annotated[str, "When it counts as done."] = "",
    after: After = None,
    subfolder: Subfolder = "",
    workstream: Workstream = "",
    from_: Annotated[str, "The item that it came from. A worker's own by default."] = "",
    blocks: Annotated[bool, "That item cannot end before this one."] = False,
    via: Annotated[str, "The message or the words that it came from."] = "",
    requester: Annotated[str, "Who asked for it."] = "",
    area: Annotated[str, "Its process or product area."] = "",
) -> View:
    """Add a task. It waits for `task start`. An agent's waits for the user to accept it."""
    require_inside(subfolder)
    source = names.meant(ctx, from_) if from_ else None
    where = {"repo": "", "folder": ""}
    if source and source.folder and not repo:
        where = {"repo": source.repo, "folder": source.folder}
    elif found := repos.at(ctx, repo) if repo else Git(ctx.folder, ctx.env).repo():
        where = {"repo": found.name, "folder": found.root}
    fields = {"ask": ask, "done_when": done_when, "via": via, "requester": requester, "area": area}
    fields["type"] = task_types.plain(type or task_types.DEFAULT)
    (name, _, rest), warnings = title.strip().partition("\n"), list[str]()
    named = (it.named_by(ctx, name, where["repo"], warnings) for it in ctx.extensions(Trackers))
    ticket = next(filter(None, named), None)
    with book.writing(ctx) as ledger:
        ledger.warnings += warnings
        origin = ledger.origin(from_)
        if blocks and origin is None:
            raise Misuse("--blocks needs the item that it blocks.", remedy="Give that with --from.")
        fields |= {"subfolder": subfolder, **where}
        if ticket:
            fields["ask"] = f"{rest}\n\n{ask}".strip()
            made = _for_ticket(ledger, ticket, origin, fields, blocks=blocks)
        else:
            made = spawning.task(ledger, title, origin, blocks=blocks, **fields)
        if type:
            task_types.name_for(ctx.paths, made, type)
        for earlier in after or ():
            ledger.link(made, "blocked_by", ledger.get(earlier))
        if workstream:
            ledger.link(made, "part_of", names.resolve(ctx.db, workstream, WORKSTREAM))
    return views.written(ledger, made)


def _for_ticket(
    ledger: Book, seen: Ticket, origin: Item | None, fields: dict[str, str], *, blocks: bool
) -> Item:
    """What the ticket says is quoted, so that it never passes for the user's words."""
    ticket = tickets.take(ledger, seen)
    if not ticket.is_open:
        ledger.warnings.append(f"{ticket.id} is {ticket.status} already.")
    trackers = items.sources(ledger.db, ticket.id, "tracks")
    for other in (each for each in trackers if each.is_open and each.kind == TASK.name):
        # However the ticket has been edited since, the same command starts no second worker.
        is_same = all(
            getattr(other, name) == text for name, text in fields.items() if name != "ask"
        )
        if is_same and not (fields["ask"] or origin):
            ledger.warnings.append(f"{other.short} is for that ticket, so nothing was added.")
            return other
        ledger.warnings.append(f"{other.short} is for that ticket too.")
    text = f"{ticket.title}\n\n{seen.description}".strip()
    if len(text) > DESCRIPTION_CHARACTERS:
        text = f"{text[:DESCRIPTION_CHARACTERS]}\n(The rest is left out.)"
    ask = f"{fields['ask']}\n\n{briefs.quoted(without_controls(text))}"
    title = one_line(ticket.title or ticket.id, spawning.TITLE_LENGTH)
    more = fields | {"ask": ask, "url": ticket.url}
    made = spawning.task(ledger, title, origin, blocks=blocks, **more)
    if not items.link(ledger.db, made.id, "tracks", ticket.id):
        ledger.link(made, "tracks", ticket)
        ledger.note(made, briefs.FROM_TICKET, ticket.id)
    return made


def require_inside(subfolder: str) -> None:
    if os.path.isabs(subfolder) or ".." in subfolder.split("/"):
        raise Misuse(
            f"{subfolder!r} is not inside the repo.", remedy="Give it from the repo's top."
        )
