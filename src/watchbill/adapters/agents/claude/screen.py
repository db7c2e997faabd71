"""Finding a dialog on Claude Code's screen."""

import re
import textwrap

_RULE = re.compile(r"^[─▔]{8}.*\n?", re.MULTILINE)
_INPUT_BOX = re.compile(r"^─{8}.*\n[❯!](.*\n)+?─{8}", re.MULTILINE)
_ASKS = re.compile(
    r"esc to (cancel|close|reject|exit|go back)|enter to (confirm|continue|select)"
    r"|^ +❯ \d+\. |to answer · ",
    re.IGNORECASE | re.MULTILINE,
)


def dialog(screen: str) -> str:
    """Rules at the left edge frame a real dialog. One quoted in a reply is indented."""
    above, *framed = _RULE.split(screen)
    for block in reversed(framed or [above]):
        if not block.startswith(("❯", "!")) and _ASKS.search(block):
            return textwrap.dedent(re.sub(r"(?m)^ *[╌─]{8,}$", "", block)).strip("\n")
    return ""


def has_input_box(screen: str) -> bool:
    return _INPUT_BOX.search(screen) is not None
