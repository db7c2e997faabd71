"""From the plugin's file, or else the screen, to a status. No I/O, no clock."""

import re

from msgspec.structs import replace

from watchbill.adapters.agents import reading, requests
from watchbill.adapters.agents.opencode.status_file import Ending, Request, StatusFile
from watchbill.adapters.agents.reading import Clue, Need, Reading, Reason, Status

# The dialog takes the place of the input box, so only its frame can follow the options.
_PERMISSION_DIALOG = re.compile(
    r"^ *┃ +△ Permission required.*\n((?: *┃.*\n)*?) *┃ +Allow once +Allow always +Reject.*"
    r"(?:\n *┃.*){0,3}\s*\Z",
    re.MULTILINE,
)
_REASONS = {401: Reason.LOGIN, 403: Reason.LOGIN, 429: Reason.LIMIT}


def from_file(file: StatusFile) -> Reading:
    def told(status: Status, says: str, need: Need | None = None, at: float = 0) -> Reading:
        return Reading(
            status=status,
            need=need,
            at=at / 1000,
            conversation=file.conversation,
            turn=file.turn,
            folder=file.folder,
            clues=(Clue("plugin", says, True),),
        )

    if file.requests:
        first = min(file.requests, key=lambda request: request.at)
        need = replace(_asked(first), call=first.id)
        return told(Status.WAITING, f"request {first.id}", need, first.at)
    if file.busy:
        return told(Status.BUSY, f"retrying: {file.retry}" if file.retry else "busy")
    if not file.ready:
        return told(Status.STARTING, "loading")
    if file.ending and _ends_a_turn_of_this_run(file, file.ending):
        need = _ended(file.ending)
        status = Status.IDLE if need.reason is Reason.STOPPED else Status.FAILED
        return told(status, "the turn has ended", need, file.ending.at)
    return told(Status.IDLE, "idle")


def without_file(screen: str, *, starting: bool) -> Reading:
    if found := _PERMISSION_DIALOG.search(screen):
        shown = re.sub(r"(?m)^ *┃ *", "", found[1]).strip()
        need = reading.need(Reason.PERMISSION, "Asks for permission", shown)
        clues = (Clue("screen", "a permission dialog", True),)
        return Reading(status=Status.WAITING, need=replace(need, partial=True), clues=clues)
    if starting:
        return Reading(status=Status.STARTING, clues=(Clue("plugin", "not loaded yet", True),))
    says = "not loaded: run `watchbill init`, then restart OpenCode"
    return Reading(status=Status.UNKNOWN, clues=(Clue("plugin", says, True),))


def _ends_a_turn_of_this_run(file: StatusFile, ending: Ending) -> bool:
    """Not so for a resumed conversation's last turn, or a `!` command that the user ran."""
    prompted = any(prompt.text for prompt in file.prompts[-1:])
    return ending.at >= file.loaded and bool(prompted or ending.finish or ending.error)


def _asked(request: Request) -> Need:
    if request.questions is not None:
        return requests.questions(request.questions)
    if request.permission == "bash" and (line := requests.text_in(request.metadata, "command")):
        return requests.command(line)
    if request.permission == "edit" and (diff := requests.text_in(request.metadata, "diff")):
        title = f"Edit {requests.text_in(request.metadata, 'filepath')}"
        return reading.need(Reason.PERMISSION, title, diff, "diff")
    fields = {"patterns": request.patterns, "details": request.metadata, "input": request.input}
    return requests.tool_call(request.permission, {k: v for k, v in fields.items() if v})


def _ended(ending: Ending) -> Need:
    error = ending.error
    if error is None:
        # A rejected call and an interrupted retry both end the turn with no error.
        cut_short = ending.finish in ("tool-calls", "")
        return reading.interrupted() if cut_short else reading.finished(ending.reply)
    if error.name == "MessageAbortedError":
        return reading.interrupted()
    by_name = Reason.LOGIN if error.name == "ProviderAuthError" else Reason.ERROR
    return reading.failed(_REASONS.get(error.status, by_name), error.message or error.name)
