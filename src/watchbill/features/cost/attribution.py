"""Which item each response was for."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from watchbill.core.context import Context
from watchbill.features.cost import spend
from watchbill.features.cost.spend import Spend

UNATTRIBUTED = "unattributed"
REACH_SECONDS = 8 * 3600


class Stint(NamedTuple):
    conversation: str
    item: str
    since: float
    until: float | None
    own: bool  # It was launched for the item, so it has the whole conversation from `since`.

    @property
    def end(self) -> float:
        if self.own:
            return math.inf
        return min(self.since + REACH_SECONDS, math.inf if self.until is None else self.until)


class Holdings(ABC):
    """An extension point: which conversation held which item, and when."""

    @abstractmethod
    def stints(self, ctx: Context) -> Iterable[Stint]: ...


def spans(stints: Collection[Stint]) -> Iterator[tuple[str, float, float]]:
    """One conversation's time, cut up by item. An own stint wins, and otherwise the latest."""
    edges = {edge for each in stints for edge in (each.since, each.end)}
    for start, end in pairwise(sorted({0, math.inf, *edges})):
        covering = [each for each in stints if each.since <= start < each.end]
        winner = max(covering, key=lambda each: (each.own, each.since), default=None)
        yield winner.item if winner else UNATTRIBUTED, start, end


def all_stints(ctx: Context) -> dict[str, list[Stint]]:
    """By conversation."""
    held: dict[str, list[Stint]] = {}
    for holdings in ctx.extensions(Holdings):
        for stint in holdings.stints(ctx):
            held.setdefault(stint.conversation, []).append(stint)
    return held


def by_item(ctx: Context, by_conversation: dict[str, Spend], since: float) -> dict[str, Spend]:
    """Shares out what the conversations have spent since then."""
    held = all_stints(ctx)
    parts = defaultdict[str, list[Spend]](list)
    for conversation, whole in by_conversation.items():
        if conversation not in held:
            parts[UNATTRIBUTED].append(whole)
            continue
        for item, start, end in spans(held[conversation]):
            if (start, end) == (0, math.inf):
                parts[item].append(whole)
            else:
                parts[item].append(spend.of_span(ctx, conversation, start, end, since))
    return {item: spent for item, each in parts.items() if (spent := Spend.total(each)).tokens}
