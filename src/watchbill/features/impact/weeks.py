"""The weeks before and since the start, and the arithmetic of comparing them. No I/O, no clock."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from statistics import fmean, median, quantiles
from typing import Any

from watchbill.core.working_days import date_of
from watchbill.features.impact.model import Baseline, Behind, Chart, Figure, Phase, Unit

Dated = Sequence[tuple[float, float]]  # Each value after its time.
Values = list[float | None]  # One for each week. None where it is not known.
Known = tuple[float, float] | None  # The time for which a source has been read.
EARLY_DAYS = 28


def midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def middle(values: Iterable[float]) -> float | None:
    listed = list(values)
    return median(listed) if listed else None


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def percentile(values: Sequence[float], percent: int) -> float:
    return quantiles(values, n=100, method="inclusive")[percent - 1] if values[1:] else values[0]


def ratio(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole else None


class Weeks:
    def __init__(self, start: date, baseline_weeks: int, now: float) -> None:
        today = date_of(now)
        self.start, self.now = min(start, today), now
        first = monday_of(self.start) - timedelta(weeks=baseline_weeks)
        self.mondays = [first + timedelta(weeks=n) for n in range((today - first).days // 7 + 1)]
        self.edges = [midnight(day) for day in (*self.mondays, self.mondays[-1] + timedelta(7))]
        self.began, self.first = midnight(self.start), self.edges[0]
        self.baseline_end = self.edges[baseline_weeks]
        self.is_early = (today - self.start).days < EARLY_DAYS
        self.phases = [Phase.BASELINE] * baseline_weeks + [
            Phase.SINCE if self.start <= day < self.mondays[-1] else Phase.PARTIAL
            for day in self.mondays[baseline_weeks:]
        ]

    def each(
        self, dated: Dated, known: Known, reduce: Callable[[list[float]], float | None] = sum
    ) -> Values:
        """A week that was read only in part is unknown, unless it is the current one."""
        groups: list[list[float]] = [[] for _ in self.mondays]
        for at, value in dated:
            if self.first <= at < self.edges[-1]:
                groups[bisect_right(self.edges, at) - 1].append(value)
        first, last = known or (math.inf, -math.inf)
        ends = [*self.edges[1:-1], self.edges[-2]]
        return [
            reduce(group) if first <= start and end <= last else None
            for group, start, end in zip(groups, self.edges, ends, strict=False)
        ]

    def cut(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        """That time, in a piece for each week."""
        inside = self.edges[bisect_right(self.edges, start) : bisect_left(self.edges, end)]
        return pairwise((start, *inside, end))

    def of(self, phase: Phase, values: Values) -> list[float]:
        pairs = zip(self.phases, values, strict=True)
        return [value for its, value in pairs if its is phase and value is not None]

    def baseline(self, values: Values, overall: float | None = None) -> Baseline | None:
        if not (weeks := self.of(Phase.BASELINE, values)):
            return None
        centre = fmean(weeks) if overall is None else overall
        return Baseline(centre, percentile(weeks, 25), percentile(weeks, 75), len(weeks))

    def since_start(self, what: str, only: str = "") -> Behind:
        return Behind(what, self.began, self.now, only)

    def in_full_weeks(self, what: str, values: Values) -> Behind:
        pairs = enumerate(zip(self.phases, values, strict=True))
        full = [n for n, (phase, value) in pairs if phase is Phase.SINCE and value is not None]
        if not full:
            return self.since_start(what)
        return Behind(what, self.edges[full[0]], self.edges[full[-1] + 1])

    def rate(self, what: str, values: Values, missing: str, **fields: Any) -> Figure:
        """The mean of the full weeks since the start."""
        since, is_read = self.of(Phase.SINCE, values), any(it is not None for it in values)
        return Figure(
            value=mean(since),
            sample=len(since),
            noun="full week",
            behind=self.in_full_weeks(what, values),
            baseline=self.baseline(values),
            missing="" if since else "It needs a full week." if is_read else missing,
            **fields,
        )

    def quotient(self, what: str, above: Values, below: Values, **fields: Any) -> Figure:
        """Of the sums over the full weeks in which both are known."""

        def overall(phase: Phase) -> float | None:
            return ratio(sum(self.of(phase, top)), sum(self.of(phase, bottom)))

        pairs = list(zip(above, below, strict=True))
        top, bottom = ([None if None in pair else pair[n] for pair in pairs] for n in (0, 1))
        value = overall(Phase.SINCE)
        return Figure(
            value=value,
            sample=len(self.of(Phase.SINCE, top)),
            noun="full week",
            behind=self.in_full_weeks(what, top),
            baseline=self.baseline([ratio(*pair) for pair in pairs], overall(Phase.BASELINE)),
            missing="It needs a full week with both parts." if value is None else "",
            **fields,
        )

    def typical(
        self,
        what: str,
        dated: Dated,
        known: Known,
        missing: str,
        reduce: Callable[[Iterable[float]], float | None] = middle,
        **fields: Any,
    ) -> Figure:
        """Of all since the start. Unlike a weekly mean, a partial week does not bias it."""
        since = [value for at, value in dated if at >= self.began]
        before = reduce(value for at, value in dated if self.first <= at < self.baseline_end)
        return Figure(
            value=reduce(since),
            sample=len(since),
            behind=self.since_start(what),
            baseline=self.baseline(self.each(dated, known, reduce), before),
            missing="" if since else "There is none since the start." if known else missing,
            **fields,
        )

    def chart(
        self, what: str, title: str, unit: Unit, series: dict[str, Values], **more: Any
    ) -> list[Chart]:
        """None at all if no week has anything."""
        drawn = {name: values for name, values in series.items() if any(values)}
        behind = [Behind(what, *week) for week in zip(self.edges, self.edges[1:], strict=False)]
        shape = {"days": self.mondays, "phases": self.phases, "behind": behind, **more}
        return [Chart(title=title, unit=unit, series=drawn, **shape)] if drawn else []
