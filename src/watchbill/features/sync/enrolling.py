"""Beginning a sync, and adding or removing a machine. All but stopping take the recovery key."""

import contextlib
import shutil
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from watchbill.adapters import stores
from watchbill.adapters.host import daemon, tokens
from watchbill.adapters.sealing import Key
from watchbill.core import journal, replication, settings_file
from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.files import locked
from watchbill.core.home import absolute
from watchbill.core.operations import as_message
from watchbill.core.store import durable
from watchbill.core.text import one_line, without_controls
from watchbill.features.sync import keys, leasing, table
from watchbill.features.sync.model import (
    ROSTERS,
    SERVICE,
    Claim,
    Machine,
    Roster,
    State,
    machine_of,
)
from watchbill.features.sync.operations import Synced, not_empty, synced, syncing

if TYPE_CHECKING:
    from watchbill.adapters.stores.interface import Store

Remote = Annotated[str, "A git repository that ends in .git, a folder, or an rclone remote."]
Recovery = Annotated[str, "The file with the recovery key."]
Name = Annotated[str, "What your other machines call this one. By default its host name."]
NOT_RESTORED = (
    "What never leaves a machine does not come back: your prompts and quotes, facts about people,"
    " standing approvals, logins, settings, usage, and the workers with their worktrees."
)


@syncing("sync init")
def init(
    ctx: Context,
    remote: Remote,
    *,
    recovery: Annotated[str, "The file to write the recovery key to. It is needed."] = "",
    name: Name = "",
) -> Synced:
    """Begin to keep the journal, encrypted, in an empty remote."""
    from watchbill.features.sync import running

    address, file = _require_off(ctx, remote), _file(ctx, recovery)
    if any(file.resolve().is_relative_to(it.resolve()) for it in (Path(address), ctx.paths.state)):
        raise Misuse(
            "The recovery key must not lie in the remote, or in watchbill's own folder.",
            remedy="Give another place, and then keep it off this machine.",
        )
    with running.opened(ctx, address) as store:
        # One that is there is never overwritten. It may be from a try that was cut short.
        member = keys.read_recovery(file) if file.exists() else Key.new()
        names, trust = store.listing(), keys.trust(_rosters(store), member.signer, member)
        if strangers := set(names) - trust.genuine.keys():
            if not any(each.startswith(f"{ROSTERS}/") for each in names):
                raise not_empty(address, strangers)
            raise Refused(
                f"{address} holds a sync already.",
                remedy="Add this machine with `watchbill sync restore`, or give an empty one.",
            )
        if not file.exists():
            keys.write_recovery(file, member, address)
        roster = trust.roster if trust.genuine else Roster(keys=[Key.new().secret])
        roster.revoked |= {each: {} for each in roster.trusted}  # That try's, which wrote nothing.
        _enrol(ctx, store, address, roster, trust.genuine, member, name, is_first=True)
        keep = f"The recovery key is in {file}. Keep it off this machine: only it can restore."
        return synced(ctx, running.through(ctx, store), keep, *_when(ctx))


@syncing("sync restore")
def restore(ctx: Context, remote: Remote, *, recovery: Recovery = "", name: Name = "") -> Synced:
    """Fill a new machine from the remote, and go on syncing with it."""
    _require_off(ctx, remote)
    if journal.end(ctx.db):
        raise Refused(
            "This machine has a ledger of its own.",
            remedy="`watchbill sync join` merges the two, on every machine and for good.",
        )
    done = join(ctx, remote, recovery=recovery, name=name)
    done.notes.insert(0, NOT_RESTORED)
    return done


@syncing("sync join")
def join(ctx: Context, remote: Remote, *, recovery: Recovery = "", name: Name = "") -> Synced:
    """Like restore, for a machine that has a ledger. The two are merged."""
    from watchbill.features.sync import running

    address, member = _require_off(ctx, remote), keys.read_recovery(_file(ctx, recovery))
    with running.opened(ctx, address) as store:
        if not (rosters := _rosters(store)):
            raise Refused(f"{address} holds no sync.", remedy="Give the remote of `sync init`.")
        trust = keys.trust(rosters, member.signer, member)
        if trust.is_outdated:
            raise Refused("A newer watchbill wrote that remote.", remedy="Run `watchbill update`.")
        if not trust.genuine:
            raise Refused(
                f"That key does not fit {address}, or its list of machines is damaged.",
                remedy="Give the file that `sync init` wrote for this remote.",
            )
        _enrol(ctx, store, address, trust.roster, trust.genuine, member, name)
        done = running.through(ctx, store)
    why = leasing.why_not_here(table.state(ctx.db), ctx.clock())
    lease = f"No chores run here, because {why}. `watchbill sync lease` brings it here."
    return synced(ctx, done, lease, *_when(ctx))


@syncing("sync revoke")
def revoke(
    ctx: Context,
    machine: Annotated[str, "Its name or id, as `watchbill sync status` gives them."],
    *,
    recovery: Recovery = "",
) -> Synced:
    """Stop trusting a machine, and change the key so that it cannot read what comes after."""
    from watchbill.features.sync import running

    member = keys.read_recovery(_file(ctx, recovery))
    with running.opened(ctx) as store:
        if member.signer != keys.own(ctx).member:
            raise Refused("That is not this sync's recovery key.", remedy="Give the one that is.")
        before, state = running.through(ctx, store), table.state(ctx.db)
        roster, wanted = before.roster, machine.strip().casefold()
        found = [it for it, name in state.machines.items() if wanted in (it, name.casefold())]
        if len(found := [it for it in found if it != state.machine]) != 1:
            what = "several machines" if found else "no other machine"
            raise Refused(
                f"{one_line(machine, 60)!r} names {what}.",
                remedy="Give an id from `watchbill sync status`.",
            )
        ends = {name: it.number for name, it in state.logs.items() if machine_of(name) in found}
        roster.revoked[found[0]] = ends
        roster.keys.append(Key.new().secret)
        store.write(keys.signed(roster, table.rosters(ctx.db), member))
        running.through(ctx, store)
    note = "It can still read what was sent until now. Take away its access to the remote too."
    return synced(ctx, before, f"{state.name_of(found[0])} is revoked. {note}")


@syncing("sync stop", show=as_message, failed=None)
def stop(ctx: Context) -> str:
    """Stop syncing on this machine. It keeps its ledger, and the remote stays as it is."""
    from watchbill.features.sync import running

    if not (ctx.settings.sync.remote or tokens.known(ctx, SERVICE)):
        return "This machine does not sync."
    last = "Its latest changes could not be sent."
    with contextlib.suppress(Refused, OSError):
        running.once(ctx)
        last = last * table.state(ctx.db).is_outdated
    ctx.paths.prepare()
    with locked(ctx.paths.lock_for(SERVICE), wait=True):
        settings_file.put(ctx.paths.settings, (SERVICE, "remote"), "")
        tokens.forget(ctx, SERVICE)
        table.clear(ctx.db)
        shutil.rmtree(ctx.paths.state / SERVICE, ignore_errors=True)
    return f"This machine no longer syncs, and runs chores on its own. {last}".strip()


def _require_off(ctx: Context, remote: str) -> str:
    if ctx.settings.sync.remote and tokens.known(ctx, SERVICE):
        raise Refused(
            f"This machine syncs with {ctx.settings.sync.remote} already.",
            remedy="Run `watchbill sync now`. To change the remote, run `watchbill sync move`.",
        )
    return stores.address(remote, ctx.folder, ctx.home)


def _file(ctx: Context, given: str) -> Path:
    if not given.strip():
        raise Misuse("The recovery key's file is needed.", remedy="Add --recovery FILE.")
    return Path(absolute(given, ctx.folder, ctx.home))


def _rosters(store: "Store") -> dict[str, bytes]:
    return store.read([name for name in store.listing() if name.startswith(f"{ROSTERS}/")])


def _enrol(
    ctx: Context,
    store: "Store",
    address: str,
    roster: Roster,
    earlier: dict[str, bytes],
    member: Key,
    name: str,
    *,
    is_first: bool = False,
) -> None:
    """The setting comes last, so a try that is cut short can be made again."""
    own = keys.Own(Key.new(), member.signer)
    if tokens.known(ctx, SERVICE) and not table.state(ctx.db).machine:
        with contextlib.suppress(Refused):  # That try's key, or it would stay on the list.
            own = tried if (tried := keys.own(ctx)).id in roster.trusted else own
    called = one_line(without_controls(name), 40) or socket.gethostname().partition(".")[0]
    roster.machines[own.id] = Machine(called, own.key.signer, own.key.recipient)
    store.write(keys.signed(roster, earlier, member))
    keys.keep_own(ctx, own)
    with durable(ctx.db):
        table.clear(ctx.db)
        state = State(joined_at=ctx.clock(), merged=journal.end(ctx.db))
        state.lease = Claim(1, own.id) if is_first else Claim()
        state.resend = replication.has_arrivals(ctx.db)
        table.put_state(ctx.db, state)
    settings_file.put(ctx.paths.settings, (SERVICE, "remote"), address)


def _when(ctx: Context) -> list[str]:
    return [] if daemon.pid(ctx.paths) else ["The daemon keeps it in step: run `watchbill up`."]


ALL = (init, restore, join, revoke, stop)
