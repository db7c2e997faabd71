"""Telling which request a dialog asks about.

The chat file lists calls that are approved already or need no approval, and lacks those of a
subagent. So a request counts only if the dialog shows it.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from watchbill.adapters.agents import requests
from watchbill.adapters.agents.gemini import tools
from watchbill.adapters.agents.gemini.transcript import Call
from watchbill.adapters.agents.reading import Need, Reason
from watchbill.adapters.agents.typist import squeezed

TALL_LINES = 4  # A command this tall may have been cut to fit the pane, with no sign of that.
_HIDDEN = re.compile(r"\.\.\. (?:first |last )?\d+ (?:lines? )?hidden.*")


def identify(dialog: str, pending: Sequence[Call], announced: Sequence[Need]) -> Need | None:
    # Two calls in one reply may be the very same. Only their place in the queue differs.
    place = "".join(re.findall(r"(\d+ of \d+)$", _heading(dialog)))
    shown = {each.key: each for each in announced if _shows_command(dialog, each)}
    for call in reversed(pending):
        request = tools.request(call.name, call.args)
        if _shows(dialog, call, request):
            shown[request.key] = replace(request, call=call.id + place)
    return shown.popitem()[1] if len(shown) == 1 else None


def unidentified(dialog: str) -> Need:
    """From the screen alone, which may leave out part of what would be approved."""
    reason, heading = Reason.DIALOG, _heading(dialog)
    if heading.startswith("? "):
        reason = Reason.PERMISSION
    elif heading == "Answer Questions":
        reason = Reason.QUESTION
    elif heading.startswith("Usage limit reached"):
        reason = Reason.LIMIT
    found = requests.from_dialog(reason, re.sub(r"[●│]|[╭╰]─+[╮╯]", " ", dialog))
    return replace(found, partial=True)


def menu(dialog: str) -> str:
    """What is under the inner frame, whose text is the model's and could pass for options."""
    return re.split(r"(?m)^╰─+╯$", dialog)[-1]


def names(dialog: str, call: Call) -> bool:
    return _heading(dialog).startswith(f"? {call.display_name} ")


def _heading(dialog: str) -> str:
    return dialog.strip().partition("\n")[0]


def _shows(dialog: str, call: Call, request: Need) -> bool:
    heading = _heading(dialog)
    if request.reason is Reason.QUESTION:
        asked = (letters(question.text) for question in request.questions)
        return heading == "Answer Questions" and any(text in letters(dialog) for text in asked)
    if request.syntax == "bash":
        return _shows_command(dialog, request)
    return names(dialog, call) and tools.file_name(call.args) in heading


def _shows_command(dialog: str, request: Need) -> bool:
    if request.syntax != "bash" or not _heading(dialog).startswith("? Shell"):
        return False
    framed = "\n".join(re.findall(r"(?m)^│(.*)│$", dialog))
    visible, whole = squeezed(_HIDDEN.sub("", framed)), squeezed(request.detail)
    if _HIDDEN.search(framed) and visible and visible in whole:
        return True
    if framed.count("\n") >= TALL_LINES:
        return bool(visible) and whole.startswith(visible)
    return squeezed(framed) == whole


def letters(text: str) -> str:
    """What is left of Markdown once it is rendered, wrapped and given line numbers."""
    return re.sub(r"[\W\d_]+", "", text)
