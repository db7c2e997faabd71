"""What a click or a key does. The browser names an action that was offered, never an operation."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from watchbill.apps import assembly, calling
from watchbill.apps.console import overlays
from watchbill.apps.console.backing import Backing
from watchbill.core.context import Context
from watchbill.core.entries import Action, Entry
from watchbill.core.errors import Misuse, Refused
from watchbill.core.text import digest
from watchbill.features.inbox import view
from watchbill.features.knowledge import facts
from watchbill.features.knowledge.views import review
from watchbill.features.ledger import names, views
from watchbill.features.sessions import elsewhere
from watchbill.features.sessions import entries as session_entries
from watchbill.features.sessions.finding import resolve

UNDOS_KEPT = 50


class Order(Struct, forbid_unknown_fields=True):
    source: Literal["entry", "item", "session", "fact"]
    id: str
    action: str  # Its `seal`.
    text: str = ""


class Undoing(Struct):
    undo: str


class Saving(Struct):
    name: str
    text: str
    base: str  # The digest of what the editor began with.


class Done(Struct):
    message: str
    ok: bool = True
    undo: str = ""
    base: str = ""


def seal(action: Action) -> str:
    """So that a key does what it was shown to do, or nothing."""
    return digest(action, length=12)


def offered(entry: Entry) -> list[Action]:
    """An editor is a text box here, and what is hidden can be brought back."""
    actions = [replace(it, text="text") if it.takes_terminal else it for it in entry.actions]
    back = Action("unhide", "u", "unmute", {"entry": entry.subject})
    return [*actions, back] if entry.hidden else actions


class Hands:
    def __init__(self, backing: Backing) -> None:
        self._backing, self._undos = backing, dict[str, Action]()

    def routes(self) -> dict[str, tuple[type[Any], Callable[[Any], Done]]]:
        return {
            "/act": (Order, self._act),
            "/undo": (Undoing, self._undo),
            "/config": (Saving, self._save),
            "/impact": (dict, self._collect),
        }

    def _act(self, order: Order) -> Done:
        with self._backing.context(writes=True) as ctx:
            action = next((it for it in _actions(ctx, order) if seal(it) == order.action), None)
            if action is None:
                raise Refused("That is no longer on offer.", remedy="Look at it again.")
            if action.text and not order.text.strip():
                raise Misuse("The text is empty.", remedy="Type some, or press Esc.")
            done, undo = _perform(ctx, action, order.text), action.undo
        if action.operation in ("skip", "snooze", "dismiss", "mute"):
            undo = Action("undo", "u", "unmute", {"entry": order.id.rpartition(".")[0]})
        if undo:
            self._undos = dict([*self._undos.items(), (secrets.token_hex(8), undo)][-UNDOS_KEPT:])
            done.undo = next(reversed(self._undos))
        return done

    def _undo(self, order: Undoing) -> Done:
        if (action := self._undos.pop(order.undo, None)) is None:
            raise Refused("There is nothing to undo.", remedy="`h` shows the hidden entries.")
        with self._backing.context(writes=True) as ctx:
            return _perform(ctx, action, "")

    def _save(self, order: Saving) -> Done:
        with self._backing.context() as ctx:
            message, base = overlays.save(ctx, order.name, order.text, order.base)
        return Done(message, base=base)

    def _collect(self, _: object) -> Done:
        self._backing.collect()
        return Done("Collecting. The page follows when it is done.")


def _actions(ctx: Context, order: Order) -> Sequence[Action]:
    if order.source == "item":
        return views.of(ctx, [names.resolve(ctx.db, order.id)])[0].actions
    if order.source == "session":
        far = elsewhere.of(ctx, order.id)
        return (
            elsewhere.summary(ctx, far).actions
            if far
            else session_entries.actions(resolve(ctx, order.id))
        )
    if order.source == "fact":
        return review.actions(facts.get(ctx.db, order.id))
    entry = view.find_entry(ctx, order.id)
    return offered(entry) if entry.id == order.id else ()


def _perform(ctx: Context, action: Action, text: str) -> Done:
    arguments = action.arguments | ({action.text: text} if action.text else {})
    result, said = calling.perform(ctx, action.operation, arguments)
    failed = assembly.OPERATIONS[action.operation].failed
    return Done(said or "Done.", not (failed and failed(result)))
