"""What `uninstall` must know of sync."""

from collections.abc import Iterator
from pathlib import Path

from watchbill.core.context import Context
from watchbill.core.feature import Trace
from watchbill.core.text import plural
from watchbill.features.sync import backlog, table


def traces(ctx: Context) -> Iterator[Trace]:
    if remote := ctx.settings.sync.remote:
        note = "`watchbill sync restore` reads it again, with your recovery file."
        yield Trace(f"the sync remote, {remote}", note, path=Path(remote))
        if unsent := backlog.count(ctx.db, table.state(ctx.db)):
            why = "It has changes that are nowhere else. Run `watchbill sync now`, or `sync stop`."
            yield Trace(f"{plural(unsent, 'change')} not yet synced", needs_data=why)
