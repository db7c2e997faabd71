"""The ledger's tables, and the changes that are their only writers."""

from collections.abc import Iterable
from typing import Any

import msgspec

from watchbill.core.entries import moment
from watchbill.core.journal import Apply, Change
from watchbill.core.store import Database
from watchbill.features.ledger.kinds import KINDS
from watchbill.features.ledger.model import suffix_of

MIGRATIONS = [
    """
    CREATE TABLE items (
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        state TEXT NOT NULL,
        open INT NOT NULL,
        suffix TEXT,
        title TEXT NOT NULL,
        moved_at REAL NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX items_by_time ON items (open, moved_at);
    CREATE INDEX items_by_state ON items (kind, state, moved_at);
    CREATE INDEX items_by_suffix ON items (suffix) WHERE suffix IS NOT NULL;
    CREATE INDEX items_by_title ON items (title);
    CREATE INDEX items_by_area ON items (json_extract(record, '$.area'))
        WHERE json_extract(record, '$.area') IS NOT NULL;
    CREATE INDEX open_items ON items (id, open) WHERE open;
    CREATE INDEX closed_pulls ON items (moved_at, id, kind, state)
        WHERE kind = 'my-pr' AND state = 'closed';
    CREATE TABLE links (
        item TEXT NOT NULL,
        relation TEXT NOT NULL,
        other TEXT NOT NULL,
        changes TEXT NOT NULL,
        PRIMARY KEY (item, relation, other)
    ) WITHOUT ROWID;
    CREATE INDEX links_by_other ON links (other, relation);
    CREATE VIRTUAL TABLE item_text USING fts5 (item UNINDEXED, text, tokenize = 'porter unicode61');
    CREATE TABLE item_lines (item TEXT, line INT, PRIMARY KEY (item, line)) WITHOUT ROWID;
    CREATE TABLE workstream_doubts (item TEXT NOT NULL UNIQUE);
    CREATE TABLE workstream_look (position INT NOT NULL, inputs TEXT NOT NULL)
    """
]
# For a copy that is only compared. Most of a replay's time would go into these indexes.
WITHOUT_SEARCH = """
    DROP TABLE item_text;
    CREATE TABLE item_text (item, text);
    DROP TABLE item_lines;
    CREATE TABLE item_lines (item, line);
    DROP INDEX items_by_time;
    DROP INDEX items_by_state;
    DROP INDEX items_by_suffix;
    DROP INDEX items_by_title;
    DROP INDEX items_by_area;
    DROP INDEX open_items;
    DROP INDEX closed_pulls;
"""

CREATE, EDIT, MOVE, REPORT, NOTE, LINK, UNLINK, PRUNE = (
    f"ledger.{name}"
    for name in ("create", "edit", "move", "report", "note", "link", "unlink", "prune")
)
_OF_THE_CHANGE = ("actor", "note", "words", "before", "about")  # The rest are the item's.
_SEARCHED = (
    *("title", "ask", "done_when", "requester", "to", "answer", "summary", "results"),
    *("open_points", "note", "words", "via", "assignee", "branch", "aliases", "reply"),
)
_encode = msgspec.json.Encoder().encode


def clear(db: Database, ids: Iterable[str]) -> None:
    """Only to apply their changes again."""
    rows = [[each] for each in ids]
    for which in (
        "item_text WHERE rowid IN (SELECT line FROM item_lines WHERE item = ?)",
        *("item_lines WHERE item = ?", "links WHERE item = ?", "items WHERE id = ?"),
    ):
        db.executemany(f"DELETE FROM {which}", rows)


def _create(db: Database, change: Change) -> None:
    fields, at, item = change.fields, moment(change.at), change.subject
    kind, state = fields["kind"], fields["state"]
    columns = kind, state, state not in KINDS[kind].final, suffix_of(item), fields.get("title", "")
    record = _record(fields, id=item, created_at=at, moved_at=at)
    if not db.execute(
        "INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (item, *columns, change.at, record),
    ).rowcount:  # Two machines have made it.
        _edit(db, change._replace(fields={k: v for k, v in fields.items() if k != "state"}))
        return
    # A service's id holds words that people search for, such as a repo or a ticket's key.
    _index(db, change, *([] if suffix_of(item) else [item]))


def _edit(db: Database, change: Change) -> None:
    _patch(db, change, _record(change.fields))
    if "title" in change.fields:
        db.execute(
            "UPDATE items SET title = ? WHERE id = ?", (change.fields["title"], change.subject)
        )


def _move(db: Database, change: Change) -> None:
    """It has no effect unless the state that it starts from still holds."""
    fields = change.fields
    state, record = fields["state"], _record(fields, moved_at=moment(change.at))
    is_open = state not in KINDS[fields["kind"]].final
    db.execute(
        "UPDATE items SET state = ?, open = ?, moved_at = ?, record = json_patch(record, ?)"
        " WHERE id = ? AND state = ?",
        (state, is_open, change.at, record, change.subject, fields["before"]),
    )
    _index(db, change)


def _report(db: Database, change: Change) -> None:
    blank = {"summary": "", "results": (), "open_points": ()}  # What a withheld body would hold.
    report = blank | _own(change.fields) | {"at": moment(change.at)}
    _patch(db, change, _record({}, report=report))


def _index(db: Database, change: Change, *more: str) -> None:
    lines: list[str] = []
    for name in _SEARCHED:
        if value := change.fields.get(name):
            lines += [value] if isinstance(value, str) else value
    if lines or more:
        text = "\n".join([*lines, *more])
        line = db.execute("INSERT INTO item_text VALUES (?, ?)", (change.subject, text)).lastrowid
        db.execute("INSERT INTO item_lines VALUES (?, ?)", (change.subject, line))


def _link(db: Database, change: Change) -> None:
    """It has no effect if either end has been pruned."""
    item, other = change.subject, change.fields["other"]
    if db.execute(
        "SELECT 1 FROM items a, items b WHERE a.id = ? AND b.id = ?", (item, other)
    ).fetchall():
        db.execute(
            "INSERT INTO links VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT DO UPDATE SET changes = changes || ' ' || ?4",
            (item, change.fields["relation"], other, change.id),
        )


def _unlink(db: Database, change: Change) -> None:
    link = change.subject, change.fields["relation"], change.fields["other"]
    which = "WHERE (item, relation, other) = (?, ?, ?)"
    (made_by,) = db.execute(f"SELECT changes FROM links {which}", link).fetchone() or ("",)
    if unseen := [each for each in made_by.split() if each not in change.fields["seen"]]:
        db.execute(f"UPDATE links SET changes = ? {which}", (" ".join(unseen), *link))
    else:
        db.execute(f"DELETE FROM links {which}", link)


def _prune(db: Database, change: Change) -> None:
    db.execute("DELETE FROM items WHERE id = ?", (change.subject,))
    db.execute("DELETE FROM links WHERE item = ?1 OR other = ?1", (change.subject,))


def _patch(db: Database, change: Change, patch: str) -> None:
    db.execute(
        "UPDATE items SET record = json_patch(record, ?) WHERE id = ?", (patch, change.subject)
    )
    _index(db, change)


def _own(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in _OF_THE_CHANGE}


def _record(fields: dict[str, Any], **more: object) -> str:
    return _encode(_own(fields) | more).decode()


APPLIERS: dict[str, Apply] = {
    CREATE: _create,
    EDIT: _edit,
    MOVE: _move,
    REPORT: _report,
    NOTE: _index,
    LINK: _link,
    UNLINK: _unlink,
    PRUNE: _prune,
}
