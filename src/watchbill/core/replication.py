"""Merging other machines' changes into the journal, so that all machines reach the same tables.

The tables are a function of the set of changes: each is judged and applied in the one order. A
late change is put in its place by making anew only the subjects that have changed since then.
"""

import contextlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from watchbill.core import journal, journal_writer
from watchbill.core.entries import Action
from watchbill.core.journal import COLUMNS, FORMAT, IN_ORDER, Change
from watchbill.core.store import Database

if TYPE_CHECKING:
    from watchbill.core.context import Context

UNREADABLE = "This release cannot read it."
_AMONG = "IN (SELECT value FROM json_each(?))"


class Row(NamedTuple):
    """A change as it travels. There is no place in it for the local body."""

    replica: str
    sequence: int
    clock: int
    first: int
    last: int
    command: str
    format: int
    rules: int
    operation: str
    subject: str
    recorded_at: float
    happened_at: float
    private: bytes | None
    sealed: bytes | None


class Verdict(NamedTuple):
    void: bool = False
    conflict: str | None = None  # What the user is told, if there is anything to decide.


FINE, NEEDLESS = Verdict(), Verdict(void=True)
_TRAVELLING = ", ".join(Row._fields)


class Merger(ABC):
    """The extension point: how one feature's changes merge."""

    operations: Collection[str]
    tables: Sequence[str]  # They are the same on every machine, but for local fields.

    @abstractmethod
    def judge(self, db: Database, change: Change) -> Verdict:
        """On the tables as they are just before it, and never on a local field or a setting."""

    @abstractmethod
    def clear(self, db: Database, changes: Sequence[Change]) -> None:
        """Takes out of the tables all that these made. They are their subjects' whole history."""

    def entangled(self, db: Database, changes: Sequence[Change]) -> Iterable[str]:
        """Other subjects that must be made anew with these."""
        return ()

    def wish(self, change: Change) -> object:
        """A conflict is over once a later change to its subject has done the same."""
        return change.id

    def redo(self, db: Database, change: Change) -> Action | None:
        """The ordinary command that would do what a change in conflict wanted."""
        return None

    @contextlib.contextmanager
    def following(
        self, ctx: "Context", writer: journal_writer.Writer, ids: set[str]
    ) -> Iterator[None]:
        """Around a merge of these subjects, to act on what it changed."""
        yield


def rows(db: Database, after: int = 0, *, made_here: bool = False) -> list[Row]:
    where = f"position > ? {'AND NOT arrived' * made_here}"
    found = db.execute(f"SELECT {_TRAVELLING} FROM journal WHERE {where}", [after])
    return sorted(map(Row._make, found), key=lambda row: row[:2])


def has_arrivals(db: Database) -> bool:
    return bool(db.execute("SELECT 1 FROM journal WHERE arrived").fetchone())


def began_elsewhere(db: Database, subject: str) -> bool:
    first = db.execute(f"SELECT arrived FROM journal WHERE subject = ? {IN_ORDER}", [subject])
    return bool(next(iter(first.fetchall()), [False])[0])


def admit(db: Database, arrivals: Iterable[Row]) -> int:
    """Returns how many were new. They have no effect until `settle`, in the same transaction."""
    marks = ", ".join("?" * len(Row._fields))
    insert = f"INSERT OR IGNORE INTO journal ({_TRAVELLING}, arrived) VALUES ({marks}, 1)"
    return max(db.executemany(insert, arrivals).rowcount, 0)


def unsettled(db: Database, position: int) -> int | None:
    """The clock from which the tables may be wrong, if they were right at this position."""
    earliest = "SELECT min(+clock) FROM journal WHERE position > ?"
    (start,) = db.execute(earliest, [position]).fetchone()
    later = f"SELECT position, arrived FROM journal WHERE clock >= ? {IN_ORDER}"
    for place, arrived in db.execute(later, [start]):
        # Own writes in their order were checked as they were made.
        if arrived or place <= position:
            return int(start)
        position = place
    return None


def oldest_unread(db: Database, known: Collection[str], known_format: int) -> int | None:
    """The clock of the first change that an earlier release, which knew these, had to pass over."""
    where = f"arrived AND (format > ? OR conflict = ? OR operation NOT {_AMONG})"
    query = f"SELECT min(clock) FROM journal WHERE {where}"
    start: int | None = db.execute(query, [known_format, UNREADABLE, _list(known)]).fetchone()[0]
    return start


def changed_since(db: Database, clock: int) -> set[str]:
    found = db.execute("SELECT subject FROM journal WHERE clock >= ?", [clock])
    return {subject for (subject,) in found}


def settle(
    db: Database,
    start: int,
    subjects: set[str],
    mergers: Sequence[Merger],
    appliers: Mapping[str, journal.Apply],
) -> None:
    """Judges every change from that clock on, given the subjects that have `changed_since`.

    Those before it keep their verdicts.
    """
    owners = {name: each for each in mergers for name in each.operations}
    end = journal.end(db)
    for (clock, _, _, position, *before), change in _cleared(db, subjects, owners):
        verdict = known = Verdict(*before)
        try:
            if clock >= start:
                verdict = owners[change.operation].judge(db, change)
            if not verdict.void:
                appliers[change.operation](db, change)
        except (LookupError, TypeError, ValueError):
            verdict = Verdict(True, UNREADABLE)
        if verdict != known:
            end += 1  # So that whoever keeps a place in the journal meets it again.
            update = "UPDATE journal SET void = ?, conflict = ?, position = ? WHERE position = ?"
            db.execute(update, [*verdict, end, position])


def around(db: Database, change: Change, side: str) -> list[Change]:
    """Its subject's changes that have effect, before it (`<`) or after it (`>`)."""
    order = "clock, replica, sequence"
    own = f"SELECT {order} FROM journal WHERE replica = ? AND sequence = ?"
    where = f"subject = ? AND format <= {FORMAT} AND NOT void AND (+{order}) {side} ({own})"
    query = f"SELECT {COLUMNS} FROM journal WHERE {where} {IN_ORDER}"
    return list(map(journal.change_of, db.execute(query, [change.subject, *change.id.split(":")])))


def unseen(db: Database, change: Change) -> list[Change]:
    """Those before it that were not known where it was made. It must name what it had `seen`."""
    seen = {name: int(last) for name, last in (it.split(":") for it in change.fields["seen"])}
    own, earlier = change.id.partition(":")[0], around(db, change, "<")
    ids = (each.id.split(":") for each in earlier)
    return [
        each
        for each, (name, sequence) in zip(earlier, ids, strict=True)
        if name != own and int(sequence) > seen.get(name, 0)
    ]


def naming(db: Database, operation: str, field: str, values: Collection[str]) -> list[str]:
    """The subjects of such changes, with or without effect, whose private field is one of these."""
    value = f"json_extract(CAST(nullif(private, x'') AS TEXT), '$.{field}')"
    query = f"SELECT subject FROM journal WHERE operation = ? AND {value} {_AMONG}"
    return [subject for (subject,) in db.execute(query, [operation, _list(values)])]


def having(db: Database, operation: str, subjects: Collection[str]) -> list[str]:
    query = f"SELECT subject FROM journal WHERE +operation = ? AND subject {_AMONG}"
    return [subject for (subject,) in db.execute(query, [operation, _list(subjects)])]


def _cleared(
    db: Database, subjects: set[str], owners: Mapping[str, Merger]
) -> list[tuple[tuple[Any, ...], Change]]:
    """Empties the tables of every subject that must be made anew. Gives their changes in order."""
    facts = "clock, replica, sequence, position, void, conflict"
    query = f"SELECT {facts}, {COLUMNS} FROM journal WHERE format <= {FORMAT} AND subject {_AMONG}"
    found, done, fresh = [], set[str](), subjects
    while fresh:
        own = defaultdict[Merger, list[Change]](list)
        for row in db.execute(query, [_list(fresh)]).fetchall():
            if (change := journal.change_of(row[6:])).operation in owners:
                own[owners[change.operation]].append(change)
                found.append((row[:6], change))
        done |= fresh
        fresh = {it for each, changes in own.items() for it in each.entangled(db, changes)} - done
        for each, changes in own.items():
            each.clear(db, changes)
    return sorted(found, key=lambda each: each[0][:3])


def _list(values: Iterable[str]) -> str:
    return msgspec.json.encode(list(values)).decode()
