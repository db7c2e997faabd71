"""What has been merged, reviewed and deployed. A read is whole, or it raises."""

import re
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from watchbill.adapters.services.github import queries
from watchbill.adapters.services.github.reading import (
    MOST_PAGES,
    SINGLE_SIGN_ON,
    Reader,
    dig,
    fit,
    split,
)
from watchbill.adapters.services.github.shapes import Actor, Commit, Shape, Time
from watchbill.adapters.services.github.transport import LATER
from watchbill.adapters.services.github.writes import repo_path
from watchbill.core.errors import Refused

FOLLOW_UP_SECONDS = 14 * 86400
_FIX = re.compile(r"(?i)\b(?:hot|bug)?fix(?:e[sd]|up)?\b|\bregression\b|\bfollow[- ]?up\b")
_REVERT = re.compile(r"(?i)\W*revert\b")
_FIRST_CI = {"SUCCESS": True, "FAILURE": False, "ERROR": False}


class Merged(NamedTuple):
    number: int
    title: str
    url: str
    created_at: float
    merged_at: float
    commit: str
    added: int
    removed: int
    rounds: int  # The commits that another person reviewed.
    passed: bool | None  # The checks of the first commit that had any.
    reverted: bool
    fixed: bool


class Reviewed(NamedTuple):
    number: int
    title: str
    url: str
    created_at: float
    times: list[float]


class Deployed(NamedTuple):
    id: str
    at: float
    commit: str


class _Review(Shape):
    author: Actor | None
    submitted_at: Time | None = None
    state: str = ""
    commit: Commit | None = None


class _Reviews(Shape):
    nodes: list[_Review]


class _Past(Shape):
    number: int
    title: str
    url: str
    created_at: Time
    updated_at: Time
    reviews: _Reviews


class _Merged(_Past):
    merged_at: Time
    merge_commit: Commit | None
    additions: int
    deletions: int
    commits: dict[str, list[Any]]
    timeline_items: dict[str, list[Any]]


class _Source(Shape):
    title: str = ""
    merged_at: Time | None = None


class _Status(Shape):
    state: str
    created_at: Time


class _Deployment(Shape):
    id: str
    created_at: Time
    commit_oid: str
    statuses: dict[str, list[_Status]]


P = TypeVar("P", bound=_Past)


class History:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def merged(self, repo: str, login: str, since: float) -> list[Merged]:
        found = self._changed(queries.MERGED, _Merged, repo, f"is:merged author:{login}", since)
        return [_merged(each, login) for each in found]

    def reviewed(self, repo: str, login: str, since: float) -> list[Reviewed]:
        terms, found = f"reviewed-by:{login} -author:{login}", []
        for it in self._changed(queries.REVIEWED, _Past, repo, terms, since, login=login):
            own = (r for r in it.reviews.nodes if r.author and r.author.login.lower() == login)
            times = sorted(each.submitted_at.timestamp() for each in own if each.submitted_at)
            found.append(Reviewed(it.number, it.title, it.url, it.created_at.timestamp(), times))
        return found

    def deployed(self, repo: str, environment: str, since: float) -> Iterator[Deployed]:
        """Those that succeeded, the latest first."""
        newest_first = {"field": "CREATED_AT", "direction": "DESC"}
        where: dict[str, object] = {"environments": [environment], "order": newest_first}
        for _ in range(MOST_PAGES):
            page = self._reader.page(queries.DEPLOYMENTS, _Deployment, **split(repo), **where)
            for each in page.nodes:
                if each.created_at.timestamp() < since:
                    return
                if done := [
                    it.created_at for it in each.statuses["nodes"] if it.state == "SUCCESS"
                ]:
                    yield Deployed(each.id, min(done).timestamp(), each.commit_oid)
            if not page.page_info.has_next_page:
                return
            where["after"] = page.page_info.end_cursor
        raise Refused(f"{repo} has over 5,000 deployments to read.", remedy="Shorten the baseline.")

    def contains(self, repo: str, deployed: str, commit: str) -> bool:
        if not all(re.fullmatch("[0-9a-f]{7,64}", each) for each in (deployed, commit)):
            return False
        transport = self._reader.transport
        path = f"{repo_path(repo)}/compare/{commit}...{deployed}?per_page=1"
        if (reply := transport.rest("GET", path)).status not in (200, 404):
            raise transport.refusal(reply)
        return reply.status == 200 and fit(dig(reply.body, "behind_by"), int) == 0

    def _changed(
        self, document: str, shape: type[P], repo: str, terms: str, since: float, **more: str
    ) -> list[P]:
        """A search gives 1,000 results at most, so each goes on from where the last one ended."""
        found: dict[int, P] = {}
        place = "repo:{owner}/{name}".format(**split(repo))
        while True:
            start = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(since))
            text = f"is:pr {place} {terms} updated:>={start} sort:updated-asc"
            nodes, total = self._search(document, text, more)
            found |= {each.number: each for each in (fit(node, shape) for node in nodes)}
            if len(nodes) >= total:
                return list(found.values())
            latest = max((each.updated_at.timestamp() for each in found.values()), default=0)
            if latest <= since:
                raise Refused("A search on GitHub did not come to an end.", remedy=LATER)
            since = latest

    def _search(self, document: str, text: str, more: dict[str, str]) -> tuple[list[Any], int]:
        nodes, after = [], None
        for _ in range(MOST_PAGES):
            answer = self._reader.transport.graphql(document, text=text, after=after, **more)
            if answer.faults:
                raise self._reader.complaint(answer.faults[0])
            page = self._reader.results(answer, "page")
            if answer.omits_organisations and not page.nodes:
                raise Refused(SINGLE_SIGN_ON, remedy="Then collect again.")
            nodes += page.nodes
            if not page.page_info.has_next_page:
                break
            after = page.page_info.end_cursor
        return nodes, page.issue_count


def _merged(it: _Merged, login: str) -> Merged:
    merged_at = it.merged_at.timestamp()
    rounds = {
        each.commit and each.commit.oid
        for each in it.reviews.nodes
        if each.author and each.author.kind == "User" and each.author.login.lower() != login
        if each.state != "PENDING"
    }
    lights = (dig(node, "commit", "statusCheckRollup", "state") for node in it.commits["nodes"])
    sources = (fit(dig(node, "source") or {}, _Source) for node in it.timeline_items["nodes"])
    later = [(s.title, s.merged_at.timestamp() - merged_at) for s in sources if s.merged_at]
    titles = [title for title, after in later if 0 < after <= FOLLOW_UP_SECONDS]
    return Merged(
        *(it.number, it.title, it.url, it.created_at.timestamp(), merged_at),
        commit=it.merge_commit.oid if it.merge_commit else "",
        added=it.additions,
        removed=it.deletions,
        rounds=len(rounds),
        passed=_FIRST_CI.get(next(filter(None, lights), "")),
        reverted=any(map(_REVERT.match, titles)),
        fixed=any(_FIX.search(title) and not _REVERT.match(title) for title in titles),
    )
