"""Making ids, finding an item by what the user typed, and the repo mask."""

import fnmatch
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.core.errors import Misuse, Refused
from watchbill.core.store import Database
from watchbill.core.text import one_line
from watchbill.features.ledger import items, kinds
from watchbill.features.ledger.kinds import KINDS, TASK, Kind
from watchbill.features.ledger.model import Item

MAX_ID = 300
_BASE32 = "abcdefghijklmnopqrstuvwxyz234567"
_PULL_REQUEST = re.compile(
    r"(?:https?://[^/\s]+/)?([\w.-]{1,100}/[\w.-]{1,100})(?:/pull/|#)([1-9]\d{0,9})(?:[/?#]\S*)?",
    re.ASCII,
)
_WITHOUT_OWNER = re.compile(r"[\w.-]{1,100}#[1-9]\d{0,9}", re.ASCII)
_KEY = re.compile(r"\w{1,50}-\d{1,10}", re.ASCII)
_NUMBERED, _KEYED = ("mypr", "review", "ghissue"), ("jira", "linear")
_SLACK_MESSAGE = re.compile(r"(?:/archives/|slack:)(\w+)/p?(\d{10})\.?(\d{6})", re.ASCII)
_SLACK_THREAD = re.compile(r"[?&]thread_ts=(\d{10}\.\d{6})", re.ASCII)


class Holders(ABC):
    """An extension point: those who are given items, by whose names the items are found too."""

    @abstractmethod
    def items_of(self, ctx: Context, name: str) -> Sequence[str]: ...


class Thread(NamedTuple):
    channel: str
    started: str


def draw(db: Database, kind: Kind, now: float, parent: str = "") -> str:
    """An id whose suffix no item has."""
    prefix, middle = kind.form.partition(":")[0], parent or moment(now).date().isoformat()
    while True:
        suffix = "".join(secrets.choice(_BASE32) for _ in range(8))
        if not items.with_suffix(db, suffix, 1):
            return f"{prefix}:{middle}/{suffix}"


def canonical(text: str) -> str:
    """Services ignore letter case in repos and keys, so one thing must not get two ids."""
    prefix, colon, rest = text.strip().partition(":")
    prefix = prefix.lower()
    if prefix in _KEYED:
        rest = rest.upper()
    elif prefix not in ("slack", "td", "out", "mention"):
        rest = rest.lower()
    return prefix + colon + rest


def kind_of(item_id: str) -> Kind:
    if len(item_id) <= MAX_ID and (kind := kinds.of_id(item_id)):
        return kind
    prefix = item_id.partition(":")[0] + ":"
    forms = [kind.form for kind in KINDS.values() if prefix in kind.form and len(prefix) > 2]
    raise Misuse(
        f"{one_line(item_id, 60)!r} is not an id of any kind.",
        remedy=f"Write it as {'; '.join(forms or [kind.form for kind in KINDS.values()])}.",
    )


def lookup(db: Database, name: str) -> Item | None:
    """By id, by a workstream's slug or alias, or by the start of a suffix that fits one item."""
    name = canonical(name)
    if item := items.get(db, name):
        return item
    found = []
    if re.fullmatch(f"[{_BASE32}]{{1,8}}", name):
        found = items.with_suffix(db, name, 6)
    if len(name) == 8 and found:
        return found[0]
    return _only(name, _workstreams_called(db, name) or found)


def spelled(db: Database, name: str) -> Item | None:
    """A PR or a ticket as its service writes it: an address, `acme/api#7`, `api#7` or `API-12`."""
    name, found = name.strip(), list[Item]()
    if pull := _PULL_REQUEST.fullmatch(name):
        ids = [f"{prefix}:{pull[1]}#{pull[2]}" for prefix in _NUMBERED]
        found = list(items.among(db, map(canonical, ids)))
    elif _WITHOUT_OWNER.fullmatch(name):
        found = [it for prefix in _NUMBERED for it in items.like(db, f"{prefix}:*/{name.lower()}")]
    elif _KEY.fullmatch(name):
        found = list(items.among(db, [f"{prefix}:{name.upper()}" for prefix in _KEYED]))
    return _only(name, found)


def resolve(db: Database, name: str, kind: Kind | None = None) -> Item:
    item = lookup(db, name) or spelled(db, name)
    if item is None:
        raise Refused(
            f"There is no item {one_line(name, 60)!r}.",
            remedy="`watchbill item list --all` lists them, and `item search` finds one.",
        )
    if kind and item.kind != kind.name:
        raise Refused(
            f"{item.id} is of the kind {item.kind}, not {kind.name}.",
            remedy=f"`watchbill item list --kind {kind.name}` lists those.",
        )
    return item


def meant(ctx: Context, name: str, kind: Kind | None = None) -> Item:
    """As `resolve`, or by whoever holds it. Such a name beats only the start of a suffix."""
    word = canonical(name)
    is_whole = items.get(ctx.db, word) or (len(word) == 8 and items.with_suffix(ctx.db, word, 1))
    if not (is_whole or _workstreams_called(ctx.db, word)):
        held = [it for each in ctx.extensions(Holders) for it in each.items_of(ctx, name.strip())]
        if item := _only(name, list(items.among(ctx.db, held))):
            name = item.id
    return resolve(ctx.db, name, kind)


def work(ctx: Context, name: str, kind: Kind | None = None) -> Item:
    """As `meant`, but a ticket stands for its open task."""
    item = meant(ctx, name)
    tracking = items.sources(ctx.db, item.id, "tracks")
    task = _only(name, [each for each in tracking if each.kind == TASK.name and each.is_open])
    return resolve(ctx.db, (task or item).id, kind)


def _only(name: str, found: Sequence[Item]) -> Item | None:
    if len(found) > 1:
        listed = ", ".join(f"{each.short} ({one_line(each.title, 30)})" for each in found[:5])
        raise Refused(f"{name!r} fits several items: {listed}.", remedy="Give one of these ids.")
    return found[0] if found else None


def _workstreams_called(db: Database, name: str) -> list[Item]:
    return [each for each in items.workstreams(db) if name in names_of(each)]


def names_of(workstream: Item) -> set[str]:
    return {name.lower() for name in (workstream.id.removeprefix("ws:"), *workstream.aliases)}


def pull_request(text: str) -> str | None:
    """The item that a PR's address, `owner/repo#n` or id stands for."""
    found = _PULL_REQUEST.fullmatch(text.strip().removeprefix("mypr:"))
    return canonical(f"mypr:{found[1]}#{found[2]}") if found else None


def thread(text: str) -> Thread | None:
    """The Slack thread of the message that a link or an id in the text stands for."""
    message, reply = _SLACK_MESSAGE.search(text), _SLACK_THREAD.search(text)
    if message is None:
        return None
    return Thread(message[1], reply[1] if reply else f"{message[2]}.{message[3]}")


def keyword(text: str) -> str:
    """A kind, a state or a rating, however it was spelled."""
    return "-".join(text.lower().replace("_", " ").split())


def has_word(text: str, word: str) -> bool:
    """As a whole word, in either case."""
    if not word or word.lower() not in text.lower():
        return False
    return re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE) is not None


def fits(repo: str, globs: Sequence[str]) -> bool:
    """A bare owner stands for all its repos."""
    patterns = (glob.strip().strip("/").lower() for glob in globs)
    return any(fnmatch.fnmatchcase(repo.lower(), p if "/" in p else f"{p}/*") for p in patterns)


def require_in_mask(repo: str, mask: Sequence[str]) -> None:
    if repo and mask and not fits(repo, mask):
        raise Refused(
            f"{repo} is outside the repo mask ({', '.join(mask)}).",
            remedy=f'Add "{repo}" to `scope.repos` in the file that `watchbill config` names.',
        )
