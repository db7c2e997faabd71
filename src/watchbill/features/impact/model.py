"""Figures, charts and tables, in a form that every front end can show."""

from datetime import date, datetime
from enum import StrEnum

from msgspec import Struct

MOST = 500  # Of the records behind a figure, how many are listed.


class Unit(StrEnum):
    TEXT = "text"
    COUNT = "count"
    MEAN = "mean"
    SECONDS = "seconds"
    HOURS = "hours"
    USD = "usd"
    SHARE = "share"
    TIMES = "times"
    MOMENT = "moment"


class Phase(StrEnum):
    BASELINE = "baseline"
    SINCE = "since"
    PARTIAL = "partial"  # The week of the start, or the current one.


class Behind(Struct, frozen=True):
    """The records that a figure was made from."""

    what: str
    since: float
    until: float
    only: str = ""
    kind: str = ""  # Of the items, where `only` is their workstream.


class Baseline(Struct, frozen=True):
    value: float
    low: float  # The 25th and 75th percentile of its weeks.
    high: float
    weeks: int


class Figure(Struct, frozen=True, kw_only=True):
    key: str
    label: str
    unit: Unit
    value: float | None
    sample: int
    noun: str  # What the sample counts.
    behind: Behind | None = None
    baseline: Baseline | None = None
    before: float | None = None  # In the same length of time just before.
    assumption: str = ""  # It is an estimate.
    range: tuple[float, float] | None = None
    missing: str = ""  # Why it has no value.


class Chart(Struct, frozen=True, kw_only=True):
    title: str
    unit: Unit
    days: list[date]  # On which each bar begins.
    phases: list[Phase]
    series: dict[str, list[float | None]]  # They are stacked.
    behind: list[Behind]
    baseline: Baseline | None = None
    is_estimate: bool = False

    @property
    def totals(self) -> list[float | None]:
        columns = zip(*self.series.values(), strict=True)
        known = ([value for value in column if value is not None] for column in columns)
        return [sum(values) if values else None for values in known]


Cell = str | float | None


class Line(Struct, frozen=True):
    cells: list[Cell]
    link: Behind | str = ""  # An item's id, or an address.


class Grid(Struct, frozen=True):
    title: str
    columns: dict[str, Unit]
    lines: list[Line]
    meter: str = ""  # The column to draw as bars.
    is_estimate: bool = False


class Section(Struct, frozen=True):
    key: str
    title: str
    figures: list[Figure] = []
    charts: list[Chart] = []
    grids: list[Grid] = []
    notes: list[str] = []


class Report(Struct, frozen=True, kw_only=True):
    start: date
    baseline_from: date
    collected_at: datetime
    is_early: bool
    problems: list[str]
    sections: list[Section]

    @property
    def figures(self) -> dict[str, Figure]:
        return {each.key: each for section in self.sections for each in section.figures}
