"""The inbox on screen: the list, the detail and the preview."""

import asyncio
import subprocess
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.actions import SkipAction
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input, Static

from watchbill.adapters.host.navigation import Jump
from watchbill.apps.tui import words
from watchbill.apps.tui.backend import Lane, Snapshot, View
from watchbill.apps.tui.entry_list import EntryList
from watchbill.apps.tui.feed import Feed
from watchbill.apps.tui.help import Help
from watchbill.apps.tui.preview import Preview
from watchbill.core.context import Context
from watchbill.core.entries import Action, Entry
from watchbill.core.errors import explained
from watchbill.core.text import one_line, plural, safe

# A key that comes this soon after the selection moved by itself was meant for the entry before.
SETTLE_SECONDS = 0.5
MESSAGE_SECONDS = 6


class Changed(Message):
    def __init__(self, problem: str) -> None:
        super().__init__()
        self.problem = problem


class InboxApp(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (116, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (16, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        ("j,down", "move(1)"),
        ("k,up", "move(-1)"),
        ("ctrl+d,pagedown", "page(1)"),
        ("ctrl+u,pageup", "page(-1)"),
        ("home", "move(-1000000)"),
        ("G,end", "move(1000000)"),
        ("J", "scroll_detail(2)"),
        ("K", "scroll_detail(-2)"),
        ("l,right", "focus('detail')"),
        ("escape,left", "back"),
        # At once, or the letters typed right after it would be taken as commands.
        Binding("slash", "filter", priority=True),
        ("v", "switch_view"),
        ("h", "toggle_hidden"),
        ("u", "undo"),
        ("r", "reload"),
        ("question_mark", "help"),
        ("q,ctrl+c", "quit"),
    ]

    def __init__(self, ctx: Context, *, once: bool) -> None:
        super().__init__(ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"
        self._ctx, self._once = ctx, once
        self._reading, self._acting = Lane(ctx), Lane(ctx)
        self._snapshot = Snapshot({view: [] for view in View}, 0)
        self._view, self._with_hidden = View.INBOX, False
        self._stale = asyncio.Event()
        self._last_key, self._marked, self._acted_on = "", "", ""
        self._message: Timer | None = None
        self._list, self._preview = EntryList(ctx.clock), Preview(Lane(ctx))
        self._words = Static(markup=False)
        self._detail = VerticalScroll(self._words, id="detail")
        self._filter = Input(compact=True, select_on_focus=False)
        self._filter_row = Horizontal(Static(" / "), self._filter, id="filter-row")
        self._problem, self._foot = Static(id="problem"), Static(id="foot")

    def compose(self) -> ComposeResult:
        yield self._problem
        yield Horizontal(self._list, self._detail, id="top")
        yield from (self._preview, self._filter_row, self._foot)

    def on_mount(self) -> None:
        self.run_worker(self._keep_current())
        self.set_interval(1, self._list.refresh)  # For the waiting times.
        Feed(self._ctx.paths, self._changed).start()

    def _changed(self, problem: str) -> None:
        self.post_message(Changed(problem))

    def on_changed(self, change: Changed) -> None:
        self._warn(change.problem)
        self._stale.set()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_hints)

    async def _keep_current(self) -> None:
        first = True
        while await self._stale.wait():
            self._stale.clear()
            try:
                snapshot = await self._reading.snapshot()
            except Exception as error:
                self._warn(str(explained(error)))
                continue
            if first or snapshot != self._snapshot:
                self._snapshot, selected = snapshot, self._list.selected
                self._fill(by_user=first or bool(selected and selected.id == self._acted_on))
            first = False

    def _fill(self, *, by_user: bool = True) -> None:
        wanted = self._filter.value.casefold().split()
        everything = self._snapshot.rows[self._view]
        all_of_them = self._with_hidden or self._view is View.SESSIONS
        rows = [e for e in everything if (all_of_them or not e.hidden) and _matches(e, wanted)]
        running = len(self._snapshot.rows[View.SESSIONS])
        if wanted:
            empty = "Nothing matches.\nEsc clears the filter."
        elif running:
            empty = f"Nothing needs you.\nWatching {plural(running, 'session')}: v lists them."
        else:
            empty = "No agent is running.\nStart one in tmux, or try\n`watchbill demo`."
        self._list.show(rows, empty, by_user=by_user)
        self._list.border_title = words.tabs(self._view, self._snapshot.waiting, running)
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
        self._show_hints()

    def _show_hints(self) -> None:
        if self._message is None:
            actions = self._list.selected.actions if self._list.selected else ()
            other = "sessions" if self._view is View.INBOX else "inbox"
            general = [("v", other), ("/", "filter"), ("q", "quit"), ("?", "keys")]
            pairs = [*((action.key, action.name) for action in actions), *general]
            self._foot.update(words.hints(pairs, self.size.width), layout=False)

    def _say(self, message: str, style: str = "") -> None:
        def expire() -> None:
            self._message = None
            self._show_hints()

        if self._message:
            self._message.stop()
        self._message = self.set_timer(MESSAGE_SECONDS, expire)
        self._foot.update(Text(f" {safe(one_line(message, 400))}", style), layout=False)

    def _warn(self, problem: str) -> None:
        if problem or self._problem.display:
            self._problem.update(Text(safe(one_line(problem, 400))))
            self._problem.display = bool(problem)

    def on_key(self, event: events.Key) -> None:
        """Keys that an entry brings with it, so that a new kind of entry needs no change here."""
        if self._filter.has_focus or isinstance(self.screen, Help):
            return
        previous, self._last_key = self._last_key, event.key
        if previous == event.key == "g":
            self.action_move(-1000000)
        elif event.key in list("123456789") and int(event.key) <= len(self._list.entries):
            self._list.move_to(int(event.key) - 1)
            self._open()
        elif event.key == "enter":
            self._open()
        elif action := self._action_for(event.key):
            if abs(self._ctx.clock() - self._list.moved_by_itself_at) < SETTLE_SECONDS:
                self._say(
                    "The selection has just changed. Press again if you mean this one.", "yellow"
                )
            else:
                self._perform(action)

    def _action_for(self, key: str) -> Action | None:
        actions = self._list.selected.actions if self._list.selected else ()
        return next((action for action in actions if action.key == key), None)

    @on(EntryList.Opened)
    def _open(self) -> None:
        if action := self._action_for("enter"):
            self._perform(action)
        elif self._list.selected:
            self._detail.focus()

    def _perform(self, action: Action) -> None:
        entry = self._list.selected
        if entry and action.key != "enter":
            self._acted_on, self._marked = entry.id, entry.subject
        self.run_worker(self._call(action.operation, action.arguments))

    async def _call(self, operation: str, arguments: dict[str, str]) -> None:
        try:
            result, said = await self._acting.call(operation, arguments)
        except Exception as error:
            self._acted_on = ""
            self._say(str(explained(error)), "red")
            return
        finally:
            self._stale.set()
        if not isinstance(result, Jump) or result.nested:
            self._say(said)
            return
        if result.attach:  # The inbox comes back when the user detaches.
            with self.suspend():
                subprocess.run(result.attach, env=self._ctx.env, check=False)
        if self._once:
            self.exit()

    def action_move(self, steps: int) -> None:
        if self._detail.has_focus:
            self.action_scroll_detail(steps)
        else:
            self._list.move_to(self._list.cursor + steps)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self._list.content_size.height // 2))

    def action_scroll_detail(self, lines: int) -> None:
        self._detail.scroll_relative(y=lines, animate=False, immediate=True)

    def action_filter(self) -> None:
        if self._filter.has_focus or isinstance(self.screen, Help):
            raise SkipAction
        self._filter_row.display = True
        self.screen.set_focus(self._filter)

    def on_input_changed(self) -> None:
        self._fill()

    def on_input_submitted(self) -> None:
        self._filter_row.display = bool(self._filter.value)
        self._list.focus()

    async def action_back(self) -> None:
        if self._once and self._list.has_focus and not self._filter.value:
            self.exit()
        if not self._detail.has_focus:
            self._filter.value, self._filter_row.display = "", False
        self._list.focus()

    def action_switch_view(self) -> None:
        views = list(View)
        self._view = views[(views.index(self._view) + 1) % len(views)]
        self._fill()

    def action_toggle_hidden(self) -> None:
        self._with_hidden = not self._with_hidden
        self._fill()

    async def action_undo(self) -> None:
        entry = self._list.selected
        if subject := entry.subject if entry and entry.hidden else self._marked:
            self._marked = ""
            self.run_worker(self._call("unmute", {"entry": subject}))

    def action_reload(self) -> None:
        async def reload() -> None:
            try:
                await self._acting.start_daemon()
            except Exception as error:
                self._say(str(explained(error)), "red")
            self._stale.set()

        self.run_worker(reload())

    def action_help(self) -> None:
        self.push_screen(Help())


def _matches(entry: Entry, wanted: list[str]) -> bool:
    text = " ".join([entry.name, entry.reason, entry.title, *entry.facts.values()]).casefold()
    return all(word in text for word in wanted)
