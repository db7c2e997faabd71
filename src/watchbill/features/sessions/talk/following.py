"""Staying with a row of the outbox while the daemon works on it."""

import time
from collections.abc import Callable

from watchbill.adapters.host import daemon
from watchbill.core import outbox, spool
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.outbox import Row


def follow(ctx: Context, row_id: str, is_settled: Callable[[Row], bool], seconds: float) -> Row:
    spool.announce_change(ctx.paths)
    began = time.monotonic()
    while True:
        row = outbox.get(ctx.db, row_id)
        assert row
        waited = time.monotonic() - began
        if is_settled(row) or waited > seconds:
            return row
        if daemon.pid(ctx.paths) is None:
            raise Refused(
                f"The daemon has stopped. It keeps {row_id}, and goes on with it when it is back.",
                remedy="Run `watchbill up`, and do not send it again.",
            )
        time.sleep(0.01 if waited < 2 else 0.1)
