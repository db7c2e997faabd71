"""Entries as styled text. Outside text is made safe here, and is never parsed as markup."""

import re
from collections.abc import Iterable

from rich.cells import cell_len
from rich.syntax import Syntax
from rich.text import Text

from watchbill.core.entries import Entry
from watchbill.core.output import TONES
from watchbill.core.text import age, one_line, plural, safe, tilde
from watchbill.features.inbox.rules import is_title_repeated
from watchbill.features.ledger.model import short_id
from watchbill.features.proposals.showing import BAR

HIGHLIGHT_LIMIT = 10_000
_DIFF_LINES = {
    r"^\+.*": "green",
    r"^-.*": "red",
    r"^@@.*": "cyan",
    r"^diff .*": "bold",
    r"^Gap: .*": "yellow",
}
REASON_WIDTH, AGE_WIDTH = 10, 3
TITLE_MINIMUM = 16
ITEM_END_WIDTH = 19  # A short id and a cost.
EMPTY_LEDGER = (
    'The ledger is empty.\nIn a repo, hand work over with\n`watchbill run "fix the flaky test"`.'
)


def row(
    entry: Entry, position: int, name_width: int, width: int, now: float, *, with_cost: bool
) -> Text:
    room = width - (3 + 1 + REASON_WIDTH + 1 + AGE_WIDTH + 1)
    title = entry.title
    if entry.type == "item":  # Its name is its title, which needs the room more than its id does.
        name_width, title = max(name_width, room - ITEM_END_WIDTH), short_id(entry.item or "")
    with_title = room - name_width >= TITLE_MINIMUM
    name = Text(safe(one_line(entry.name)), "bold" if entry.counted else "")
    name.truncate(name_width + 1 if with_title else max(1, room), overflow="ellipsis", pad=True)
    word = entry.hidden or ("stale" if entry.stale else entry.reason)
    line = Text.assemble(
        (f" {position if position < 10 else ' '} ", "dim"),
        name,
        (f" {word[:REASON_WIDTH]:<{REASON_WIDTH}}", TONES.get(word, "dim")),
        f" {age(now - entry.since.timestamp()):>{AGE_WIDTH}}",
        (f"  {safe(title)}" if with_title else "", "dim"),
    )
    cost = entry.facts.get("cost", "").partition(" ")[0] if with_title and with_cost else ""
    end = Text(f" {cost} " if cost else " ", "cyan")
    line.truncate(width - end.cell_len, overflow="ellipsis", pad=True)
    return line + end


def name_width(entries: Iterable[Entry]) -> int:
    return min(24, max((cell_len(entry.name) for entry in entries), default=0))


def heading(entry: Entry) -> Text:
    return Text.assemble(
        (safe(one_line(entry.name)), "bold"), " · ", (entry.reason, TONES.get(entry.reason, ""))
    )


def detail(entry: Entry, home: str) -> Text:
    body = safe(entry.detail).expandtabs(4)
    parts = []
    if not is_title_repeated(entry):
        parts.append(Text(safe(entry.title), "bold"))
    if entry.syntax == "diff":  # By hand: a report's diff is too long for a lexer.
        parts.append(Text(body))
        for pattern, style in _DIFF_LINES.items():
            parts[-1].highlight_regex(f"(?m){pattern}", style)
    elif entry.syntax and len(body) <= HIGHLIGHT_LIMIT:
        code = Syntax(body, entry.syntax, theme="ansi_dark", background_color="default")
        parts.append(code.highlight(body))
        parts[-1].rstrip()
        parts[-1].no_wrap, parts[-1].justify = False, None
    else:
        parts.append(Text(body))
    if entry.type == "proposal":  # A line of background that wraps has no bar to tell it by.
        parts[-1].highlight_regex(f"(?m)^{BAR}.*", "dim italic")
    if entry.syntax == "bash":
        parts[-1] = Text.assemble(("$ ", "dim"), parts[-1])
    facts = entry.facts | ({"item": entry.item} if entry.item else {})
    if entry.title and not entry.counted and not entry.hidden:
        facts["count"] = "not counted"
    width = max(map(len, facts), default=0)
    parts.append(
        Text("\n").join(
            Text.assemble((f"{key:<{width}}  ", "dim"), safe(tilde(value, home)))
            for key, value in facts.items()
            if value
        )
    )
    return Text("\n\n").join(part for part in parts if part.plain.strip())


def to_be_sent(entry: Entry, home: str) -> Text:
    """The detail, as far as the end of what would be approved."""
    whole = detail(entry, home)
    sent = safe(entry.detail).expandtabs(4).partition(f"\n\n{BAR}")[0]
    return whole[: whole.plain.find(sent) + len(sent)]


def screen(text: str, height: int) -> Text:
    """The foot of a pane. Agents leave a gap above their input box, which would fill the view."""
    lines: list[Text] = []
    for line in Text.from_ansi(text).split("\n", allow_blank=True):
        if line.plain.strip() or (lines and lines[-1].plain.strip()):
            lines.append(line)
    return Text("\n").join(lines[-height:])


def hints(pairs: Iterable[tuple[str, str]], width: int) -> Text:
    """As many as fit. The last, which tells of the others, always does."""
    *optional, last = (
        Text.assemble(" ", (re.sub("^enter$", "↵", key), "bold cyan"), f" {name} ")
        for key, name in pairs
    )
    while optional and sum(each.cell_len for each in (*optional, last)) > width:
        optional.pop()
    return Text().join([*optional, last])


def tabs(current: str, waiting: int, running: int, waits: int, width: int) -> Text:
    """The list's title: as many views as fit, with their counts. The current one always does."""
    counts = {
        "Inbox": f" ⚠ {waiting}" if waiting else " 0",
        "Sessions": f" {running}",
        "Ledger": "",
    }
    if waits or current not in counts:
        counts["Waiting on"] = f" {waits}"
    shown = {name: name + count for name, count in counts.items()}
    for name in reversed(counts):
        if name != current and cell_len("  ".join(shown.values())) > width:
            del shown[name]
    return Text("  ").join(
        Text(tab, "not dim bold green" if name == current else "") for name, tab in shown.items()
    )


def empty(running: int, *, filtered: bool) -> str:
    if filtered:
        return "Nothing matches.\nEsc clears the filter."
    if running:
        return f"Nothing needs you.\nWatching {plural(running, 'session')}: v lists them."
    return "No agent is running.\nStart one in tmux, or try\n`watchbill demo`."
