"""What keys do."""

import asyncio
import subprocess
from collections import deque
from concurrent.futures import Future, wait
from typing import Any

from textual import events, on
from textual.widgets import Input

from watchbill.adapters.host.navigation import Jump
from watchbill.apps.tui import words
from watchbill.apps.tui.backend import Lane
from watchbill.apps.tui.board import Board
from watchbill.apps.tui.entry_list import EntryList
from watchbill.apps.tui.keys import KEYS, TEXT_KEYS, Help
from watchbill.core.context import Context
from watchbill.core.entries import Action, Arguments
from watchbill.core.errors import explained

# A key that comes this soon after the selection moved by itself was meant for the entry before.
SETTLE_SECONDS = 0.5


class InboxApp(Board):
    def __init__(self, ctx: Context, *, once: bool) -> None:
        super().__init__(ctx)
        self._once, self._acting = once, Lane(ctx)
        self._last_key, self._marked = "", ""
        self._composing: Action | None = None
        self._undo: Action | None = None
        self._with_line: events.Key | None = None
        self._typed_ahead = deque[events.Event]()

    async def on_event(self, event: events.Event) -> None:
        """Keys are taken here, one by one. Bindings would let a later key overtake an earlier."""
        if event is self._with_line:
            await self._back_from_line(event)
        elif not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif self._with_line:
            self._typed_ahead.append(event)
        elif isinstance(event, events.Paste) or isinstance(self.screen, Help):
            await super().on_event(event)
        elif isinstance(self.focused, Input):
            await super().on_event(event)
            if event.is_forwarded and not event.is_printable:
                self._with_line = event
        elif not await self._take(event.key):
            await super().on_event(event)

    async def _back_from_line(self, event: events.Key) -> None:
        """A key that is no text returns once the line has all the text before it."""
        self._with_line = None
        if event.key == "enter":
            self._enter_line()
        elif event.key == "escape":
            await self.action_back()
        else:
            await super().on_event(event)
        while self._typed_ahead and not self._with_line:
            await self.on_event(self._typed_ahead.popleft())

    async def _take(self, key: str) -> bool:
        key = self._last_key = "gg" if self._last_key == key == "g" else key
        if key in KEYS:
            await self.run_action(KEYS[key])
        elif action := self._action_for(key):  # Entries bring their own keys.
            sudden = abs(self._ctx.clock() - self._list.moved_by_itself_at) < SETTLE_SECONDS
            # A key that opens the line always works, or the words after it would act as keys.
            if sudden and not action.text and (action.decides or not self._expected):
                self._foot.say(
                    "The selection has just changed. Press again if you mean this one.", "yellow"
                )
            elif action.whole and self._has_more_to_show():
                self.action_scroll_detail(max(1, self._detail.content_size.height - 1))
                self._foot.say(f"There is more of it. {key} approves once all is shown.", "yellow")
            else:
                self._perform(action)
        elif key in TEXT_KEYS:  # The words may come all the same, and must land somewhere.
            self._composing = None
            self._composer.open("This entry takes no text. Esc:")
        return key != "tab"

    def _has_more_to_show(self) -> bool:
        entry, box = self._list.selected, self._detail
        assert entry
        sent = words.to_be_sent(entry, self._ctx.home)
        lines = len(sent.wrap(self.console, max(1, self._words.content_size.width)))
        return box.scroll_y < min(box.max_scroll_y, lines - box.content_size.height)

    def _action_for(self, key: str) -> Action | None:
        entry = self._list.selected
        actions = entry.actions if entry else ()
        by_key = {action.key: action for action in reversed(actions)}
        acknowledges = key == "x" and entry and entry.type in ("alert", "notice")
        return by_key.get(key) or (by_key.get("d") if acknowledges else None)

    @on(EntryList.Opened)
    def _opened(self) -> None:
        self.action_open()

    def action_open(self, position: int = 0) -> None:
        if position > len(self._list.entries):
            return
        if position:
            self._list.move_to(position - 1)
        if action := self._action_for("enter"):
            self._perform(action)
        elif self._list.selected:
            self._detail.focus()

    def _perform(self, action: Action) -> None:
        entry = self._list.selected
        assert entry
        if action.text:  # It stays bound to this entry, wherever the list moves meanwhile.
            self._composing = action
            self._composer.open(f"{entry.name} · {action.label or action.name}:")
            self._foot.say("Enter sends it, Esc drops it.", "dim")
            return
        if action.key != "enter":
            is_mark = not (action.decides or action.takes_terminal)
            self._acted_on, self._marked = entry.id, entry.subject if is_mark else ""
            self._undo = action.undo
        call = self._acting.submit
        if action.takes_terminal:
            with self.suspend():
                wait([outcome := call(action.operation, action.arguments)])
        else:
            outcome = call(action.operation, action.arguments)
        self.run_worker(self._report(outcome))

    async def _submit(self, action: Action, text: str) -> None:
        if not await self._call(action.operation, action.arguments | {action.text: text}):
            self._composer.restore(text)

    async def _call(self, operation: str, arguments: Arguments) -> bool:
        return await self._report(self._acting.submit(operation, arguments))

    async def _report(self, outcome: Future[tuple[Any, str]]) -> bool:
        try:
            result, said = await asyncio.wrap_future(outcome)
        except Exception as error:
            self._acted_on = ""
            self._foot.say(str(explained(error)), "red")
            return False
        finally:
            self._stale.set()
        if not isinstance(result, Jump) or result.nested:
            self._foot.say(said)
            return True
        if result.attach:  # The inbox comes back when the user detaches.
            with self.suspend():
                subprocess.run(result.attach, env=self._ctx.env, check=False)
        if self._once:
            self.exit()
        return True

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
        self._filter.open("/")

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._filter.line:
            self._fill()
            self._stale.set()

    def _enter_line(self) -> None:
        if self.focused is self._filter.line:
            self._fill()  # The next key is meant for what is left.
            self._filter.display = bool(self._filter.text)
        elif self._composing and (text := self._composer.text.strip()):
            # If it is refused, the text is there again the next time that this line opens.
            self.run_worker(self._submit(self._composing, text))
            self._composer.close()
        else:
            return
        self.screen.set_focus(self._list)

    async def action_back(self) -> None:
        if self._composer.display:
            self._composer.close()
            self._foot.forget()
        elif self._filter.display and not self._detail.has_focus:
            self._filter.close()
        elif self._once and self._list.has_focus:
            self.exit()
        self.screen.set_focus(self._list)

    def action_switch_view(self) -> None:
        self._view = self._snapshot.after(self._view)
        self._fill()
        self._stale.set()

    def action_toggle_hidden(self) -> None:
        self._with_hidden = not self._with_hidden
        self._fill()

    async def action_undo(self) -> None:
        entry = self._list.selected
        undo, self._undo = self._undo, None
        if undo:
            self.run_worker(self._call(undo.operation, undo.arguments))
        elif subject := entry.subject if entry and entry.hidden else self._marked:
            self._marked = ""
            self.run_worker(self._call("unmute", {"entry": subject}))

    def action_reload(self) -> None:
        async def reload() -> None:
            try:
                await self._acting.start_daemon()
            except Exception as error:
                self._foot.say(str(explained(error)), "red")
            self._stale.set()

        self.run_worker(reload())

    def action_help(self) -> None:
        self.push_screen(Help())
