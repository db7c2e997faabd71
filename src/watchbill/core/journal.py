"""The append-only record of lasting facts. Their tables can be rebuilt from it.

A change records an outcome, with ids, times and cascades settled. So one `Apply`, with no clock
and no I/O but the store, serves live writes and replay alike. It is stored as an envelope and one
body for each privacy class, so that a body can be withheld or blanked without leaving a gap.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from watchbill.core import store
from watchbill.core.errors import Refused
from watchbill.core.privacy import FIELDS, Class
from watchbill.core.store import Database

if TYPE_CHECKING:
    from watchbill.core.context import Context

FORMAT = 1  # Of the envelope and its bodies.

MIGRATIONS = [
    """
    CREATE TABLE journal (
        position INTEGER PRIMARY KEY,
        replica TEXT NOT NULL,
        sequence INT NOT NULL,
        clock INT NOT NULL,
        first INT NOT NULL,  -- Its transaction: these sequence numbers of this replica.
        last INT NOT NULL,
        command TEXT NOT NULL,
        format INT NOT NULL,
        rules INT NOT NULL,
        operation TEXT NOT NULL,
        subject TEXT NOT NULL,  -- It travels with the envelope, so it never names a person.
        recorded_at REAL NOT NULL,
        happened_at REAL NOT NULL,
        private BLOB,  -- A JSON object each. NULL if it has no field, empty if it is withheld.
        sealed BLOB,
        local BLOB,
        -- What sync adds: it was made elsewhere, it has no effect, and the rule that it broke.
        arrived INT NOT NULL DEFAULT 0,
        void INT NOT NULL DEFAULT 0,
        conflict TEXT,
        UNIQUE (replica, sequence)
    );
    CREATE INDEX journal_by_subject ON journal (subject);
    CREATE INDEX journal_by_operation ON journal (operation, recorded_at);
    CREATE INDEX journal_in_order ON journal (clock, replica, sequence);
    CREATE INDEX journal_conflicts ON journal (clock) WHERE conflict IS NOT NULL;
    CREATE TABLE replica (id TEXT NOT NULL, file TEXT NOT NULL, sequence INT, clock INT)
    """
]

COLUMNS = (
    "replica || ':' || sequence, command, operation, subject, recorded_at, happened_at,"
    " private, sealed, local"
)
IN_ORDER = "ORDER BY clock, replica, sequence"  # The one order that all replicas share.
_SELECT = f"SELECT {COLUMNS} FROM journal WHERE format <= {FORMAT} AND NOT void"
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class Change(NamedTuple):
    id: str
    command: str
    operation: str
    subject: str
    recorded_at: float
    at: float  # When it happened.
    fields: dict[str, Any]  # Those of a withheld body are missing.


Apply = Callable[[Database, Change], None]


class Damaged(Refused):
    def __init__(self, change_id: str) -> None:
        super().__init__(
            f"The change {change_id} in the journal is damaged.",
            remedy="Stop the daemon, and put a backup in the database's place.",
        )


def appliers(ctx: "Context") -> dict[str, Apply]:
    return {
        name: apply
        for feature in ctx.features_for("appliers")
        for name, apply in feature.appliers.items()
    }


def replay(
    source: Database, target: Database, known: Mapping[str, Apply], only: list[str] | None = None
) -> int:
    """Returns how many changes it read. Unknown operations and later formats have no effect."""
    count, values = 0, [] if only is None else [msgspec.json.encode(only).decode()]
    of_subjects = "AND subject IN (SELECT value FROM json_each(?)) " * len(values)
    with store.transaction(target):
        for change in _changes(source, of_subjects + IN_ORDER, *values):
            if apply := known.get(change.operation):
                try:
                    apply(target, change)
                except (LookupError, TypeError, ValueError) as error:
                    raise Damaged(change.id) from error
            count += 1
    return count


def rewrite(db: Database, change: Change, fields: dict[str, Any] | None) -> None:
    """Only for erasing. None leaves a placeholder, which has no effect and leaves no gap."""
    bodies = [b""] * len(Class) if fields is None else bodies_of(fields)
    replica, _, sequence = change.id.partition(":")
    db.execute(
        "UPDATE journal SET subject = ?, private = ?, sealed = ?, local = ?"
        " WHERE replica = ? AND sequence = ?",
        ("" if fields is None else change.subject, *bodies, replica, sequence),
    )


def history(db: Database, subject: str) -> list[Change]:
    return list(_changes(db, f"AND subject = ? {IN_ORDER}", subject))


def since(db: Database, moment: float, *operations: str, arrived: bool = False) -> list[Change]:
    """By when they were recorded, so that a reader misses none that is dated back."""
    where = f"AND operation IN ({', '.join('?' * len(operations))}) AND recorded_at >= ?"
    where += " AND arrived" * arrived
    return list(_changes(db, f"{where} {IN_ORDER}", *operations, moment))


def holding(db: Database, fragments: Collection[str], *operations: str) -> list[Change]:
    """Those with one of these runs of ASCII letters and digits in a body, in any case."""
    bodies = "coalesce(private, '') || coalesce(sealed, '') || coalesce(local, '')"
    sieve = " OR ".join(["0", *[f"({bodies}) LIKE '%' || ? || '%'"] * len(fragments)])
    where = f"AND +operation IN ({', '.join('?' * len(operations))}) AND ({sieve})"
    return list(_changes(db, f"{where} {IN_ORDER}", *operations, *fragments))


def end(db: Database) -> int:
    """A position that only grows, by which a reader on this machine keeps its place."""
    position: int = db.execute("SELECT coalesce(max(position), 0) FROM journal").fetchone()[0]
    return position


def after(db: Database, position: int) -> Iterator[Change]:
    return _changes(db, "AND position > ? ORDER BY position", position)


def subjects(db: Database, position: int, *operations: str, made_here: bool = False) -> list[str]:
    """Of those changes after a position, each once."""
    marks = ", ".join("?" * len(operations))
    query = f"SELECT subject FROM journal WHERE position > ? AND +operation IN ({marks})"
    found = db.execute(query + " AND NOT arrived" * made_here, [position, *operations])
    return list(dict.fromkeys(subject for (subject,) in found))


def seen(db: Database, subject: str) -> list[str]:
    """Each replica's latest change to a subject. Any beyond these is concurrent with the next."""
    query = "SELECT replica || ':' || max(sequence) FROM journal WHERE subject = ? GROUP BY replica"
    return [change_id for (change_id,) in db.execute(query, [subject])]


def gaps(db: Database) -> list[str]:
    """The replicas of this machine of which a change is missing.

    Sync reports what is missing of another's, until the user gives that up.
    """
    inside = (
        "SELECT replica FROM journal GROUP BY replica"
        " HAVING count(*) != max(last) AND NOT min(arrived)"
    )
    at_the_end = (
        "SELECT id FROM replica WHERE sequence AND NOT EXISTS"
        " (SELECT 1 FROM journal WHERE replica = id AND sequence = replica.sequence)"
    )
    return [replica for (replica,) in db.execute(f"{inside} UNION {at_the_end}")]


def _changes(db: Database, rest: str, *values: object) -> Iterator[Change]:
    return map(change_of, db.execute(f"{_SELECT} {rest}", values))


def change_of(row: tuple[Any, ...]) -> Change:
    fields: dict[str, Any] = {}
    try:
        for body in row[6:]:
            if body:
                fields |= _decode(body)
    except (msgspec.DecodeError, UnicodeError, TypeError) as error:
        raise Damaged(row[0]) from error
    return Change._make((*row[:6], fields))


def bodies_of(fields: dict[str, Any]) -> list[bytes | None]:
    bodies: list[dict[str, Any]] = [{} for _ in Class]
    for name, value in fields.items():
        bodies[FIELDS.get(name, Class.LOCAL)][name] = value
    return [msgspec.json.encode(body) if body else None for body in bodies]
