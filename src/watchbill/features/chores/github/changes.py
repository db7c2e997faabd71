"""What watchbill can do to a PR of the user's, once they have approved it."""

import html
import re
from typing import ClassVar, Self

from msgspec.structs import replace

from watchbill.core.context import Context
from watchbill.core.errors import Held, Misuse, Refused
from watchbill.core.text import digest, one_line, without_controls
from watchbill.features.chores.github import cases
from watchbill.features.chores.github.standing import UNDECIDED
from watchbill.features.chores.github.writes import OnGitHub
from watchbill.features.proposals.model import Editable, Grant, Proposal, Stale, Trip, Undone

MERGE_SECONDS = 900
SENT, QUEUED = "sent", "enqueued"
# A mention would reach someone, and a closing keyword close something.
_REACHES_OUT = re.compile(r"@\w|\b(clos|fix|resolv)\w*\W*\S*(#|gh-|/issues/|/pull/)\d", re.I)


class Merge(OnGitHub, frozen=True, kw_only=True):
    action: ClassVar[str] = "merge"
    verb: ClassVar[str] = "merge"
    can_lapse: ClassVar[bool] = True  # A queue can drop it.
    head: str
    base: str
    method: str
    queue: bool = False

    def title(self) -> str:
        return f"Merge {self.place} into {self.base}"

    def shown(self) -> str:
        how = "through its merge queue" if self.queue else f"by {self.method}"
        return f"Merge {self.place} into {self.base}, {how}.\nOnly at the commit {self.head}."

    def check(self, trip: Trip) -> None:
        pull = self.still_open(trip, self.head)
        if (bar := cases.standing_of(trip.ctx, pull).bar_to_merging()) == UNDECIDED:
            raise Held("GitHub is still working out whether it can be merged")
        if bar:
            raise Stale(bar)
        if pull.merge_state == "behind" and not pull.has_queue:
            raise Stale("It is behind its base.")
        if (pull.base, pull.has_queue) != (
            self.base,
            self.queue,
        ) or self.method not in pull.methods:
            raise Stale("Its base, or the way in which that is merged into, has changed.")

    def send(self, trip: Trip) -> None:
        client = self.client(trip)
        reply = client.merge(self.repo, self.number, self.head, self.method, queue=self.queue)
        if reply.state == "failed":
            raise Refused(f"GitHub did not merge it: {reply.why}.", remedy="Look at the PR.")
        trip.keep(reply.ticket if reply.state == "pending" else reply.state)

    def find(self, trip: Trip) -> str:
        """The PR first: GitHub forgets a request to merge after a day."""
        pull = self.live(trip)
        queued = f"{pull.url} is in the merge queue"
        if pull.head == self.head and pull.state == "merged":
            return f"{pull.url} as {pull.merge_commit[:12]}"
        if (pull.head == self.head and pull.queued) or trip.note == QUEUED:
            return queued
        if trip.note in ("", "merged"):
            return ""
        reply = self.client(trip).merging(self.repo, self.number, trip.note)
        if reply.state == QUEUED:
            return queued
        if reply.state == "failed":
            raise Undone(f"GitHub did not merge it: {reply.why}.", remedy="Look at the PR.")
        if trip.ctx.clock() - trip.proposal.moved_at < MERGE_SECONDS:
            raise Held("GitHub is merging it")
        return ""


class Update(OnGitHub, frozen=True, kw_only=True):
    action: ClassVar[str] = "update"
    verb: ClassVar[str] = "update"
    node: str
    head: str
    base: str

    def title(self) -> str:
        return f"Bring {self.place} up to date with {self.base}"

    def shown(self) -> str:
        return (
            f"Merge {self.base} into the branch of {self.place}.\nOnly at the commit {self.head}."
        )

    def check(self, trip: Trip) -> None:
        if self.still_open(trip, self.head).base != self.base:
            raise Stale("Its base has changed.")

    def send(self, trip: Trip) -> None:
        trip.keep(SENT)
        self.client(trip).update_branch(self.node, self.head)

    def find(self, trip: Trip) -> str:
        pull = self.live(trip)
        is_updated = trip.note and pull.head != self.head and pull.merge_state != "behind"
        return f"{pull.url} at {pull.head[:12]}" if is_updated else ""


class Ready(OnGitHub, frozen=True, kw_only=True):
    action: ClassVar[str] = "ready"
    verb: ClassVar[str] = "mark ready"
    node: str
    head: str

    def title(self) -> str:
        return f"Mark {self.place} ready for review"

    def shown(self) -> str:
        return f"Mark {self.place} ready for review, at {self.head[:8]}. Its code owners are told."

    def check(self, trip: Trip) -> None:
        self.still_open(trip, self.head)

    def send(self, trip: Trip) -> None:
        self.client(trip).mark_ready(self.node)

    def find(self, trip: Trip) -> str:
        pull = self.live(trip)
        return "" if pull.draft else pull.url

    def is_covered(self, ctx: Context, proposal: Proposal, grant: Grant) -> bool:
        return self.is_housekeeping(ctx, proposal, grant)


class Ask(OnGitHub, Editable, frozen=True, kw_only=True):
    action: ClassVar[str] = "request"
    verb: ClassVar[str] = "ask"
    node: str
    reviewers: tuple[str, ...]
    again: bool = False
    reviews: int = 0  # How many others had given, and how many requests there had been.
    requests: int = 0

    def title(self) -> str:
        return f"Ask {', '.join(self.reviewers)} to review {self.place}{' again' * self.again}"

    def shown(self) -> str:
        return f"A review request in your name on {self.place}, to: {', '.join(self.reviewers)}"

    def text(self) -> str:
        return "\n".join(self.reviewers)

    def with_text(self, text: str) -> Self:
        return replace(self, reviewers=reviewers_in(text))

    def check(self, trip: Trip) -> None:
        it = cases.standing_of(trip.ctx, self.still_open(trip))
        again = self.again or any(each.author.login in self.reviewers for each in it.reviews)
        if again and len(it.reviews) > self.reviews:
            raise Stale("A newer review has come.")
        if again and any(map(it.awaits_author, it.pull.threads)):
            raise Stale("A thread awaits your answer.")

    def send(self, trip: Trip) -> None:
        self.client(trip).request_reviews(self.node, self.repo, self.reviewers)

    def find(self, trip: Trip) -> str:
        """A request vanishes once it is answered, but its event stays."""
        pull = self.live(trip)
        asked = {*pull.requested, *(each.reviewer for each in pull.requests[self.requests :])}
        return pull.url if asked.issuperset(self.reviewers) else ""

    def is_covered(self, ctx: Context, proposal: Proposal, grant: Grant) -> bool:
        is_listed = set(self.reviewers) <= set(grant.people)
        return is_listed and self.is_housekeeping(ctx, proposal, grant)


class Edit(OnGitHub, Editable, frozen=True, kw_only=True):
    action: ClassVar[str] = "edit"
    verb: ClassVar[str] = "change"
    node: str
    heading: str
    body: str
    replaces: str  # A digest of the words that it was drafted against.

    def title(self) -> str:
        return f"Reword {self.place}: {one_line(self.heading, 80)}"

    def shown(self) -> str:
        return f"The new title and description of {self.place}:\n\n{self.text()}"

    def text(self) -> str:
        return f"{self.heading}\n\n{self.body}"

    def with_text(self, text: str) -> Self:
        heading, _, body = text.strip().partition("\n")
        if not heading.strip():
            raise Misuse("The title is empty.", remedy="Give it on the first line.")
        return replace(self, heading=heading, body=body)

    def check(self, trip: Trip) -> None:
        pull = self.still_open(trip)
        if digest(pull.title, pull.body) != self.replaces:
            raise Stale("Its title or description has been changed since.")

    def send(self, trip: Trip) -> None:
        self.client(trip).edit(self.node, self.heading, self.body)

    def find(self, trip: Trip) -> str:
        pull = self.live(trip)
        has_title = pull.title.split() == self.heading.split()
        return pull.url if has_title and without_controls(pull.body).strip() == self.body else ""

    def is_covered(self, ctx: Context, proposal: Proposal, grant: Grant) -> bool:
        reaches_out = _REACHES_OUT.search(html.unescape(self.text()))
        return not reaches_out and self.is_housekeeping(ctx, proposal, grant)


def reviewers_in(text: str) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(re.findall(r"[^\s,;@]+", text.lower())))
    if not 0 < len(found) <= 15 or not all(re.fullmatch(r"[\w-]+(/[\w.-]+)?", n) for n in found):
        raise Misuse(
            f"{one_line(text, 60)!r} is no list of reviewers.",
            remedy="Give up to 15 logins, or teams as org/team.",
        )
    return found
