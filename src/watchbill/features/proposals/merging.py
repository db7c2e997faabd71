"""What becomes of decisions on a proposal that machines made without knowing of each other."""

import contextlib
from collections.abc import Iterator, Sequence

from watchbill.core import journal_writer, outbox, replication
from watchbill.core.context import Context
from watchbill.core.journal import Change
from watchbill.core.replication import FINE, NEEDLESS, Merger, Verdict
from watchbill.core.store import Database
from watchbill.features.proposals import desk, table
from watchbill.features.proposals.model import MAY_BE_OUT, State

_TRIED = (State.STALE, State.FAILED)
_NOT_SENT = (State.REJECTED, State.WITHDRAWN, *_TRIED)


class OfProposals(Merger):
    operations = table.APPLIERS
    tables = ("proposals",)

    def judge(self, db: Database, change: Change) -> Verdict:
        found = db.execute("SELECT state FROM proposals WHERE id = ?", [change.subject]).fetchone()
        if change.operation == table.MAKE:
            return Verdict(True, "Two machines gave two proposals this id.") if found else FINE
        state, wanted = found[0], change.fields["state"]
        if state == change.fields["before"]:
            if wanted == State.APPROVED and replication.unseen(db, change):
                return Verdict(True, "It was edited on one machine, and approved on another.")
            return FINE
        if wanted in MAY_BE_OUT:
            return _gone_out(state, wanted)
        if wanted == state != State.PENDING or (wanted in _NOT_SENT and state in _NOT_SENT):
            return NEEDLESS
        what = "edit" if wanted == change.fields["before"] else f"move to {wanted}"
        return Verdict(True, f"Its {what} came late: it was {state}.")

    def clear(self, db: Database, changes: Sequence[Change]) -> None:
        db.executemany("DELETE FROM proposals WHERE id = ?", {(it.subject,) for it in changes})

    def wish(self, change: Change) -> object:
        return change.fields.get("state")

    @contextlib.contextmanager
    def following(
        self, ctx: Context, writer: journal_writer.Writer, ids: set[str]
    ) -> Iterator[None]:
        """An approval that is overtaken is called off. If it is too late, that is recorded."""
        approved = [it for it in table.in_states(ctx.db, (State.APPROVED,)) if it.id in ids]
        yield
        for was in approved:
            now, row = table.get(ctx.db, was.id), outbox.get(ctx.db, was.errand)
            if not (now and row) or now.errand == row.id or now.state is State.DONE:
                continue
            if row.state == outbox.State.QUEUED:
                outbox.update(ctx.db, row, state=outbox.State.CANCELLED)
            elif row.state not in (outbox.State.FAILED, outbox.State.CANCELLED):
                why = f"It was on its way when another machine had it as {now.state}."
                step = {"before": now.state, "state": State.UNKNOWN, "errand": row.id, "why": why}
                writer.record(table.MOVE, was.id, None, **step, **desk.as_approved(was))


def _gone_out(state: str, wanted: str) -> Verdict:
    if state in (wanted, State.DONE) or (wanted == State.UNKNOWN and state in _TRIED):
        return NEEDLESS
    if state in (State.APPROVED, State.UNKNOWN):
        return FINE
    has = "has" if wanted == State.DONE else "may have"
    return Verdict(False, f"It {has} gone out as approved, though another machine had it {state}.")
