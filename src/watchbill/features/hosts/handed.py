"""A task of this ledger that a host holds. It ends when its copy there does."""

import contextlib
from collections.abc import Sequence
from typing import Any

from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.text import one_line
from watchbill.features.hosts import table
from watchbill.features.ledger import book
from watchbill.features.ledger.book import Book
from watchbill.features.ledger.model import Extension, Item
from watchbill.features.ledger.views import View
from watchbill.features.workers.abroad import Abroad


class HandedTasks(Abroad, Extension):
    def start(self, ctx: Context, host: str, operation: str, given: dict[str, Any]) -> View:
        from watchbill.features.hosts import tasks

        return tasks.start(ctx, host, operation, given)

    def require_here(self, ctx: Context, item: Item) -> None:
        if handed := table.handed(ctx.db).get(item.id):
            raise Refused(
                f"{item.short} was handed to {handed.host}, as {handed.copy}.",
                remedy=f"Add `--host {handed.host}`. To take it back, run `watchbill task stop"
                f" {item.short}`, then `watchbill item move {item.short} accepted`.",
            )

    def moved(self, book: Book, item: Item) -> None:
        if item.state != "delegated":
            table.drop_handed(book.db, item.id)

    def arrived(self, book: Book, item: Item, before: Item | None) -> None:
        self.moved(book, item)

    def describe(self, ctx: Context, items: Sequence[Item]) -> dict[str, dict[str, Any]]:
        return {
            each.item: {"host": each.host, "activity": f"on {each.host}", "actions": ()}
            for each in table.handed(ctx.db).values()
        }


def has_ended(ctx: Context, host: str, copy: str, state: str) -> None:
    """A host can end only what was handed to it."""
    for each in table.handed(ctx.db).values():
        if (each.host, each.copy) == (host, copy):
            with contextlib.suppress(Refused), book.writing(ctx) as ledger:
                item, why = ledger.get(each.item), f"It is {one_line(state, 20)} on {host}."
                if state != "done" or ledger.finish(item, why).is_open:
                    ledger.move(item, "accepted", why)
