"""One followed PR, with all that the ledger, the workers and the proposals hold of it."""

import os
from functools import cached_property

from watchbill.adapters.services.github.model import Pull
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.text import digest
from watchbill.features.chores.github import clones, connection, table
from watchbill.features.chores.github.rules import Hands
from watchbill.features.chores.github.standing import Standing, Trouble
from watchbill.features.ledger import items, names
from watchbill.features.ledger.kinds import MY_PR, REVIEW, TASK
from watchbill.features.ledger.model import Item
from watchbill.features.proposals import table as proposal_table
from watchbill.features.proposals.model import OPEN, Proposal
from watchbill.features.workers import table as worker_table
from watchbill.features.workers.model import WANTED, Assignment, Phase
from watchbill.features.workers.running import stopping

PUSH_SECONDS = 60  # GitHub may take a moment to show what a worker has just pushed.


def standing_of(ctx: Context, pull: Pull) -> Standing:
    chosen = ctx.settings.github
    bots = {name.lower().removesuffix("[bot]") for name in chosen.bots}
    return Standing(pull, bots, not names.fits(pull.repo, chosen.no_checks))


def address(item_id: str) -> tuple[str, int]:
    repo, _, number = item_id.partition(":")[2].partition("#")
    return repo, int(number)


def is_followed(ctx: Context, item: Item) -> bool:
    """A PR on another forge may have the very same name."""
    is_here = not item.url or connection.is_here(ctx, item.url)
    return item.kind in (MY_PR.name, REVIEW.name) and is_here and connection.in_mask(ctx, item.repo)


def named(ctx: Context, name: str) -> Item:
    """By its id, its address or `owner/repo#n`, or by the task that produced it."""
    connection.link(ctx)  # Without one, that is the cause to name.
    item = names.work(ctx, name)
    if item.kind == TASK.name:
        made = sorted(items.targets(ctx.db, item.id, "produces"), key=lambda each: each.is_open)
        item = next((each for each in reversed(made) if each.kind == MY_PR.name), item)
    if not is_followed(ctx, item):
        raise Refused(
            f"{item.short} is no PR on the connected GitHub, and has produced none.",
            remedy="`watchbill item list --kind my-pr` lists yours.",
        )
    return item


class Holding:
    """Who works on a PR. Make a new one after each change."""

    def __init__(self, ctx: Context, item: Item) -> None:
        self.ctx, self.item = ctx, item

    @cached_property
    def made_by(self) -> list[Assignment]:
        tasks = items.sources(self.ctx.db, self.item.id, "produces")
        return list(filter(None, (worker_table.assignment(self.ctx.db, t.id) for t in tasks)))

    @cached_property
    def own(self) -> Assignment | None:
        return worker_table.assignment(self.ctx.db, self.item.id)

    @cached_property
    def holder(self) -> Assignment | None:
        """Its own worker, or else the one that made it."""
        return next((a for a in (self.own, *self.made_by) if a and a.phase in WANTED), None)

    @cached_property
    def is_taken_over(self) -> bool:
        return bool(self.holder and worker_table.known_worker(self.ctx.db, self.holder.worker).own)

    @cached_property
    def proposals(self) -> list[Proposal]:
        found = proposal_table.of_item(self.ctx.db, self.item.id)
        return [each for each in found if each.service == connection.SERVICE]

    @property
    def has_open_proposal(self) -> bool:
        return any(each.state in OPEN for each in self.proposals)

    @cached_property
    def left_open(self) -> list[str]:
        held = items.get(self.ctx.db, self.holder.item) if self.holder else None
        if not (self.holder and held and held.report):
            return []
        return [*self.holder.gaps, *held.report.open_points]

    @property
    def is_working(self) -> bool:
        """A report counts once it has been held against the facts."""
        if self.holder is None:
            return False
        is_checked = self.holder.closed_out or self.is_taken_over
        return not (self.holder.phase is Phase.REPORTED and is_checked)

    @property
    def is_worked_on_elsewhere(self) -> bool:
        """On another machine, whose worker has yet to report."""
        item, is_held = self.item, stopping.is_held_elsewhere(self.ctx.db, self.item)
        return is_held and not (item.report and item.report.at >= item.moved_at)

    @property
    def stamp(self) -> str:
        """When it changes, GitHub probably has too."""
        reported_at = self.holder.reported_at if self.holder else None
        settled = [each.id for each in self.proposals if each.state not in OPEN]
        return digest(self.item.state, self.is_working, reported_at, settled)


class Case(Holding):
    def __init__(self, ctx: Context, item: Item, pull: Pull, seen_at: float) -> None:
        super().__init__(ctx, item)
        self.pull, self.seen_at, self.standing = pull, seen_at, standing_of(ctx, pull)
        self.followed = table.followed(ctx.db, item.id)

    @cached_property
    def hands(self) -> Hands:
        holder, is_busy = self.holder, self.is_working or self.is_worked_on_elsewhere
        if holder and not is_busy:
            since = self.seen_at - holder.reported_at
            is_behind = self.item.kind == MY_PR.name and holder.head != self.pull.head
            is_busy = since < 0 or (is_behind and since < PUSH_SECONDS and not holder.gaps)
        return Hands(is_busy, holder is not None and not is_busy, bool(self.left_open))

    @cached_property
    def repos(self) -> tuple[str, ...]:
        """What a clone may call the repo that a worker needs. Its item keeps a former name."""
        pull = self.pull
        if self.item.kind == MY_PR.name and pull.head_repo not in ("", pull.repo):
            return (pull.head_repo,)
        return tuple(dict.fromkeys((pull.repo, self.item.repo)))

    @cached_property
    def folder(self) -> str:
        """Of such a clone. Empty if none is known."""
        if os.path.isdir(self.item.folder):
            return self.item.folder
        return next(filter(None, (clones.folder_of(self.ctx, name) for name in self.repos)), "")

    @property
    def is_users_own(self) -> bool:
        """Any PR can be added to the ledger as the user's, also by a worker's report."""
        return self.pull.author.login == connection.link(self.ctx).login

    @property
    def arrived(self) -> tuple[str, ...]:
        return self.followed.arrived if self.followed.arrived_on == self.pull.head else ()

    @cached_property
    def troubles(self) -> list[Trouble]:
        found = self.standing.troubles(self.arrived)
        return [each for each in found if each.key not in self.followed.declined]

    @cached_property
    def unanswered(self) -> list[Trouble]:
        """Those with no reply on its way."""
        replies = {each.payload.get("after") for each in self.proposals if each.state in OPEN}
        return [each for each in self.troubles if each.key not in replies]

    @property
    def unhanded(self) -> list[Trouble]:
        return [each for each in self.unanswered if each.key not in self.followed.handed]

    @property
    def is_owed(self) -> bool:
        return any(each.kind == "review" for each in self.troubles)

    @property
    def is_ready(self) -> bool:
        """It is open and green, and the report on its last hand-over leaves nothing open."""
        was_dropped = self.holder is None and self.pull.draft
        is_unfinished = self.hands.are_busy or self.hands.left_something or was_dropped
        return self.pull.state == "open" and self.standing.is_green and not is_unfinished
