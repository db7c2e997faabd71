"""What Gemini's pane shows: its title, its input box, its dialogs and the turns above them."""

import re
from enum import StrEnum
from typing import NamedTuple

_BOX_TOP = r"^─{8,} *\n(?:.*\n){0,4}? "
# A blank line or a row of half blocks pads the box, and the footer is under that.
_BOX_FOOT = r"(?:(?! ?[╭│✦]| [>*!] ).*\n){0,16}\s*\Z"
_HINTS = r"(?: {3}(?:Type your message or @path/to/file|Press 'Esc' for NORMAL mode\.) *$)?"
# Not in shell mode, where text would be run, nor in vim's normal mode.
TEXT_BOX = re.compile(
    rf"{_BOX_TOP}[>*](?! {{3}}Press 'i'){_HINTS}(.*\n(?:(?: {{3}}.*| {{0,2}})\n)*+){_BOX_FOOT}",
    re.MULTILINE,
)
_ANY_BOX = re.compile(
    rf"(?:^.*\n)?{_BOX_TOP}[>*!].*\n(?:(?: {{3}}.*)?\n)*+{_BOX_FOOT}", re.MULTILINE
)
_DIALOG = re.compile(r"^ ?╭─+╮\n((?: ?│.*\n)+) ?╰─+╯\s*\Z", re.MULTILINE)
_BANNER = re.compile(r"^ ?▝▜▄ +Gemini CLI v", re.MULTILINE)
# A slash command is echoed too, but is no prompt.
_ECHO = re.compile(r"^ > (?!/)(.+\n(?: {3}.+\n)*)", re.MULTILINE)


class Title(StrEnum):
    READY = "◇"
    WORKING = "✦"
    SILENT = "⏲"  # Working, on a command that prints nothing.
    ACTION_REQUIRED = "✋"

    @classmethod
    def of(cls, title: str) -> "Title | None":
        return next((each for each in cls if title.startswith(f"{each} ")), None)


class Screen(NamedTuple):
    history: str = ""
    dialog: str = ""  # Without its frame.
    has_box: bool = False
    working: bool = False
    background: bool = False
    echo: str = ""  # The first paragraph of the latest prompt, if that is still in view.
    fresh: bool = False  # It has just started or been cleared.

    @classmethod
    def of(cls, text: str) -> "Screen":
        text = "".join(f"{line.rstrip()}\n" for line in text.splitlines())
        dialog = _DIALOG.search(text)
        box = None if dialog else _ANY_BOX.search(text)
        foot = dialog or box
        *earlier, history = _BANNER.split(text[: foot.start()] if foot else text)
        echoes = _ECHO.findall(history)
        indicators = re.split(r"(?m)^ [>*!]", box[0])[0] if box else ""
        return cls(
            history,
            re.sub(r"(?m)^ ?│ ?| *│$", "", dialog[1]).strip("\n") if dialog else "",
            has_box=box is not None,
            working="esc to cancel" in indicators,
            background="Background process" in indicators,
            echo=echoes[-1] if echoes else "",
            fresh=bool(box) and not echoes and bool(earlier or not history.strip()),
        )
