"""The last line: the keys for the selected entry, or for a while what the last one did."""

from collections.abc import Sequence

from rich.text import Text
from textual.timer import Timer
from textual.widgets import Static

from watchbill.apps.tui import words
from watchbill.core.text import one_line, safe

MESSAGE_SECONDS = 6


class Foot(Static):
    def __init__(self) -> None:
        super().__init__(id="foot")
        self._keys: Sequence[tuple[str, str]] = [("?", "keys")]
        self._message: Timer | None = None

    def offer(self, keys: Sequence[tuple[str, str]]) -> None:
        self._keys = keys
        if self._message is None:
            self.update(words.hints(keys, self.app.size.width), layout=False)

    def say(self, message: str, style: str = "") -> None:
        self.forget()
        self._message = self.set_timer(MESSAGE_SECONDS, self.forget)
        self.update(Text(f" {safe(one_line(message, 400))}", style), layout=False)

    def forget(self) -> None:
        if self._message:
            self._message.stop()
        self._message = None
        self.offer(self._keys)

    def on_resize(self) -> None:
        self.offer(self._keys)
