"""Reading items and their links."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import msgspec

from watchbill.core.store import Database
from watchbill.core.text import without_controls
from watchbill.features.ledger.kinds import KINDS, OUTREACH, UNANSWERED, WORKSTREAM
from watchbill.features.ledger.model import INVERSES, Item, Link

IN_INBOX = 50  # Of each sort of entry, so that a pile of them slows nothing down.

decode = msgspec.json.Decoder(Item).decode


def get(db: Database, item_id: str) -> Item | None:
    row = db.execute("SELECT record FROM items WHERE id = ?", (item_id,)).fetchone()
    return decode(row[0]) if row else None


def everything(db: Database) -> Iterator[Item]:
    return _where(db, "1 ORDER BY rowid")


def among(db: Database, ids: Iterable[str]) -> Iterator[Item]:
    listed = msgspec.json.encode(list(ids)).decode()
    return _where(db, "id IN (SELECT value FROM json_each(?))", listed)


def with_suffix(db: Database, start: str, limit: int) -> list[Item]:
    return list(_where(db, "suffix >= ?1 AND suffix < ?1 || '~' LIMIT ?2", start, limit))


def like(db: Database, glob: str) -> list[Item]:
    return list(_where(db, "id IN (SELECT id FROM items WHERE id GLOB ?)", glob))


def titled(db: Database, title: str) -> list[Item]:
    return list(_where(db, "title = ?", title))


def in_state(db: Database, kind: str, state: str, limit: int = IN_INBOX) -> list[Item]:
    """Those that came to it last."""
    condition = "kind = ? AND state = ? ORDER BY moved_at DESC LIMIT ?"
    return list(_where(db, condition, kind, state, limit))


def count(db: Database, kind: str, state: str) -> int:
    query = "SELECT count(*) FROM items WHERE kind = ? AND state = ?"
    found: int = db.execute(query, (kind, state)).fetchone()[0]
    return found


def in_areas(db: Database, fits: Callable[[str], bool], limit: int) -> list[Item]:
    """Open ones first, then by their latest move."""
    area = "json_extract(record, '$.area')"
    named = db.execute(f"SELECT DISTINCT {area} FROM items WHERE {area} IS NOT NULL")
    wanted = msgspec.json.encode([name for (name,) in named if fits(name)]).decode()
    among = f"{area} IS NOT NULL AND {area} IN (SELECT value FROM json_each(?))"
    return list(_where(db, f"{among} ORDER BY +open DESC, moved_at DESC LIMIT ?", wanted, limit))


def workstreams(db: Database) -> list[Item]:
    return list(_where(db, "kind = ? ORDER BY id", WORKSTREAM.name))


def listed(
    db: Database,
    final_since: float = math.inf,
    *,
    kind: str = "",
    state: str = "",
    holding: str = "",
) -> Iterator[Item]:
    """Open ones first, then by their latest move. Read lazily, so a page costs only its length.

    `holding` is a cheap first sieve: plain text that the record must contain.
    """
    sieve = holding if re.fullmatch(r"[\w @.:/#?&=-]{0,200}", holding, re.ASCII) else ""
    rest = "moved_at >= ?2 AND (?1 = '' OR record LIKE '%' || ?1 || '%') ORDER BY moved_at DESC"
    for is_open, since in ((True, -math.inf), (False, final_since)):
        if not (kind or state):
            yield from _where(db, f"open = ?3 AND {rest}", sieve, since, is_open)
            continue
        streams = [
            _where(db, f"kind = ?3 AND state = ?4 AND {rest}", sieve, since, each.name, name)
            for each in KINDS.values()
            for name in each.moves
            if kind in ("", each.name) and state in ("", name) and is_open != (name in each.final)
        ]
        yield from heapq.merge(*streams, key=lambda item: item.moved_at, reverse=True)


def matching(db: Database, text: str) -> Iterator[tuple[Item, str]]:
    """Newest first, each with the passage that holds all of the words."""
    words = [word for word in without_controls(text).split() if any(map(str.isalnum, word))]
    if not words:
        return
    # Quoted, so that none is an operator. The last may be the start of a word.
    query = " ".join('"{}"'.format(word.replace('"', '""')) for word in words) + "*"
    rows = db.execute(
        "SELECT item, record, snippet(item_text, 1, '', '', '…', 12) FROM item_text"
        " CROSS JOIN items ON id = item WHERE item_text MATCH ? ORDER BY item_text.rowid DESC",
        (query,),
    )
    seen = set()
    for item_id, record, passage in rows:
        if item_id not in seen:
            seen.add(item_id)
            yield decode(record), passage


def related(db: Database, item_id: str) -> list[tuple[str, Item]]:
    """The other end of each of its links, with the relation as it reads from here."""
    onward = "SELECT relation, record FROM links JOIN items ON id = other WHERE item = ?"
    back = "SELECT relation, record FROM links JOIN items ON id = item WHERE other = ?"
    found = [(relation, decode(other)) for relation, other in db.execute(onward, (item_id,))]
    return found + [(INVERSES[r], decode(other)) for r, other in db.execute(back, (item_id,))]


def with_closed_pulls(db: Database) -> Iterator[Item]:
    """The open items that have produced a PR which was closed unmerged, the latest first."""
    rows = db.execute(
        "SELECT DISTINCT item FROM items AS pull INDEXED BY closed_pulls"
        " CROSS JOIN links ON other = pull.id AND relation = 'produces'"
        " CROSS JOIN items AS maker INDEXED BY open_items ON maker.id = item AND maker.open"
        " WHERE pull.kind = 'my-pr' AND pull.state = 'closed' ORDER BY pull.moved_at DESC"
    )
    return filter(None, (get(db, item_id) for (item_id,) in rows))


def all_links(db: Database) -> list[Link]:
    return [Link(*row) for row in db.execute("SELECT * FROM links")]


def link(db: Database, item_id: str, relation: str, other: str) -> Link | None:
    query = "SELECT * FROM links WHERE (item, relation, other) = (?, ?, ?)"
    row = db.execute(query, (item_id, relation, other)).fetchone()
    return Link(*row) if row else None


def targets(db: Database, item_id: str, relation: str) -> list[Item]:
    query = "SELECT record FROM links JOIN items ON id = other WHERE item = ? AND relation = ?"
    return [decode(record) for (record,) in db.execute(query, (item_id, relation))]


def target_ids(db: Database, item_id: str) -> defaultdict[str, list[str]]:
    """By relation, and as `produced_by`, those that produced it."""
    query = (
        "SELECT relation, other FROM links WHERE item = ?1 UNION ALL"
        " SELECT 'produced_by', item FROM links WHERE other = ?1 AND relation = 'produces'"
    )
    found = defaultdict(list)
    for relation, other in db.execute(query, [item_id]):
        found[relation].append(other)
    return found


def sources(db: Database, item_id: str, relation: str) -> list[Item]:
    query = "SELECT record FROM links JOIN items ON id = item WHERE other = ? AND relation = ?"
    return [decode(record) for (record,) in db.execute(query, (item_id, relation))]


def blockers(db: Database, item_id: str) -> list[Item]:
    """The open items that it waits for, its own outreach included."""
    return [item for item in targets(db, item_id, "blocked_by") if item.is_open]


def unanswered(found: Iterable[Item]) -> list[Item]:
    return [item for item in found if item.kind == OUTREACH.name and item.state in UNANSWERED]


def _where(db: Database, condition: str, *values: object) -> Iterator[Item]:
    return (
        decode(row[0]) for row in db.execute(f"SELECT record FROM items WHERE {condition}", values)
    )
