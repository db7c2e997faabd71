"""Steering a worker: updates, stopping it, taking it over, and claims by any session."""

import contextlib
import secrets
from typing import Annotated

from watchbill.adapters.host import daemon
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.core.output import Output
from watchbill.features.ledger import book, names, views
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.views import GROUP, ItemName, View, show_one
from watchbill.features.sessions import finding
from watchbill.features.sessions.talk import messages
from watchbill.features.workers import locks, table, teammates, telling
from watchbill.features.workers.briefing import briefs, task_types
from watchbill.features.workers.model import IN_HAND, SET_ASIDE, WANTED, Assignment, Phase, Worker
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import (
    loans,
    policies,
    queue,
    recruiting,
    starting,
    stopping,
)
from watchbill.features.workers.work import worktrees


def given_item(ctx: Context, name: str, *phases: Phase) -> tuple[Item, Assignment]:
    item = names.work(ctx, name)
    given = table.assignment(ctx.db, item.id)
    if given is None or (phases and given.phase not in phases):
        raise Refused(
            f"No worker holds {item.short}, which is {item.state}.",
            remedy=f"Start one with `watchbill task start {item.short}`."
            if item.is_open
            else "Add a new task.",
        )
    return item, given


def _show_updated(it: View, ctx: Context) -> Output:
    return [*show_one(it, ctx), "The update is on its way to its worker."]


@operation("task update", group=GROUP, show=_show_updated)
def update(
    ctx: Context,
    item: ItemName,
    text: Annotated[str, "What to tell its worker, or -.", FROM_STDIN] = "",
    *,
    from_: Annotated[str, "An item whose ask to pass on."] = "",
) -> View:
    """Tell an item's worker more, or send its report back with a note."""
    if ctx.caller.worker:
        raise Refused("A worker updates no other.", remedy="Put it in your report.")
    if from_:
        other = names.meant(ctx, from_)
        text += f"\n\nAlso do {other.id}.\n{briefs.quoted(f'{other.title}. {other.ask}'.strip())}"
    if not text.strip():
        raise Misuse("The update is empty.", remedy="Give some text.")
    _, given = given_item(ctx, item, *WANTED)
    roster = Roster(ctx)
    if ctx.caller.is_user and not roster.runs(roster.worker_of(given)):
        loans.lend(ctx, given.worker)
    daemon.start(ctx)
    if not ctx.caller.is_user:
        text = f"From {ctx.caller.agent}, not from the user. {briefs.quoted(text)}"
    with book.writing(ctx) as ledger:
        found, given = given_item(ctx, item, *WANTED)
        ledger.note(found, "update", **{"words" if ctx.caller.is_user else "note": text})
        telling.tell(ledger, given, text.strip())
    return views.written(ledger, found)


@operation("task stop", group=GROUP, show=show_one, user_only=True)
def stop(ctx: Context, item: ItemName) -> View:
    """End an item's worker, or take it out of the queue. Its worktree and conversation stay."""
    found = names.work(ctx, item)
    take_back(ctx, found.id, "It was stopped.")
    (view,) = views.of(ctx, [names.resolve(ctx.db, found.id)])
    if view.is_open and view.worktree:
        view.warnings.append(f"Its work stays. To go on: watchbill task start {view.short}")
    return view


def take_back(ctx: Context, item: str, note: str) -> None:
    """A worker of its own is ended. Any other session is told, if it can be."""
    with book.writing(ctx) as ledger:
        roster, (_, given) = Roster(ctx), given_item(ctx, item)
        worker = roster.worker_of(given)
        session = roster.session_of(worker)
        if given.phase in (Phase.FAILED, *WANTED):
            stopping.release(ledger, given, note)
        if worker.is_dedicated:
            worker = table.change_worker(ctx.db, worker.id, own=False, launch="")
        elif session and given.phase in IN_HAND and session.id != ctx.caller.session:
            with contextlib.suppress(Refused):
                messages.enqueue(ctx, session, briefs.stop_notice(given.item))
    if worker.is_dedicated:
        stopping.end(ctx, worker)


@operation("task take", group=GROUP, show=show_one, user_only=True)
def take(ctx: Context, item: ItemName) -> View:
    """Take a worker over: it is your own session, unguarded and left alone, until released."""
    return _set_own(ctx, item, True)


@operation("task release", group=GROUP, show=show_one, user_only=True)
def release(ctx: Context, item: ItemName) -> View:
    """Make a session that you took over a worker again."""
    return _set_own(ctx, item, False)


@operation("item claim", group=GROUP, show=show_one)
def claim(
    ctx: Context,
    item: ItemName,
    *,
    yes: Annotated[bool, "Even if a teammate has the review open."] = False,
) -> View:
    """Say that you, or the session that runs this, work on an item. Only one can."""
    caller = ctx.caller
    if caller.worker or not (caller.is_user or caller.session):
        raise Refused(
            "Only the user or a watched session of theirs can claim.", remedy="Ask the user."
        )
    worker = Worker(id=secrets.token_hex(4), name="you", agent="", own=True)
    if caller.session:
        worker = recruiting.worker_for(ctx, finding.resolve(ctx, caller.session), own=True)
    space = worktrees.borrowed(ctx, ctx.folder)
    found = names.meant(ctx, item)
    starting.require_free(ctx, found)  # Before the lock, which a launch holds during its set-up.
    if not yes:
        teammates.ask(ctx, found)
    with locks.on_worktree(ctx, found.id):
        starting.dismiss_earlier(ctx, found, worker)
        with book.writing(ctx) as ledger:
            earlier = starting.require_free(ctx, found)
            table.put_worker(ctx.db, worker)
            claimed = Assignment(
                item=found.id,
                worker=worker.id,
                type=task_types.name_for(ctx.paths, found, ""),
                phase=Phase.QUEUED,
                since=ledger.now,
                workspace=(earlier and earlier.own_workspace) or space,
            )
            queue.hand_over(ledger, table.put(ctx.db, claimed))
    if caller.session:
        ledger.warnings += [
            task_types.shared_rules(ctx.paths),
            briefs.how_to_report(worker, found.id),
        ]
    return views.written(ledger, found)


@operation("item aside", group=GROUP, show=show_one, tool=True)
def aside(
    ctx: Context, item: ItemName, why: Annotated[str, "Why it is put down, or -.", FROM_STDIN] = ""
) -> View:
    """Put down an item that you hold, so that it can be started again."""
    with book.writing(ctx) as ledger:
        found, given = given_item(ctx, ledger.writable(item).id, *IN_HAND)
        worker = require_holder(ctx, given)
        is_users_word = worker.own or ctx.caller.is_user
        ctx.known_caller = ctx.caller._replace(items=())  # Or the move back would be vetoed.
        if is_users_word:
            stopping.release(ledger, given, f"{SET_ASIDE}. {why}".strip())
        else:  # A worker that gives up must not vanish from the inbox.
            note = f"{SET_ASIDE} by {worker.name}. {why}".strip()
            stopping.release(ledger, given, f"{note}\nStart it again, or drop it.", Phase.FAILED)
    return views.written(ledger, found)


def require_holder(ctx: Context, given: Assignment) -> Worker:
    roster, caller = Roster(ctx), ctx.caller
    worker = roster.worker_of(given)
    session = roster.session_of(worker)
    is_its_session = session is not None and session.id == caller.session
    if not (caller.is_user or caller.worker == worker.id or is_its_session):
        raise Refused(f"{given.item} is held by {worker.name}.", remedy="Leave it to that one.")
    return worker


def _set_own(ctx: Context, item: str, own: bool) -> View:
    with book.writing(ctx) as ledger:
        found, given = given_item(ctx, item, *IN_HAND) if own else given_item(ctx, item)
        worker = Roster(ctx).worker_of(given)
        if not (worker.is_ours or worker.session):
            raise Refused(
                "No session holds it.",
                remedy=f"Put it down with `watchbill item aside {found.short}`.",
            )
        if worker.own != own:
            worker = table.change_worker(ctx.db, worker.id, own=own)
            table.change(ctx.db, given, trouble="", told_at=ledger.now)
            ledger.note(found, "taken" if own else "released")
    if worker.place:
        policies.write(Roster(ctx), worker)
    if own:
        then = f"To hand it back: watchbill task release {found.short}"
        ledger.warnings.append(f"It is your own session now, and not guarded. {then}")
    return views.written(ledger, found)


ALL = (update, stop, take, release, claim, aside)
