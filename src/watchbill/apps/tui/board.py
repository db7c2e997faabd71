"""What is on screen: the list, the detail and the preview, kept current."""

import asyncio
from functools import partial

from rich.text import Text
from textual import on
from textual.app import App, ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message
from textual.widgets import Static

from watchbill.apps.feed import UPDATED, Feed
from watchbill.apps.tui import words
from watchbill.apps.tui.backend import Lane
from watchbill.apps.tui.entry_list import EntryList
from watchbill.apps.tui.foot import Foot
from watchbill.apps.tui.preview import Preview
from watchbill.apps.tui.prompt import Prompt
from watchbill.apps.tui.rows import Snapshot, View
from watchbill.core import pause
from watchbill.core.context import Context
from watchbill.core.errors import explained
from watchbill.core.text import one_line, safe
from watchbill.features.inbox.rules import matches

_READ_AT_LENGTH = ("decision", "proposal", "knowledge")


class Changed(Message):
    def __init__(self, problem: str) -> None:
        super().__init__()
        self.problem = problem


class Board(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (116, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (16, "-tall")]  # noqa: RUF012

    def __init__(self, ctx: Context) -> None:
        super().__init__(ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"
        self._ctx = ctx
        self._reading = Lane(ctx)
        self._snapshot = Snapshot({View.SESSIONS: []}, 0)
        self._view, self._with_hidden = View.INBOX, False
        self._stale = asyncio.Event()
        self._acted_on = ""
        self._expected = True  # The selection last moved because of what the user did.
        self._list, self._preview = EntryList(ctx.clock), Preview(Lane(ctx))
        self._words = Static(markup=False)
        self._detail = VerticalScroll(self._words, id="detail")
        self._filter, self._composer = Prompt(), Prompt()
        self._problem, self._foot = Static(id="problem"), Foot()

    def compose(self) -> ComposeResult:
        yield self._problem
        yield Horizontal(self._list, self._detail, id="top")
        yield from (self._preview, self._filter, self._composer, self._foot)

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())
        self.set_interval(1, self._list.refresh)  # For the waiting times.
        Feed(self._ctx.paths, self._changed).start()

    def _changed(self, problem: str) -> None:
        self.post_message(Changed(problem))

    def on_changed(self, change: Changed) -> None:
        if pause.is_outdated() and not self._composer.line.value:  # A draft would be lost.
            self.exit(return_code=UPDATED)
        self._warn(change.problem)
        self._stale.set()

    async def _keep_current(self) -> None:
        first = True
        while await self._stale.wait():
            self._stale.clear()
            try:
                in_ledger = self._view is View.LEDGER
                snapshot = await self._reading.snapshot(
                    self._filter.text.strip() if in_ledger else None
                )
            except Exception as error:
                self._warn(str(explained(error)))
                continue
            if first or snapshot != self._snapshot:
                is_arrival = View.LEDGER in snapshot.rows.keys() - self._snapshot.rows.keys()
                self._snapshot, selected = snapshot, self._list.selected
                self._expected = first or bool(selected and selected.id == self._acted_on)
                self._fill(by_user=is_arrival)
            first = False

    def _fill(self, *, by_user: bool = True) -> None:
        wanted = self._filter.text.casefold().split()
        everything = self._snapshot.rows.get(self._view, [])
        all_of_them = self._with_hidden or self._view is not View.INBOX
        rows = [entry for entry in everything if all_of_them or not entry.hidden]
        running = len(self._snapshot.rows[View.SESSIONS])
        waits = len(self._snapshot.rows.get(View.WAITING, ()))
        empty = words.empty(running, filtered=bool(wanted))
        if self._view is View.WAITING and not waits:
            empty = "You wait on nobody."
        if self._view is not View.LEDGER:  # That is filtered by a search of the store.
            rows = [entry for entry in rows if matches(entry, wanted)]
        elif not wanted:
            empty = words.EMPTY_LEDGER * (View.LEDGER in self._snapshot.rows)
        self._list.with_cost = self._view is not View.INBOX  # There, the title needs the room.
        self._list.show(rows, empty, by_user=by_user)
        self._list.entitle(partial(words.tabs, self._view, self._snapshot.waiting, running, waits))
        hidden = sum(bool(entry.hidden) for entry in everything) * (not all_of_them)
        self._list.border_subtitle = f"{hidden} hidden: h" if hidden else ""
        self._show_hints()

    @on(EntryList.Selected)
    def _show_selected(self) -> None:
        entry = self._list.selected
        self._detail.border_title = words.heading(entry) if entry else ""
        self._words.update(words.detail(entry, self._ctx.home) if entry else "")
        self._detail.scroll_home(animate=False, immediate=True)
        self._preview.follow(entry)
        self.screen.set_class(bool(entry and entry.type in _READ_AT_LENGTH), "-reading")
        self._show_hints()

    def _show_hints(self) -> None:
        actions = self._list.selected.actions if self._list.selected else ()
        other = self._snapshot.after(self._view).lower()
        ordered = sorted(actions, key=lambda action: action.key.isupper())
        first_keys = {a.label or a.name: a.key for a in reversed(ordered)}
        keys = [(a.key, name) for a in ordered if first_keys[name := a.label or a.name] == a.key]
        self._foot.offer([*keys, ("v", other), ("/", "filter"), ("q", "quit"), ("?", "keys")])

    def _warn(self, problem: str) -> None:
        if problem or self._problem.display:
            self._problem.update(Text(safe(one_line(problem, 400))))
            self._problem.display = bool(problem)
