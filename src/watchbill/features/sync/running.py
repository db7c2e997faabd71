"""One round: read the store, merge, pack what is new, and send it."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from watchbill.adapters import stores
from watchbill.adapters.host import tokens
from watchbill.adapters.stores.interface import Store
from watchbill.core import journal, journal_writer
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED, Misuse, Refused, explained
from watchbill.core.files import locked
from watchbill.features.sync import keys, merging, packing, reading, table
from watchbill.features.sync.model import (
    REVOKED,
    ROSTERS,
    SERVICE,
    Log,
    Roster,
    State,
    file_of,
    machine_of,
)
from watchbill.features.sync.reading import Arrival, Reading


class Round(NamedTuple):
    received: int
    sent: int
    roster: Roster


def is_on(ctx: Context) -> bool:
    return bool(ctx.settings.sync.remote and tokens.known(ctx, SERVICE))


def require_on(ctx: Context) -> None:
    if not is_on(ctx):
        raise Refused(
            "This machine does not sync.",
            remedy="Begin with `watchbill sync init`, or add it with `watchbill sync restore`.",
        )


@contextlib.contextmanager
def opened(ctx: Context, remote: str = "") -> Iterator[Store]:
    """The store, for this process alone. By default it is the one in the settings."""
    if not remote:
        require_on(ctx)
    if remote and Path(remote).is_relative_to(ctx.paths.state):
        raise Misuse(
            "The remote must not lie in watchbill's own folder.",
            remedy="Give a place that outlasts this machine.",
        )
    ctx.paths.prepare()
    with locked(ctx.paths.lock_for(SERVICE), wait=True):
        if not remote:  # A move or a stop may have had the lock, and a job's settings are fixed.
            require_on(now := dataclasses.replace(ctx, fixed_settings=None))
            remote = stores.address(now.settings.sync.remote, ctx.home, ctx.home)
        yield stores.connect(remote, ctx.paths.state / SERVICE, ctx.daemon_env or ctx.env)


def once(ctx: Context) -> Round:
    with opened(ctx) as store:
        return through(ctx, store)


def when_due(ctx: Context) -> float | None:
    """Any change to the store wakes the job, and most are not the journal's."""
    if not is_on(ctx):
        return None
    state, every = table.state(ctx.db), ctx.settings.sync.seconds
    has_news = journal.end(ctx.db) != state.packed and not state.is_outdated
    if not (has_news or state.failure) and 0 <= (age := ctx.clock() - state.synced_at) < every:
        return every - age
    once(ctx)
    return None


def through(ctx: Context, store: Store) -> Round:
    try:
        return _through(ctx, store)
    except EXPECTED as error:
        state = table.state(ctx.db)
        if (failure := str(explained(error))) not in (state.failure, "\n".join(REVOKED)):
            state.failure = failure
            table.put_state(ctx.db, state)
        raise


def _through(ctx: Context, store: Store) -> Round:
    own, state = keys.own(ctx), table.state(ctx.db)
    names = store.listing(reading.finished(state))
    trust = _trust(ctx, store, names, own)
    roster, state.machine = trust.roster, own.id
    state.machines = {name: each.name for name, each in roster.trusted.items()}
    if trust.is_shut_out or own.id not in state.machines:
        state.machines.pop(own.id, None)
        table.put_state(ctx.db, state)
        raise Refused(REVOKED[0], remedy=REVOKED[1])
    untrusted, found = _cut_revoked(state, roster), Reading(state, roster)
    found.read(store, names, table.unsent(ctx.db))
    state.problems = sorted([*trust.problems, *found.problems])
    state.is_outdated, now = trust.is_outdated or found.is_outdated, ctx.clock()
    for each in found.arrivals:
        _note(state, each, now)
    state.synced_at, state.failure = now, ""
    files = {file_of(*it[:2]): it.data for it in found.arrivals if it.segment}
    rows = found.rows()
    with journal_writer.writing(ctx) as writer:
        if state.log != (log := f"{own.id}.{writer.replica()}"):
            state.log, state.log_began = log, now
            for each_log in state.logs.values():
                each_log.told = 0
        received = merging.merge(ctx, writer, state, rows)
        table.drop(ctx.db, untrusted)
        table.keep(ctx.db, files, sent=True)
        table.put_state(ctx.db, state)
    if state.is_outdated:
        return Round(received, 0, roster)
    packing.pack(ctx, state, roster, own.key)
    if unsent := table.unsent(ctx.db):
        store.write(unsent)
        table.mark_sent(ctx.db)
    sent, state.underway = state.underway, 0
    state.renewed_at = state.logs.get(state.log, Log()).at
    table.put_state(ctx.db, state)
    return Round(received, sent, roster)


def _trust(ctx: Context, store: Store, names: list[str], own: keys.Own) -> keys.Trust:
    """A roster that has been seen is kept, so the store cannot take a revocation back."""
    known, listed = table.rosters(ctx.db), {it for it in names if it.startswith(f"{ROSTERS}/")}
    trust = keys.trust(store.read(listed - known.keys()) | known, own.member, own.key)
    if listed.isdisjoint(trust.genuine):
        raise Refused(
            f"{ctx.settings.sync.remote} does not hold this sync's files.",
            remedy="If it is not mounted, mount it. To fill it anew, run `watchbill sync repair`.",
        )
    table.keep(ctx.db, {it: trust.genuine[it] for it in trust.genuine.keys() - known}, sent=True)
    return trust


def _cut_revoked(state: State, roster: Roster) -> list[str]:
    """What was taken from a machine just before its revocation, the others must get from here."""
    untrusted = []
    for name, log in state.logs.items():
        counted = roster.counted(name, log.number)
        untrusted += [file_of(name, number) for number in range(counted + 1, log.number + 1)]
        log.number = counted
    state.resend |= bool(untrusted)
    return untrusted


def _note(state: State, it: Arrival, now: float) -> None:
    log = state.logs.setdefault(it.log, Log())
    log.number = it.number
    if it.segment:
        # It was written since the last look, whatever its writer's clock says.
        log.at, log.lease = min(max(it.segment.at, state.synced_at), now), it.segment.lease
        log.ahead = lead if (lead := it.segment.at - now) > journal_writer.AHEAD_SECONDS else 0
        if machine_of(it.log) in state.machines:
            state.lease = max(state.lease, log.lease)
