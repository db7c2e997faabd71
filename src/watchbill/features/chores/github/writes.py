"""What watchbill can say on GitHub, once the user has approved it."""

import re
from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal, Self

from msgspec.structs import replace

from watchbill.adapters.services.github.client import GitHub
from watchbill.adapters.services.github.model import Comment, Pull, Remark
from watchbill.core.context import Context
from watchbill.core.errors import Misuse
from watchbill.core.text import digest, one_line, plural, without_controls
from watchbill.features.chores.github import cases, connection, table
from watchbill.features.chores.github.cases import Case, Holding
from watchbill.features.ledger import items
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.kinds import MY_PR
from watchbill.features.proposals import table as proposal_table
from watchbill.features.proposals.model import Editable, Grant, Proposal, Stale, Trip, Write
from watchbill.features.workers import telling

HOUSEKEEPING = "pr-housekeeping"
SAME_COMMENTS = 3
_REMARK = re.compile(r"^=== (.+):(\d{1,9})[ \t]*$", re.MULTILINE)
# A line of a review's own words that looks like the heading of a remark gets a backslash.
_TO_ESCAPE = re.compile(r"^([^\S\n]*)(?=\\*===[^\S\n])", re.MULTILINE)
_ESCAPED = re.compile(r"^([^\S\n]*)\\(?=\\*===[^\S\n])", re.MULTILINE)


class OnGitHub(Write, frozen=True, kw_only=True):
    service: ClassVar[str] = connection.SERVICE
    names: ClassVar[tuple[str, ...]] = ("repo", "base", "reviewers")
    repo: str
    number: int

    @property
    def place(self) -> str:
        return f"{self.repo}#{self.number}"

    def client(self, trip: Trip) -> GitHub:
        return connection.link(trip.ctx).client

    def live(self, trip: Trip) -> Pull:
        return self.client(trip).pull(self.repo, self.number)

    def still_open(self, trip: Trip, head: str = "") -> Pull:
        pull = self.live(trip)
        if pull.state != "open":
            raise Stale(f"The PR is {pull.state}.")
        if head not in ("", pull.head):
            raise Stale(f"Its head has moved from {head[:8]} to {pull.head[:8]}.")
        if trip.proposal.grant and not cases.standing_of(trip.ctx, pull).is_green:
            raise Stale(f"Its checks are {pull.ci}, so the standing approval does not cover it.")
        return pull

    def is_housekeeping(self, ctx: Context, proposal: Proposal, grant: Grant) -> bool:
        item, pull = items.get(ctx.db, proposal.item), table.pull(ctx.db, proposal.item)
        if grant.name != HOUSEKEEPING or not (item and pull) or item.kind != MY_PR.name:
            return False
        is_mine = pull.author.login == connection.stored(ctx).get("login")
        read_at = table.followed(ctx.db, item.id).read_at
        return is_mine and Case(ctx, item, pull, read_at).is_ready


class Words(OnGitHub, Editable, frozen=True, kw_only=True):
    body: str

    def __post_init__(self) -> None:
        if self.is_empty():
            raise Misuse("The text is empty.", remedy="Give some, or reject the proposal.")

    def is_empty(self) -> bool:
        return not self.body.strip()

    def text(self) -> str:
        return self.body

    def with_text(self, text: str) -> Self:
        return replace(self, body=text)

    @abstractmethod
    def posted(self, trip: Trip) -> Iterable[Comment]:
        """Those among which it would be."""

    def marked(self, trip: Trip) -> str:
        return f"{self.body}\n\n<!-- {self._mark(trip)} -->".strip()

    def check(self, trip: Trip) -> None:
        if ref := self._bearing(trip, f"watchbill:{trip.proposal.mark}"):
            raise Stale(f"It has gone out already, in other words: {ref}")

    def find(self, trip: Trip) -> str:
        return self._bearing(trip, self._mark(trip))

    def _mark(self, trip: Trip) -> str:
        return f"watchbill:{trip.proposal.mark}{digest(self.text())}"

    def _bearing(self, trip: Trip, mark: str) -> str:
        """Anyone can copy the mark, so the author must fit too."""
        login = connection.link(trip.ctx).login
        ours = (each for each in self.posted(trip) if each.author.login == login)
        return next((each.url or each.id for each in ours if mark in each.body), "")

    def rejected(self, ledger: Book, proposal: Proposal, why: str) -> None:
        holder = Holding(ledger.ctx, ledger.get(proposal.item)).holder
        if why and holder:
            said = f"The user rejected your draft ({proposal.title}). Draft it again:\n{why}"
            ledger.note(ledger.get(holder.item), "update", words=said)
            telling.tell(ledger, holder, said)


class Say(Words, frozen=True, kw_only=True):
    action: ClassVar[str] = "comment"
    verb: ClassVar[str] = "post"
    subject: str

    @property
    def slot(self) -> object:
        return self.body

    def title(self) -> str:
        return f"Comment on {self.place}: {one_line(self.body, 80)}"

    def shown(self) -> str:
        return f"A comment in your name on {self.place}:\n\n{self.body}"

    def check(self, trip: Trip) -> None:
        super().check(trip)
        if trip.proposal.grant:
            self.still_open(trip)

    def send(self, trip: Trip) -> None:
        self.client(trip).comment(self.subject, self.marked(trip))

    def posted(self, trip: Trip) -> Iterable[Comment]:
        return self.client(trip).comments(self.subject)

    def is_covered(self, ctx: Context, proposal: Proposal, grant: Grant) -> bool:
        same = proposal_table.in_slot(ctx.db, proposal.slot)
        earlier = sum(bool(each.grant) for each in same if each.id != proposal.id)
        is_listed = self.body in grant.comments and earlier < SAME_COMMENTS
        return is_listed and self.is_housekeeping(ctx, proposal, grant)


class Reply(Words, frozen=True, kw_only=True):
    action: ClassVar[str] = "reply"
    verb: ClassVar[str] = "post"
    thread: str
    where: str
    to: str
    after: str  # The comment that it answers.

    @property
    def slot(self) -> object:
        return self.thread

    def title(self) -> str:
        return f"Reply to {self.to} on {self.place}: {one_line(self.body, 80)}"

    def shown(self) -> str:
        return f"A reply in your name to {self.to}, on {self.place} at {self.where}:\n\n{self.body}"

    def check(self, trip: Trip) -> None:
        super().check(trip)
        pull = self.still_open(trip)
        thread = next((each for each in pull.threads if each.id == self.thread), None)
        if thread is None or thread.resolved:
            raise Stale("Its thread has been resolved or deleted.")
        said = cases.standing_of(trip.ctx, pull).said_in(thread) or thread.comments
        if said[-1].id != self.after:
            raise Stale("Its thread has gone on since it was drafted.")

    def send(self, trip: Trip) -> None:
        self.client(trip).reply(self.thread, self.marked(trip))

    def posted(self, trip: Trip) -> Iterable[Comment]:
        threads = (each for each in self.live(trip).threads if each.id == self.thread)
        return (comment for each in threads for comment in each.comments)


class Verdict(Words, frozen=True, kw_only=True):
    action: ClassVar[str] = "review"
    verb: ClassVar[str] = "post review"
    node: str
    head: str
    event: Literal["APPROVE", "COMMENT"]
    remarks: tuple[Remark, ...] = ()

    def is_empty(self) -> bool:
        if self.remarks:
            return not all(each.body.strip() for each in self.remarks)
        return self.event == "COMMENT" and super().is_empty()

    def title(self) -> str:
        verdict = "Approve" if self.event == "APPROVE" else "Comment on"
        return f"{verdict} {self.place}, with {plural(len(self.remarks), 'inline comment')}"

    def shown(self) -> str:
        return f"A review in your name of {self.place} at {self.head[:8]}.\n{self.text()}"

    def text(self) -> str:
        remarks = (f"=== {each.path}:{each.line}\n{_escaped(each.body)}" for each in self.remarks)
        return "\n\n".join(filter(None, [f"Verdict: {self.event}", _escaped(self.body), *remarks]))

    def with_text(self, text: str) -> Self:
        first, _, rest = without_controls(text).strip().partition("\n")
        body, *parts = _REMARK.split(rest)
        found = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        remarks = tuple(
            Remark(path.strip(), int(n), _unescaped(said))
            for path, n, said in found
            if said.strip()
        )
        event = verdict(first.lower().removeprefix("verdict:"))
        return replace(self, event=event, body=_unescaped(body), remarks=remarks)

    def check(self, trip: Trip) -> None:
        super().check(trip)
        self.still_open(trip, self.head)

    def send(self, trip: Trip) -> None:
        self.client(trip).review(self.node, self.head, self.event, self.marked(trip), self.remarks)

    def posted(self, trip: Trip) -> Iterable[Comment]:
        return self.live(trip).reviews


def _escaped(words: str) -> str:
    return _TO_ESCAPE.sub(r"\1\\", words)


def _unescaped(words: str) -> str:
    if mistyped := re.search(r"^=== .*", words, re.MULTILINE):
        raise Misuse(
            f"{one_line(mistyped[0], 60)!r} names no place.",
            remedy="Write `=== path:line`, or begin the line with a backslash to keep it as text.",
        )
    return _ESCAPED.sub(r"\1", words)


def verdict(word: str) -> Literal["APPROVE", "COMMENT"]:
    if (word := word.strip().upper()) not in ("APPROVE", "COMMENT"):
        raise Misuse(
            f"{one_line(word, 40)!r} is no verdict.",
            remedy="Give APPROVE or COMMENT. An edited review begins `Verdict: COMMENT`.",
        )
    return "APPROVE" if word == "APPROVE" else "COMMENT"
