"""How an operation's result reads as text. A front end escapes, aligns and colours it."""

from collections.abc import Sequence
from typing import NamedTuple

# A word keeps its colour in every front end, and a colour never stands without its word.
TONES = {
    word: tone
    for tone, words in {
        "yellow": "waiting permission dialog warning proposed gaps budget conflict blocked queued"
        " stale unknown pending comments overdue",
        "magenta": "question decision restore merge review reply comment ready request edit update"
        " reviewers mention message nudge",
        "red": "failed limit login error alert exited red down",
        "green": "stopped idle ok report reported done merged approved answered up",
        "cyan": "busy shell starting delegated working",
    }.items()
    for word in words.split()
}


class Table(NamedTuple):
    headers: Sequence[str]  # Empty for a table with no header row.
    rows: Sequence[Sequence[str]]


class Diff(NamedTuple):
    text: str


class Handover(NamedTuple):
    """A program for the caller's terminal to run next, and what to print if there is none."""

    command: Sequence[str]
    otherwise: str


Output = Sequence[str | Table | Diff | Handover]


def table_of(columns: dict[str, list[str]]) -> Table:
    """By their headers. An empty one is left out."""
    used = {header: cells for header, cells in columns.items() if any(cells)}
    return Table(list(used), list(zip(*used.values(), strict=True)))


def as_sentences(lines: Sequence[str]) -> str:
    """On one line, where a title must not run into what follows it."""
    said = [each.strip() for each in lines if each.strip()]
    ended = [each + "." * (each[-1] not in ".?!:…") for each in said[:-1]]
    return " ".join(ended + said[-1:])
