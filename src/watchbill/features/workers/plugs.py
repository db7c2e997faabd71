"""Where workers plug into the ledger and the sessions."""

from collections.abc import Sequence
from typing import Any

from watchbill.adapters.agents.reading import Status
from watchbill.adapters.host import processes
from watchbill.core.caller import WORKER_VARIABLE, Caller
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import HELD_STATES, KINDS, TASK
from watchbill.features.ledger.model import Extension, Item
from watchbill.features.ledger.names import Holders
from watchbill.features.sessions.duties import Duties, Duty
from watchbill.features.sessions.model import Session
from watchbill.features.sessions.talk import messages
from watchbill.features.workers import actions, table, tending
from watchbill.features.workers.model import IN_HAND, WANTED, Assignment, Phase, Worker
from watchbill.features.workers.roster import Roster
from watchbill.features.workers.running import stopping
from watchbill.features.workers.spending import budgets, stints

ASKING_SECONDS = 5  # The daemon asks for a missing report within this, if it runs.


def identify(ctx: Context, known: Caller) -> Caller:
    """The variable alone makes a worker with no item: it can lower a role, and never raise it."""
    marked = ctx.env.get(WORKER_VARIABLE, "")
    if known.is_user and not marked:
        return known
    roster, ancestors = Roster(ctx), set(processes.lineage(ctx.peer or 0))
    for worker in roster.workers.values():
        is_above = worker.place and worker.place.pane_pid in ancestors and roster.runs(worker)
        if is_above or (worker.session and worker.session == known.session):
            if worker.post:
                return Caller(f"the {worker.post}")
            held = tuple(each.item for each in roster.held_by(worker))
            if worker.own or not (worker.is_ours or held):
                return known._replace(agent=known.agent or f"the session {worker.name}")
            return Caller(f"the worker {worker.name}", known.session, worker.id, held)
    return Caller("a worker", known.session, marked[:8]) if marked else known


class InLedger(Extension):
    def moving(self, book: Book, item: Item, state: str) -> None:
        caller = book.ctx.caller
        ends_own = item.id in caller.items and (
            item.kind == TASK.name or state in KINDS[item.kind].final
        )
        if ends_own or (caller.worker and item.kind == TASK.name and state == "done"):
            raise Refused(
                "A worker does not settle its own item: the user does, or the facts do.",
                remedy="Report on it with item_report.",
            )

    def moved(self, book: Book, item: Item) -> None:
        given = table.assignment(book.db, item.id)
        if given is None or item.state in HELD_STATES:
            return
        if not item.is_open:
            _end(book, given)
            book.edit(item, holder="")
        elif given.phase in (*IN_HAND, Phase.ENDED):
            stopping.release(book, given, "The hand-over has ended.")

    def arrived(self, book: Book, item: Item, before: Item | None) -> None:
        given = table.assignment(book.db, item.id)
        if given and given.phase in WANTED and stopping.is_held_elsewhere(book.db, item):
            stopping.release(book, given, "")
        else:
            self.moved(book, item)

    def vanished(self, book: Book, item_id: str) -> None:
        if (given := table.assignment(book.db, item_id)) and given.phase is not Phase.ENDED:
            _end(book, given)

    def describe(self, ctx: Context, items: Sequence[Item]) -> dict[str, dict[str, Any]]:
        roster, found = Roster(ctx), dict[str, dict[str, Any]]()
        spent = stints.of_items(ctx, [item.id for item in items])
        for item in items:
            given = roster.assignments.get(item.id)
            found[item.id] = {"actions": actions.of(roster, item, given)}
            if cost := spent.get(item.id):
                found[item.id] |= {"usd": cost.usd, "unpriced": cost.unpriced}
            if given:
                found[item.id] |= _described(roster, given)
        return found

    def name_of(self, ctx: Context, worker_id: str) -> str:
        return found.name if (found := table.worker(ctx.db, worker_id)) else ""

    def needs(self, ctx: Context) -> set[str]:
        return set(table.assignments(ctx.db))


def _end(book: Book, given: Assignment) -> None:
    table.change(book.db, given, phase=Phase.ENDED, since=book.now, why="", conflicts=())
    stopping.call_off_launch(book, given)


class ByName(Holders):
    def items_of(self, ctx: Context, name: str) -> list[str]:
        roster, found = Roster(ctx), []
        for worker in roster.workers.values():
            session = roster.session_of(worker)
            if name in (worker.name, worker.id, *((session.name, session.id) if session else ())):
                found += [each.item for each in _known_by(roster, worker)]
        return found


def _known_by(roster: Roster, worker: Worker) -> list[Assignment]:
    """A worker that was started for an item goes by it even when it no longer holds it."""
    return roster.given_to(worker) if worker.is_dedicated else roster.held_by(worker)


class InSessions(Duties):
    def assign(self, ctx: Context, sessions: Sequence[Session]) -> dict[str, Duty]:
        roster, found = Roster(ctx, sessions), {}
        for worker in roster.workers.values():
            if session := roster.session_of(worker):
                found[session.id] = _duty(roster, worker, session)
        return found


def _duty(roster: Roster, worker: Worker, session: Session) -> Duty:
    held, named = roster.held_by(worker), _known_by(roster, worker)
    item = named[0].item if named else None
    if worker.own or not (held or worker.is_ours):
        return Duty("own", item)
    if not held:  # A standing one's turn was the user's. Any other is about to be ended.
        return Duty("worker", item, quiet=worker.is_dedicated)
    return Duty("worker", item, quiet=all(_is_quiet(roster, each, session) for each in held))


def _is_quiet(roster: Roster, held: Assignment, session: Session) -> bool:
    ctx = roster.ctx
    if held.phase is not Phase.HELD or held.over or session.reading.status is Status.SHELL:
        return True
    will_be_asked = ctx.clock() - session.since < ASKING_SECONDS and tending.is_silent(
        roster, held, session
    )
    return will_be_asked or roster.awaits_someone(held) or messages.is_about_to_go(ctx, session)


def _described(roster: Roster, given: Assignment) -> dict[str, Any]:
    worker, space = roster.worker_of(given), given.workspace
    session = roster.session_of(worker) if given.phase in IN_HAND or worker.place else None
    warnings = []
    if given.why:
        is_queued = given.phase is Phase.QUEUED
        warnings.append(f"It waits, because {given.why}." if is_queued else given.why)
    if given.phase in IN_HAND and not (worker.is_ours or worker.own):
        warnings.append(f"{worker.name} is not guarded: watchbill did not start it.")
    return {
        "worktree": space.path if space else None,
        "session": session and session.id,
        "activity": roster.activity(given),
        "warnings": [*warnings, *given.conflicts],
        "agent": worker.agent,
        "budget": budgets.limit_of(roster.ctx, given.item),
        **({"branch": space.branch} if space else {}),
    }
