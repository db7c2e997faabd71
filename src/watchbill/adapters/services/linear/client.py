"""Linear as a tracker."""

import contextlib
import hashlib
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from watchbill.adapters.services.http import LATER
from watchbill.adapters.services.linear import queries, shapes
from watchbill.adapters.services.linear.transport import (
    MORE_ACCESS,
    Absent,
    OutOfScope,
    Repeated,
    Transport,
)
from watchbill.adapters.services.model import BadLogin, Heard, Identity, Read
from watchbill.adapters.services.tracker import Ticket, Tracker, Transition
from watchbill.core.errors import Held, Refused

T = TypeVar("T")
PREFIX = "linear:"
MOST_PAGES, BATCH = 100, 50
NO_ISSUE = "00000000-0000-4000-8000-000000000000"
MENTIONS = ("issueMention", "issueCommentMention")
ENDED = {"completed": "done", "canceled": "cancelled", "duplicate": "cancelled"}
CATEGORIES = dict.fromkeys(("triage", "backlog", "unstarted"), "todo") | {
    "started": "in-progress",
    **ENDED,
}
# Linear makes a mention of a link to a profile, too.
_MARKUP = re.compile(
    r"(?P<mention>(?<!\w)@[\w.-]*\w|(?:https?://)?linear\.app/[\w-]+/profiles/[\w.%-]*\w)"
    r"|(?P<link>https?://(?!\S*/profiles/)[^\s<>\[\]`]+)|[\\`*_\[\]<>~|#]|\+(?=\+\+)",
    re.IGNORECASE,
)


class Linear(Tracker):
    def __init__(self, url: str, token: str, user: str = "") -> None:
        """`user` is the id that the key must belong to. Without it, the first answer's."""
        self._transport = Transport(url, token, user)

    def close(self) -> None:
        self._transport.close()

    def viewer(self) -> shapes.Viewer:
        return _fit(self._transport.ask(queries.IDENTITY).get("it"), shapes.Viewer)

    def identity(self) -> Identity:
        return Identity(self.viewer().name)

    def lacks(self) -> tuple[str, ...]:
        """Linear lists no key's scopes, so this asks to change nothing of no issue."""
        try:
            self._transport.write(queries.MOVE, id=NO_ISSUE, input={})
        except OutOfScope:
            return (f"The key cannot move tickets. {MORE_ACCESS}",)
        except Absent:
            return ()
        except Refused:
            pass
        return ("Whether the key can write is unknown until the first write.",)

    def read(self, ids: Sequence[str]) -> Read[Ticket]:
        read: Read[Ticket] = Read()
        by_team = defaultdict[str, list[int]](list)
        for each in dict.fromkeys(ids):
            team, _, number = _key(each).rpartition("-")
            by_team[team].append(int(number))
        for team, numbers in by_team.items():
            for start in range(0, len(numbers), BATCH):
                with _noting(read):
                    self._read_of_team(read, team, numbers[start : start + BATCH])
        return read

    def assigned(self) -> Read[Ticket]:
        read: Read[Ticket] = Read()
        only = {"state": {"type": {"nin": list(ENDED)}}}
        with _noting(read):
            for _, node in self._nodes(queries.ASSIGNED, "it", filter=only):
                read.found.append(_ticket(_fit(node, shapes.Issue)))
        return read

    def mentions(self, since: float) -> Read[Heard]:
        read: Read[Heard] = Read()
        only = _since(since) | {"type": {"in": MENTIONS}}
        with _noting(read):
            for _, node in self._nodes(queries.NOTIFICATIONS, filter=only):
                with _noting(read):
                    read.found += self._mention(_fit(node, shapes.Notification))
        return read

    def comments(self, ticket: str, since: float) -> list[Heard]:
        nodes = self._nodes(queries.COMMENTS, "it", id=_key(ticket), filter=_since(since))
        found = (
            self._heard(_key(ticket), _fit(issue.get("title"), str), _fit(node, shapes.Comment))
            for issue, node in nodes
        )
        return sorted(found, key=lambda each: each.at)

    def transitions(self, ticket: str) -> list[Transition]:
        """Any state of its team can follow any other."""
        found = []
        for issue, node in self._nodes(queries.STATES, "it", "team", id=_key(ticket)):
            if (it := _fit(node, shapes.State)) != _fit(issue.get("state"), shapes.State):
                found.append(Transition(it.id, it.name, it.name, CATEGORIES.get(it.type, "")))
        return found

    def move(self, ticket: str, transition: Transition) -> None:
        self._transport.write(queries.MOVE, id=_key(ticket), input={"stateId": transition.id})

    def comment(self, ticket: str, text: str, mark: str) -> None:
        fields = {"id": comment_id(mark), "issueId": _key(ticket), "body": escaped(text)}
        with contextlib.suppress(Repeated):
            self._transport.write(queries.COMMENT, input=fields)

    def marked(self, ticket: str, mark: str, since: float) -> str:
        try:
            data = self._transport.ask(queries.ONE_COMMENT, id=comment_id(mark))
        except Absent:
            return ""
        found = _fit(data.get("it"), shapes.Comment)
        return found.url if found.user and found.user.id == self._transport.user else ""

    def _read_of_team(self, read: Read[Ticket], team: str, numbers: list[int]) -> None:
        only = {"team": {"key": {"eq": team}}, "number": {"in": numbers}}
        nodes = [node for _, node in self._nodes(queries.ISSUES, filter=only)]
        listed = {node.get("identifier"): node for node in nodes if isinstance(node, dict)}
        for key in (f"{team}-{number}" for number in numbers):
            with _noting(read), contextlib.suppress(Absent):
                # One that has moved to another team answers to its old key only when asked alone.
                node = listed.get(key) or self._transport.ask(queries.ISSUE, id=key).get("it")
                if not (issue := _fit(node, shapes.Issue)).trashed:
                    read.found.append(replace(_ticket(issue), id=PREFIX + key))

    def _nodes(
        self, document: str, *path: str, **variables: object
    ) -> Iterator[tuple[dict[str, Any], Any]]:
        """Those of every page, each with the thing that the query is about."""
        cursor, seen = None, set[str]()
        while True:
            holders = [self._transport.ask(document, after=cursor, **variables)]
            for step in path:
                holders.append(_fit(holders[-1].get(step), dict[str, Any]))
            page = _fit(holders[-1].get("page"), shapes.Page[Any])
            yield from ((holders[bool(path)], node) for node in page.nodes)
            if not page.page_info.has_next_page:
                return
            cursor = page.page_info.end_cursor
            if not cursor or cursor in seen or len(seen) + 1 >= MOST_PAGES:
                raise Refused("A list from Linear did not come to an end.", remedy=LATER)
            seen.add(cursor)

    def _mention(self, it: shapes.Notification) -> Iterator[Heard]:
        issue, said = it.issue, it.comment
        if it.type == "issueMention":
            text = issue.description or issue.title
            said = shapes.Comment(it.id, issue.url, text, it.created_at, it.actor, None)
        if said:  # A comment may have been deleted since.
            heard = self._heard(issue.identifier, issue.title, said)
            yield replace(heard, concerns_user=True)

    def _heard(self, key: str, title: str, said: shapes.Comment) -> Heard:
        author = said.user or said.external_user
        return Heard(
            key=f"mention:linear/{said.id}",
            channel="linear",
            conversation=PREFIX + key,
            ref=said.url,
            person=author.id if author else "",
            name=author.name if author else "An integration",
            text=said.body,
            at=said.created_at.timestamp(),
            about=f"{key}: {title}",
            is_mine=author is not None and author.id == self._transport.user,
            is_outsider=said.user is None,
            is_quiet=author is None,
        )


def comment_id(mark: str) -> str:
    """Linear takes an id once only, so a comment cannot be made twice."""
    return str(uuid.UUID(bytes=hashlib.blake2b(mark.encode(), digest_size=16).digest(), version=4))


def escaped(text: str) -> str:
    """As Markdown that shows that text, and mentions nobody."""
    return _MARKUP.sub(
        lambda it: f"`{it[0]}`" if it["mention"] else it["link"] or f"\\{it[0]}", text
    )


def _key(ticket: str) -> str:
    return ticket.removeprefix(PREFIX)


def _since(since: float) -> dict[str, object]:
    return {"createdAt": {"gte": datetime.fromtimestamp(int(since), UTC).isoformat()}}


def _ticket(issue: shapes.Issue) -> Ticket:
    return Ticket(
        id=PREFIX + issue.identifier,
        title=issue.title,
        url=issue.url,
        status=issue.state.name,
        category=CATEGORIES.get(issue.state.type, ""),
        project=issue.team.key,
        assignee=issue.assignee.name if issue.assignee else "",
        parent=PREFIX + issue.parent.identifier if issue.parent else "",
        description=issue.description or "",
    )


def _fit(value: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError:
        raise Refused("Linear's answer was incomplete or malformed.", remedy=LATER) from None


@contextlib.contextmanager
def _noting(read: Read[Any]) -> Iterator[None]:
    try:
        yield
    except (BadLogin, Held):
        raise
    except Refused as error:
        read.amiss[:] = dict.fromkeys([*read.amiss, error.cause])
