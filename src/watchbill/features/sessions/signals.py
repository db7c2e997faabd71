"""Applying hook signals from the spool, each exactly once."""

from watchbill.adapters import agents
from watchbill.adapters.agents.interface import Hook
from watchbill.adapters.host import processes
from watchbill.core import spool
from watchbill.core.context import Context
from watchbill.features.sessions import table
from watchbill.features.sessions.checks import DROPPED, UNREADABLE
from watchbill.features.sessions.watcher import Watcher


def drain(watcher: Watcher, ctx: Context) -> float | None:
    """Apply one batch. Asks to be run again at once until the spool is empty."""
    signals = spool.read(ctx.paths, ctx.clock())
    if not signals:
        if (mark := spool.overflow_mark(ctx.paths)).exists():
            table.count_signal(ctx.db, DROPPED, ctx.clock())
            spool.discard([mark])
        return None
    if not watcher.ready:
        watcher.sweep(ctx)
    # A receipt commits with its signal's effect, and outlives the file. So a crash between the
    # commit and the removal of the file does not apply the signal again.
    applied = table.receipts(ctx.db)
    fresh = [(signal, _parse(signal)) for signal in signals if signal.receipt not in applied]
    for latest in {signal.sender: (signal, hook) for signal, hook in fresh if hook}.values():
        _make_known(watcher, ctx, *latest)
    with watcher.holding:
        owners = [hook and watcher.claimant(signal, hook) for signal, hook in fresh]
        for each in {id(owner): owner for owner in owners if owner}.values():
            each.poll(each.pane, stirred=True)
        with watcher.saving(ctx):
            table.add_receipts(ctx.db, [signal.receipt for signal, _ in fresh])
            for (signal, hook), owner in zip(fresh, owners, strict=True):
                table.count_signal(ctx.db, signal.agent if hook else UNREADABLE, signal.at)
                if hook and owner:
                    owner.hear(hook, signal.at, ctx.clock())
            table.drop_receipts(ctx.db, spool.without_file(applied, ctx.paths))
        watcher.unclaimed += [
            (signal._replace(payload=b""), hook)
            for (signal, hook), owner in zip(fresh, owners, strict=True)
            if hook and not owner
        ]
    spool.discard(signal.path for signal in signals)
    return 0


def _parse(signal: spool.Signal) -> Hook | None:
    agent = agents.installed().get(signal.agent)
    try:
        return agent.parse(signal.payload) if agent else None
    except (ValueError, RecursionError):
        return None


def _make_known(watcher: Watcher, ctx: Context, signal: spool.Signal, hook: Hook) -> None:
    """A hook can come before the look that would have found its session."""
    if watcher.claimant(signal, hook) or watcher.discovery.is_passed(signal.sender):
        return
    if agents.installed()[signal.agent].recognises(processes.arguments(signal.sender)):
        watcher.sweep(ctx)
        if not watcher.claimant(signal, hook):
            watcher.sweep(ctx, suspects=[signal.sender])
