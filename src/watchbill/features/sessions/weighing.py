"""Weighing hooks against the signals that need none. No I/O, no clock.

Hooks are fast but have gaps: none fires when a prompt is answered by key. The other signals are
complete but are polled. So a hook leads, and holds only until the others catch up or overrule it.
"""

from msgspec.structs import replace

from watchbill.adapters.agents.reading import Clue, Reading, Status
from watchbill.core.text import digest
from watchbill.features.sessions.model import Heard, Memory

LEAD_SECONDS = 1.5
DOUBT_SECONDS = 0.5
ANNOUNCED_SECONDS = 5  # How long after its hook a dialog may still open.
MARKS_KEPT, REQUESTS_KEPT, SIGNALS_KEPT = 32, 8, 8


def hear(memory: Memory, event: str, at: float, foreseen: Reading | None, blind: bool) -> Memory:
    lead, announced, effect = memory.lead, memory.announced, "prompted a look"
    if foreseen:
        foreseen = replace(foreseen, at=at, clues=(Clue("hook", event, True),))
        if foreseen.status is Status.WAITING:
            announced = (*announced, foreseen)[-REQUESTS_KEPT:]
        # The agent may really ask the same again. Then the other signals will show it, if they can.
        repeated = _mark(foreseen) in memory.spent and not blind
        if repeated or _end_mark(foreseen) in memory.spent or (lead and lead.at > at):
            effect = "late or repeated"
        else:
            lead, effect = foreseen, f"said {foreseen.status}"
    heard = (*memory.heard, Heard(at, event, effect))[-SIGNALS_KEPT:]
    return replace(memory, lead=lead, announced=announced, signals=memory.signals + 1, heard=heard)


def weigh(memory: Memory, observed: Reading, now: float) -> tuple[Memory, Reading | None]:
    """The reading to show, or None to keep the last one while the signals disagree."""
    lead = memory.lead if memory.lead and _holds(memory.lead, observed, now) else None
    doubted = digest(observed.status, _mark(observed)) if observed.doubtful else ""
    lasting = memory.doubted_since if doubted == memory.doubted else None
    doubted_since = min(lasting or now, now) if doubted else None
    memory = replace(memory, doubted=doubted, doubted_since=doubted_since)
    shown = lead or observed
    if not lead and doubted_since and now - doubted_since < DOUBT_SECONDS:
        return replace(memory, lead=None), None

    spent, announced = memory.spent, memory.announced
    if shown.need and _mark(shown) not in spent:
        spent = (*spent, _mark(shown))[-MARKS_KEPT:]
    elif shown.status is Status.BUSY:  # Another hook can make a turn go on after its end.
        spent = tuple(mark for mark in spent if mark != _end_mark(shown))
    if shown.status is not Status.WAITING:
        # Work that is recorded right after a hook may still be what led up to it.
        past = max(observed.at - DOUBT_SECONDS, now - ANNOUNCED_SECONDS)
        announced = tuple(request for request in announced if request.at > past)
    return replace(memory, lead=lead, announced=announced, spent=spent), shown


def is_unsettled(memory: Memory, now: float) -> bool:
    """Whether time alone may soon change what is shown."""
    leading = memory.lead is not None and abs(now - memory.lead.at) < LEAD_SECONDS + DOUBT_SECONDS
    doubting = memory.doubted_since is not None and now - memory.doubted_since < 2 * DOUBT_SECONDS
    return leading or doubting


def _holds(lead: Reading, observed: Reading, now: float) -> bool:
    if observed.conversation not in ("", lead.conversation):
        return False
    if observed.status is Status.WAITING and not (observed.doubtful and lead.ends_turn):
        return False
    if observed.doubtful and not observed.blind:
        return abs(now - lead.at) < LEAD_SECONDS or (lead.ends_turn and observed.ends_turn)
    overruled = observed.at > lead.at
    caught_up = observed.turn == lead.turn and (
        observed.ends_turn or observed.status is lead.status
    )
    return not (overruled or caught_up) and (observed.blind or abs(now - lead.at) < LEAD_SECONDS)


def _mark(reading: Reading) -> str:
    if reading.ends_turn:
        return _end_mark(reading)
    return digest(reading.turn, reading.need and reading.need.key)


def _end_mark(reading: Reading) -> str:
    return digest(reading.turn, "ended")
