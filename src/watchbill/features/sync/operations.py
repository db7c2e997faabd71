"""Syncing by hand, moving the lease, and checking or mending the store."""

import contextlib
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Annotated

from msgspec import Struct

from watchbill.adapters import stores
from watchbill.core import journal_writer, settings_file
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.text import plural
from watchbill.features.sync import leasing, status, table
from watchbill.features.sync.model import GROUP, ROSTERS, Claim, Problem, place_of

if TYPE_CHECKING:
    from watchbill.adapters.stores.interface import Store
    from watchbill.features.sync.running import Round


class Synced(Struct):
    received: int
    sent: int
    is_whole: bool  # Nothing waits behind a problem.
    problems: list[str]
    notes: list[str]


def synced(ctx: Context, done: "Round", *notes: str) -> Synced:
    state = table.state(ctx.db)
    is_whole = not (state.is_outdated or any(each.blocks for each in state.problems))
    return Synced(done.received, done.sent, is_whole, status.told(ctx, state), list(notes))


def show_synced(it: Synced, ctx: Context) -> Output:
    counts = f"Received {plural(it.received, 'change')}, and sent {it.sent}."
    return [counts, *it.notes, *it.problems]


def is_partial(it: Synced) -> bool:
    return not it.is_whole


syncing = partial(
    operation,
    group=GROUP,
    show=show_synced,
    current=False,
    local=True,
    user_only=True,
    failed=is_partial,
    doing="Syncing",
)


@syncing("sync now")
def now(
    ctx: Context,
    *,
    without: Annotated[str, "Give up a missing or damaged file, and its changes."] = "",
) -> Synced:
    """Take in your other machines' changes, and send this one's."""
    from watchbill.features.sync import running

    with running.opened(ctx) as store:
        if without:
            state = table.state(ctx.db)
            if state.is_outdated or not any(p.file == without and p.blocks for p in state.problems):
                raise Misuse("Nothing waits for that file.", remedy="See `watchbill sync status`.")
            state.given_up.add(without)
            table.put_state(ctx.db, state)
        return synced(ctx, running.through(ctx, store))


@syncing("sync lease")
def lease(
    ctx: Context,
    *,
    force: Annotated[
        bool, "Do not wait for its holder to hear of it. For one that is off."
    ] = False,
) -> Synced:
    """Make this the machine that runs chores, learning, the mate and proposals."""
    from watchbill.features.sync import running

    with running.opened(ctx) as store:
        before, state = running.through(ctx, store), table.state(ctx.db)
        if state.is_outdated:
            raise Refused("This watchbill is too old to take it.", remedy="Run `watchbill update`.")
        if state.lease.machine != state.machine:
            state.lease = Claim(state.lease.term + 1, state.machine)
        state.forced = state.lease.term if force else state.forced
        table.put_state(ctx.db, state)
        running.through(ctx, store)
    why = leasing.why_not_here(table.state(ctx.db), ctx.clock())
    waits = f"It takes effect shortly: {why}. If that machine is off, add --force."
    return synced(ctx, before, waits if why else "This machine has the lease.")


class Verified(Struct):
    hash: str
    changes: int
    files: int
    problems: list[str]


def _show_verified(it: Verified, ctx: Context) -> Output:
    counts = f"{plural(it.changes, 'change')} in {plural(it.files, 'file')}"
    ending = "`watchbill sync repair` mends that." if it.problems else "Nothing is wrong."
    return [f"State {it.hash}: {counts}.", *it.problems[: status.LISTED], ending]


@syncing("sync verify", show=_show_verified, failed=lambda it: bool(it.problems))
def verify(ctx: Context) -> Verified:
    """Check every file of the remote, and give a hash that is the same on machines in step."""
    from watchbill.features.sync import merging, running

    with running.opened(ctx) as store:
        unsent = table.unsent(ctx.db)
        own = {name: data for name, data in table.files(ctx.db).items() if name not in unsent}
        problems, found = list(map(str, _differing(store, own))), merging.fingerprint(ctx)
    problems += [] if found.agrees else ["A new machine would judge some changes differently."]
    return Verified(found.hash, found.changes, len(own), problems)


@syncing("sync repair")
def repair(ctx: Context) -> Synced:
    """Put back what the remote lacks or has damaged, and merge every change anew."""
    from watchbill.features.sync import merging, running

    with running.opened(ctx) as store:
        note = _fill(ctx, store)
        if not merging.fingerprint(ctx).agrees:
            with journal_writer.writing(ctx) as writer:
                merging.settle(ctx, writer, 0)
        return synced(ctx, running.through(ctx, store), note)


@syncing("sync move")
def move(
    ctx: Context, remote: Annotated[str, "The new git repository, folder or rclone remote."]
) -> Synced:
    """Copy everything to another remote, and sync with that from now on."""
    from watchbill.features.sync import running

    address = stores.address(remote, ctx.folder, ctx.home)
    with contextlib.suppress(Refused):  # The old one may be gone, which is a reason to move.
        running.once(ctx)
    running.require_on(ctx)
    with running.opened(ctx, address) as store:
        note = _fill(ctx, store)
        settings_file.put(ctx.paths.settings, ("sync", "remote"), address)
        others = "Run the same on each other machine." * (len(table.state(ctx.db).machines) > 1)
        return synced(ctx, running.through(ctx, store), f"{note} {others}".strip())


def _differing(store: "Store", own: dict[str, bytes]) -> list[Problem]:
    there = store.read(own.keys() & store.listing())
    wrong = (name for name, data in own.items() if there.get(name) != data)
    return sorted(Problem(it, "is damaged" if it in there else "is missing") for it in wrong)


def not_empty(remote: str, names: Collection[str]) -> Refused:
    return Refused(
        f"{remote} holds other files, such as {min(names)}.",
        remedy="Give an empty one, such as a new folder inside it.",
    )


def _fill(ctx: Context, store: "Store") -> str:
    own, names = table.files(ctx.db), store.listing()
    rosters = {each for each in names if each.startswith(f"{ROSTERS}/")}
    if rosters and rosters.isdisjoint(own):
        raise Refused("That remote holds another sync.", remedy="Give an empty one.")
    if names and not rosters and not any(map(place_of, names)):
        raise not_empty("That remote", names)
    if wrong := _differing(store, own):
        store.write({each.file: own[each.file] for each in wrong})
    return f"Copied {plural(len(wrong), 'file')} to the remote."


ALL = (now, lease, verify, repair, move)
