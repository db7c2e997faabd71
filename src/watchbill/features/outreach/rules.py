"""When a nudge is due, and which questions a message may answer. No I/O, no clock."""

from collections.abc import Iterable
from datetime import date
from enum import Enum, auto

from watchbill.adapters.services.model import Heard
from watchbill.core.settings.services import Outreach
from watchbill.core.working_days import Calendar, date_of
from watchbill.features.ledger.model import Item

GROUP = "People"
FIRST, ADDITION, NUDGE = TYPES = "first", "addition", "nudge"
BY_HAND = "the user"  # The ref of what was recorded from the inbox.


class Due(Enum):
    NUDGE = auto()
    GIVING_UP = auto()


def waits_since(item: Item) -> float:
    """Its latest message, or a later reply that answered nothing or not all."""
    times = [each.at for each in item.messages] or [item.moved_at]
    return max([*times, *filter(None, [item.heard_at])]).timestamp()


def nudges(item: Item) -> int:
    return sum(each.type == NUDGE for each in item.messages)


def due(
    item: Item, now: float, calendar: Calendar, limits: Outreach, *, has_moved_on: bool = False
) -> Due | None:
    """`has_moved_on`: what waited for it has ended."""
    if item.state != "sent":
        return None
    since, today = waits_since(item), date_of(now)
    is_late = calendar.count(since, now) >= limits.nudge_days
    if item.expect_by and not is_late:
        is_past = date_of(since) <= date.fromisoformat(item.expect_by) < today
        is_late = is_past and calendar.count(since, now) > 0
    if not is_late:
        return None
    return Due.GIVING_UP if has_moved_on or nudges(item) >= limits.nudges else Due.NUDGE


def candidates(heard: Heard, waiting: Iterable[Item]) -> list[Item]:
    """Those asked in its conversation before it was written, the latest message first."""
    asked = {}
    for item in waiting:
        times = [m.at.timestamp() for m in item.messages if heard.conversation in m.conversations]
        if earlier := [each for each in times if each <= heard.at]:
            asked[item.id] = max(earlier), item
    return [item for _, item in sorted(asked.values(), key=lambda pair: -pair[0])]


def text_of(item: Item) -> str:
    words = (
        item.ask if item.ask.startswith(item.title.rstrip("…")) else f"{item.title}\n\n{item.ask}"
    )
    options = "\n".join(f"{n}. {each}" for n, each in enumerate(item.options, 1))
    by = date.fromisoformat(item.expect_by) if item.expect_by else None
    wish = f"An answer by {by:%A} {by.day} {by:%B} would help." if by else ""
    return "\n\n".join(filter(None, [words.strip(), options, wish]))


def nudge_text(item: Item) -> str:
    return f"Following up, as I am still waiting on this: {item.title}"
