"""What a Codex pane says by its title and its screen."""

import re
import textwrap
from functools import lru_cache
from typing import NamedTuple

from watchbill.adapters.agents import reading
from watchbill.adapters.agents.codex import tools
from watchbill.adapters.agents.reading import Need, Reason
from watchbill.core.text import digest

_ACTION_REQUIRED = re.compile(r"(^| \| )\[ [!.] \] Action Required( \| |$)")
_SPINNER = re.compile(r"(^| )[\u2801-\u28ff]( |$)")

# The input box is the last thing drawn. Above it, a dialog's words are only a quotation.
_INPUT_BOX = re.compile(r"^─{8,}\n[›!].*\n(?:(?!─{8}).*\n)*─{8,}\n((?:.*\n){0,12})\Z", re.MULTILINE)
_KEY_HINT = re.compile(r"\benter\b.*\b(esc|continue|confirm|submit)\b", re.IGNORECASE)
_PAGER = re.compile(r"\bq (to )?(close|quit)\b")
_OPTION = re.compile(r"\s*[›>] \d+\. ")
_HISTORY = re.compile(r"[›•■✔✗?▸]|\s+(▸|Worked for|>_ OpenAI)")
_WORKING = re.compile(r"^\S .*\(\d+[smh].*esc to interrupt", re.MULTILINE)
_BACKGROUND = re.compile(r"^  \d+ background terminals? running", re.MULTILINE)
_CELL = re.compile(r"^([›•■?]) (.*(?:\n(?![^\w\s]|  Worked for|  └ Tip).*)*)", re.MULTILINE)
_ASKS = (
    (Reason.QUESTION, re.compile(r"^Question \d+/\d+", re.MULTILINE)),
    (Reason.PERMISSION, re.compile(r"^(Would you like to|Allow the|Implement this)", re.MULTILINE)),
)


class Title(NamedTuple):
    action_required: bool
    spinning: bool
    rest: str

    @classmethod
    @lru_cache(maxsize=512)  # Every pane's title is read every second, and seldom differs.
    def of(cls, text: str) -> "Title":
        rest = _SPINNER.sub(r"\1", _ACTION_REQUIRED.sub(r"\1", text))
        return cls(bool(_ACTION_REQUIRED.search(text)), bool(_SPINNER.search(text)), rest)


class Screen(NamedTuple):
    dialog: str = ""
    ready: bool = False  # The input box is there.
    working: bool = False
    background: bool = False
    history: str = ""
    pager: bool = False

    @classmethod
    def of(cls, text: str) -> "Screen":
        text = text.rstrip() + "\n"
        if box := _INPUT_BOX.search(text):
            history = text[: box.start()].rstrip()
            foot = "\n".join(history.splitlines()[-8:])
            # While a reply streams, only the line under the box says so.
            working = bool(_WORKING.search(foot)) or "esc to interrupt" in box[1]
            return cls("", True, working, bool(_BACKGROUND.search(foot)), history)
        lines = text.splitlines()
        return cls(dialog=_dialog(lines), pager=bool(_PAGER.search(" ".join(lines[-3:]))))

    @property
    def dialog_reason(self) -> Reason | None:
        return next((reason for reason, words in _ASKS if words.search(self.dialog)), None)

    @property
    def fresh(self) -> bool:
        """A new conversation, with no turn yet."""
        turned = re.search(r"^[›■]|Worked for", self.history, re.MULTILINE)
        return self.ready and not turned and ">_ OpenAI Codex" in self.history

    def last_turn(self) -> tuple[str, Need | None]:
        """A mark for the turn on screen and how it ended, for a pane whose thread is not known."""
        cells = [(mark, _unwrapped(text)) for mark, text in _CELL.findall(self.history)]
        prompts = [index for index, (mark, _) in enumerate(cells) if mark == "›"]
        key = ""
        if prompts:
            # A turn has no id on screen. Its prompt and the minute in which it ended must do.
            ended = re.findall(r"Worked for .*", self.history)[-1:]
            key = digest("".join(cells[prompts[-1]][1].split())[:40], ended)
            cells = cells[prompts[-1] + 1 :]
        cells = [cell for cell in cells if not cell[1].startswith("Model changed to")]
        mark, text = cells[-1] if cells else ("", _tail_of_reply(self.history))
        if question := next((text for mark, text in cells if mark == "?"), None):
            return key, reading.need(Reason.QUESTION, question.partition("\n")[0], question)
        if mark == "■":
            cut = text.startswith("Conversation interrupted")
            return key, reading.interrupted() if cut else tools.failure(" ".join(text.split()))
        if text.startswith("Context compacted") or not (self.history and not self.fresh):
            return key, None
        return key, reading.finished(text)


def _tail_of_reply(history: str) -> str:
    """Of one that is taller than the pane, whose prompt stays pinned above it."""
    below_prompt = re.split(r"(?m)^›.*", history)[-1]
    return textwrap.dedent(below_prompt.partition("  Worked for")[0]).strip()


def _unwrapped(cell: str) -> str:
    return textwrap.dedent("  " + _BACKGROUND.split(cell)[0]).strip()


def _dialog(lines: list[str]) -> str:
    if not _KEY_HINT.search(" ".join(lines[-3:])):
        return ""
    start = len(lines)
    while start and (_OPTION.match(lines[start - 1]) or not _HISTORY.match(lines[start - 1])):
        start -= 1
    # A history cell goes on up to the next empty line.
    while 0 < start < len(lines) and lines[start - 1].strip():
        start += 1
    text = "\n".join(re.sub(r"^(\s*)[›>] ", r"\1  ", line) for line in lines[start:])
    return textwrap.dedent(text).strip("\n")
