"""The list on the left. It draws only the lines in view, so its length costs nothing."""

from collections.abc import Callable

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from watchbill.apps.tui import words
from watchbill.core.entries import Entry

SELECTED = Style(color="bright_white", bgcolor="blue", dim=False)
TITLE_MARGINS = 6  # What the border keeps beside its title.


class EntryList(ScrollView, can_focus=True, inherit_bindings=False):
    class Selected(Message):
        """Another entry, or another version of it, is now under the cursor."""

    class Opened(Message):
        """A double click."""

    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__()
        self.entries: list[Entry] = []
        self.cursor, self.with_cost = 0, False
        self.moved_by_itself_at = 0.0
        self._clock, self._empty, self._name_width = clock, "", 0
        self._title_within: Callable[[int], Text] = lambda width: Text()

    @property
    def selected(self) -> Entry | None:
        return self.entries[self.cursor] if self.entries else None

    def show(self, entries: list[Entry], empty: str, *, by_user: bool) -> None:
        """The cursor stays on its subject. If that has left, it goes to the one that came next."""
        before = self.selected
        positions = {entry.subject: index for index, entry in enumerate(entries)}
        old = [*self.entries[self.cursor :], *reversed(self.entries[: self.cursor])]
        first_counted = next((index for index, entry in enumerate(entries) if entry.counted), 0)
        kept = (positions[entry.subject] for entry in old if entry.subject in positions)
        self.entries, self.cursor = entries, next(kept, first_counted)
        self._empty, self._name_width = empty, words.name_width(entries)
        self.virtual_size = Size(0, len(entries))
        if not by_user and (before and before.id) != (self.selected and self.selected.id):
            self.moved_by_itself_at = self._clock()
        if by_user or before != self.selected:  # In another view, it may be far down.
            self._follow_cursor()
        self.refresh()

    def entitle(self, title_within: Callable[[int], Text]) -> None:
        self._title_within = title_within
        self.on_resize()

    def on_resize(self) -> None:
        self.border_title = self._title_within(self.outer_size.width - TITLE_MARGINS)

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.entries) - 1))
        self.moved_by_itself_at = 0
        self._follow_cursor()
        self.refresh()

    def render_line(self, y: int) -> Strip:
        index, width = y + int(self.scroll_offset.y), self.scrollable_content_region.width
        if index < len(self.entries):
            line = words.row(
                self.entries[index],
                index + 1,
                self._name_width,
                width,
                self._clock(),
                with_cost=self.with_cost,
            )
            if index == self.cursor:
                line = Text("▌") + line[1:]  # So that it shows without colour too.
                line.stylize(SELECTED)
        else:
            lines = [] if self.entries else ["", *self._empty.splitlines()]
            line = Text(f" {lines[y]}" if y < len(lines) else "", "green" if y == 1 else "dim")
        segments = (Text() + line).render(self.app.console)
        return Strip(Segment.apply_style(segments, self.rich_style)).crop_extend(
            0, width, self.rich_style
        )

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and (index := offset.y + int(self.scroll_offset.y)) < len(self.entries):
            self.move_to(index)
            if event.chain == 2:
                self.post_message(self.Opened())

    def _follow_cursor(self) -> None:
        self.scroll_to_region(
            Region(0, self.cursor, 1, 1), animate=False, immediate=True, force=True
        )
        self.post_message(self.Selected())
