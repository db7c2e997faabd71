"""The status of a Gemini session, from its pane and the chats that it may be showing."""

from collections.abc import Sequence
from typing import NamedTuple

from watchbill.adapters.agents import requests
from watchbill.adapters.agents.gemini import dialogs
from watchbill.adapters.agents.gemini.pane import Screen, Title
from watchbill.adapters.agents.gemini.transcript import Chat
from watchbill.adapters.agents.reading import Clue, Need, Reading, Reason, Status


class Signals(NamedTuple):
    title: Title | None
    screen: Screen
    chats: Sequence[Chat]  # Several if they look the same on the screen.
    announced: Sequence[Need]
    unprompted: bool  # It has certainly had no turn since it was started or cleared.


def is_working(title: Title | None, screen: Screen) -> bool:
    return title in (Title.WORKING, Title.SILENT) or (title is None and screen.working)


def decide(signals: Signals) -> Reading:
    title, screen = signals.title, signals.screen
    # A finished tool's frame is like a dialog's, but has no marked option.
    if "●" in screen.dialog or title is Title.ACTION_REQUIRED:
        return _waiting(signals)
    if is_working(title, screen):
        at = max((chat.at for chat in signals.chats), default=0)
        clue = Clue("title" if title else "screen", "working", True)
        return Reading(status=Status.BUSY, at=at, clues=(clue,))
    if not screen.has_box:
        return _unknown(Clue("screen", "no input box"))
    if signals.unprompted:
        return Reading(status=Status.IDLE, clues=(Clue("screen", "no turn to report", True),))
    if len({chat.ending for chat in signals.chats}) != 1:
        unbound = Clue("transcript", "not read: no chat is certainly this pane's")
        if title is None:
            return _unknown(unbound)
        return Reading(status=Status.IDLE, clues=(Clue("title", "Ready", True), unbound))
    return _after_turn(signals.chats[0], screen.background)


def without_pane(chat: Chat | None) -> Reading:
    if chat is None:
        return Reading(status=Status.UNKNOWN, clues=(Clue("screen", "not available"),), blind=True)
    if chat.is_running:
        clues = (Clue("transcript", "a turn is running", True),)
        return Reading(status=Status.BUSY, at=chat.at, clues=clues, blind=True)
    return _after_turn(chat, background=False)


def _waiting(signals: Signals) -> Reading:
    dialog = signals.screen.dialog
    if not dialog:  # It is about to be drawn, or a command wants input.
        need, clues = requests.from_dialog(Reason.DIALOG, ""), (Clue("title", "waits", True),)
        return Reading(status=Status.WAITING, need=need, clues=clues, doubtful=True)
    pending = [call for chat in signals.chats for call in chat.pending]
    known = dialogs.identify(dialog, pending, signals.announced)
    need = known or dialogs.unidentified(dialog)
    source = "screen" if known is None else "transcript" if known.call else "hook"
    clues_found = (Clue("screen", "a dialog", True), Clue(source, need.title))
    # A dialog's heading is drawn before the rest of it.
    half_drawn = known is None and any(dialogs.names(dialog, call) for call in pending)
    return Reading(status=Status.WAITING, need=need, clues=clues_found, doubtful=half_drawn)


def _after_turn(chat: Chat, background: bool) -> Reading:
    if chat.ending is None:  # The pane may have been read just before the turn began.
        clues = (Clue("transcript", "no end of a turn", True),)
        return Reading(status=Status.IDLE, clues=clues, doubtful=chat.is_running)
    status = Status.SHELL if background else Status.IDLE
    if chat.ending.reason is not Reason.STOPPED:
        status = Status.FAILED
    clues = (Clue("transcript", "the turn is over", True),)
    return Reading(status=status, need=chat.ending, at=chat.at, clues=clues)


def _unknown(clue: Clue) -> Reading:
    return Reading(status=Status.UNKNOWN, clues=(clue,), doubtful=True)
