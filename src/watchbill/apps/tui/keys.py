"""The UI's own keys, and the help that lists them with the entries' keys."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

KEYS = {
    key: action
    for keys, action in {
        "j down": "move(1)",
        "k up": "move(-1)",
        "ctrl+d pagedown": "page(1)",
        "ctrl+u pageup": "page(-1)",
        "gg home": "move(-1000000)",
        "G end": "move(1000000)",
        "J": "scroll_detail(2)",
        "K": "scroll_detail(-2)",
        "enter": "open",
        "l right": "focus('detail')",
        "escape left": "back",
        "slash": "filter",
        "v": "switch_view",
        "h": "toggle_hidden",
        "u": "undo",
        "r": "reload",
        "question_mark": "help",
        "q ctrl+c": "quit",
        **{str(position): f"open({position})" for position in range(1, 10)},
    }.items()
    for key in keys.split()
}
TEXT_KEYS = ("m", "X")
DESCRIPTIONS = {
    "j k, gg G": "Down, up; top, bottom",
    "Ctrl+d Ctrl+u": "Half a page down, up",
    "Enter 1-9": "Jump to a pane, or open an entry; 1-9 by number",
    "a A": "Approve, land or start; A for the whole session",
    "x X": "Reject, or acknowledge an alert; X with a reason",
    "m": "Answer, send a message, or send work back",
    "e": "Edit a proposal in $EDITOR",
    "L": "Land again, after a conflict",
    "n S A": "On a question: nudge, I sent it, its answer",
    "T S C": "In the ledger: take over, stop, clean",
    "s": "Skip: to the back, hidden for a moment",
    "z": "Snooze: hidden for a while",
    "d": "Dismiss a finished turn, a notice or an alert",
    "M": "Mute the session, PR, ticket or check",
    "u": "Undo the last of those or an approval, or unhide",
    "h": "Show the hidden entries too",
    "/": "Filter",
    "v": "Switch view: inbox, sessions, ledger, waiting on",
    "l Tab, J K": "Focus the detail, scroll it",
    "r": "Refresh, and start the daemon if it is down",
    "Esc ? q": "Back, this help, quit",
}


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape,q,question_mark,enter", "dismiss")]

    def compose(self) -> ComposeResult:
        lines = (
            Text.assemble((f"{keys:>13}  ", "bold cyan"), what)
            for keys, what in DESCRIPTIONS.items()
        )
        with VerticalScroll(id="help") as box:
            box.border_title = "Keys"
            yield Static(Text("\n").join(lines))
