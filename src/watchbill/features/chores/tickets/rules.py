"""Where a ticket and its work disagree, and what would mend that. No I/O, no clock."""

import fnmatch
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum

from watchbill.adapters.services.tracker import Transition
from watchbill.core.settings.services import Tracker
from watchbill.features.ledger import tickets
from watchbill.features.ledger.kinds import MY_PR, UNDER_WAY
from watchbill.features.ledger.model import Item

UNREAD_SECONDS = 86400


class Stage(StrEnum):
    """Of a task or a PR. A move within one stage is no news for its ticket."""

    PROPOSED = "proposed"
    UNDER_WAY = "under way"
    IN_REVIEW = "in review"
    LANDED = "landed"
    GIVEN_UP = "given up"


def stage(work: Item) -> Stage:
    if not work.is_open:
        return Stage.LANDED if work.state in ("done", "merged") else Stage.GIVEN_UP
    if work.kind == MY_PR.name:
        return Stage.UNDER_WAY if work.draft else Stage.IN_REVIEW
    return Stage.UNDER_WAY if work.state in UNDER_WAY else Stage.PROPOSED


def wanted(state: str, stages: Collection[Stage], possible: Collection[str]) -> list[str]:
    """The states that a ticket should be in instead, the best first. Empty if it is right."""
    found = []
    is_over = set(stages) <= {Stage.LANDED, Stage.GIVEN_UP}
    if state in ("todo", "in-progress", "in-review") and Stage.LANDED in stages and is_over:
        found.append("done")
    if state == "todo" and Stage.IN_REVIEW in stages:
        found.append("in-review")
    if state == "todo" and Stage.UNDER_WAY in stages:
        found.append("in-progress")
    return [each for each in found if each in possible]


def ending(ticket: Item, work: Item) -> str:
    """The state in which open work ends along with its closed ticket."""
    if work.kind == MY_PR.name:
        return "dismissed"
    if work.state not in UNDER_WAY:
        return "declined"
    return "done" if ticket.state == "done" else "dropped"


def choose(
    ticket: str,
    goals: Sequence[str],
    offers: Sequence[Transition],
    overrides: Mapping[str, Tracker],
) -> Transition | str:
    """The transition to the first goal that has one, or else why there is none to propose."""
    meanings = {it: tickets.meaning(ticket, it.status, it.category, overrides) for it in offers}
    for goal in goals:
        ranks = {it: m.rank for it, m in meanings.items() if m and m.category == goal}
        if not ranks:
            continue
        best = [it for it, rank in ranks.items() if rank == min(ranks.values())]
        if len(statuses := sorted({it.status for it in best})) > 1:
            return (
                f"Any of {', '.join(statuses)} could mean {goal}. List the right one under"
                f" [trackers.{ticket.partition(':')[0]}] in the settings."
            )
        plain = (it for it in best if not it.needs_fields)
        return next(plain, f"The move to {best[0].status} needs a form to be filled in.")
    return f"No transition on offer to you leads to {goals[0]}."


def is_owned(tracker: str, project: str, owned: Sequence[str]) -> bool:
    """A bare owner stands for all its repos."""
    known_as = [name.lower() for name in (project, project.partition("/")[0])]
    known_as += [f"{tracker}:{name}" for name in known_as]
    globs = [each.strip().lower() for each in owned]
    return not globs or any(fnmatch.fnmatchcase(name, it) for name in known_as for it in globs)


def is_overdue(read_at: float, now: float) -> bool:
    return not read_at or now - read_at > UNREAD_SECONDS
