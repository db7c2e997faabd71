"""The status of a Codex session, from its pane and, where its thread is known, its rollout."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from watchbill.adapters.agents import reading, requests
from watchbill.adapters.agents.codex import tools
from watchbill.adapters.agents.codex.hooks import Payload
from watchbill.adapters.agents.codex.pane import Screen, Title
from watchbill.adapters.agents.codex.rollout import Turn
from watchbill.adapters.agents.reading import Clue, Need, Reading, Reason, Status


class Signals(NamedTuple):
    title: Title | None
    screen: Screen | None
    turn: Turn | None  # None if the thread is not known, or has had no turn in this session.
    subagents: Sequence[Turn]
    announced: Sequence[Need]
    title_spins: bool  # The title is known to show a spinner whenever a turn runs.


def decide(signals: Signals) -> Reading:
    title, screen, turn = signals.title, signals.screen or Screen(), signals.turn
    if screen.dialog or (title and title.action_required):
        return _waiting(signals, screen)
    works = _sign_of_work(signals, screen)
    if turn is None or (screen.fresh and not turn.running):
        return _from_pane(signals, works)
    if not turn.running:
        if works:
            return Reading(status=Status.BUSY, at=turn.at, clues=(works,), doubtful=True)
        over = _after_turn(signals, turn.ending, Clue("rollout", "the turn is over", True))
        return replace(over, doubtful=bool(turn.plan))  # Its dialog may be about to open.
    if signals.title_spins and screen.ready and not works:
        # A server that dies in mid-turn never closes the rollout.
        return replace(_from_pane(signals, None), doubtful=True, turn=turn.id)
    blind = signals.title is None
    asked = [call for call in turn.pending.values() if call.reason is Reason.QUESTION]
    if blind and asked:
        clues = (Clue("rollout", "an unanswered question", True),)
        return Reading(status=Status.WAITING, need=asked[0], at=turn.at, clues=clues, doubtful=True)
    clues = (Clue("rollout", "a turn is running", True),)
    return Reading(status=Status.BUSY, at=turn.at, clues=clues, blind=blind)


def is_covered(signals: Signals) -> bool:
    """A pager lies over the pane, and the title tells of no change beneath it."""
    spinning = bool(signals.title and signals.title.spinning)
    return signals.screen is not None and signals.screen.pager and not spinning


def foresee(signals: Signals, hook: Payload) -> Reading | None:
    match hook.hook_event_name:
        case "PermissionRequest" if request := tools.request(hook.tool_name, hook.tool_input):
            return Reading(status=Status.WAITING, need=request)
        case _ if hook.agent_id:
            return None
        case "UserPromptSubmit":
            return Reading(status=Status.BUSY)
        case "Stop" if not (signals.turn and signals.turn.plan):  # A plan opens a dialog.
            ending = reading.finished(hook.last_assistant_message or "")
        case "Interrupt":
            ending = reading.interrupted()
        case _:
            return None
    foreseen = _after_turn(signals, ending, Clue("hook", hook.hook_event_name))
    return foreseen if foreseen.need else None


def _sign_of_work(signals: Signals, screen: Screen) -> Clue | None:
    if signals.title and signals.title.spinning:
        return Clue("title", "a spinner", True)
    # A reply can quote the screen's words. That is what they are if title and rollout agree.
    quoted = signals.title_spins and signals.turn is not None and not signals.turn.running
    return Clue("screen", "working", True) if screen.working and not quoted else None


def _waiting(signals: Signals, screen: Screen) -> Reading:
    turn, flagged = signals.turn or Turn(), bool(signals.title and signals.title.action_required)
    reason = screen.dialog_reason or (Reason.PERMISSION if flagged else Reason.DIALOG)
    pending = [call for each in (turn, *signals.subagents) for call in each.pending.values()]
    announced = signals.announced
    if screen.dialog:
        pending, announced = (
            [request for request in group if request.reason is reason]
            for group in (pending, announced)
        )
    need = requests.on_screen(pending, announced, screen.dialog)
    if turn.plan and screen.dialog.startswith("Implement this"):
        need = requests.plan(turn.plan)
    source = "screen" if need is None else "hook" if need in announced else "rollout"
    need = need or requests.from_dialog(reason, screen.dialog)
    decider = (
        Clue("title", "Action Required", True) if flagged else Clue("screen", "a dialog", True)
    )
    clues = (decider, Clue(source, need.title))
    # As a request comes or goes, title, rollout and screen each have their own pace.
    unmatched = source == "screen" and signals.turn is not None and reason is not Reason.DIALOG
    doubtful = unmatched or not screen.dialog
    return Reading(status=Status.WAITING, need=need, clues=clues, doubtful=doubtful)


def _after_turn(signals: Signals, ending: Need | None, said: Clue) -> Reading:
    turn = signals.turn or Turn()
    at = max(each.at for each in (turn, *signals.subagents))
    if ending and ending.reason not in (Reason.STOPPED, Reason.QUESTION):
        return Reading(status=Status.FAILED, need=ending, at=turn.at, clues=(said,))
    if question := turn.question or (ending and ending.reason is Reason.QUESTION and ending):
        clues = (said, Clue(said.signal, "a question is unanswered", True))
        return Reading(status=Status.WAITING, need=question, at=turn.at, clues=clues)
    if any(subagent.running for subagent in signals.subagents):
        clues = (said, Clue("rollout", "a subagent is running", True))
        return Reading(status=Status.BUSY, at=at, clues=clues, blind=signals.title is None)
    if signals.screen and signals.screen.background:
        clues = (said, Clue("screen", "a background terminal is running", True))
        return Reading(status=Status.SHELL, need=ending, at=at, clues=clues)
    return Reading(status=Status.IDLE, need=ending, at=at, clues=(said,))


def _from_pane(signals: Signals, works: Clue | None) -> Reading:
    screen = signals.screen
    if works and not (screen and screen.fresh):  # The title also spins while MCP servers start.
        return Reading(status=Status.BUSY, clues=(works,))
    if screen is None or not screen.ready:
        clues = (Clue("screen", "no input box" if screen else "not available"),)
        return Reading(status=Status.UNKNOWN, clues=clues, blind=screen is None, doubtful=True)
    key, ending = screen.last_turn()
    said = Clue("screen", "the turn is over" if ending else "no turn to report", True)
    alone = signals._replace(turn=None, subagents=())
    # Title and screen are read a moment apart, and the rollout may be about to be found.
    return replace(_after_turn(alone, ending, said), turn=key, doubtful=ending is not None)
