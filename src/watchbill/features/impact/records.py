"""The collected records of the weeks that are reported on, each kind read at most once."""

from functools import cached_property
from typing import NamedTuple

from watchbill.core.context import Context
from watchbill.core.working_days import date_of
from watchbill.features.impact.collecting import pulls
from watchbill.features.impact.weeks import Known, Weeks, midnight

NO_TRANSCRIPTS = "No transcript of that time was found."


class Pull(NamedTuple):
    repo: str
    number: int
    title: str
    url: str
    created_at: float
    merged_at: float
    sha: str
    added: int
    removed: int
    rounds: int
    passed: int | None
    reverted: int
    fixed: int
    live_at: float | None
    checked_at: float


class Use(NamedTuple):
    at: float
    conversation: str
    name: str  # Its class.
    item: str
    nanodollars: int
    tokens: int
    context: int | None  # Only where a turn begins.
    unpriced: str

    @property
    def usd(self) -> float:
        return self.nanodollars / 1e9


class Span(NamedTuple):
    conversation: str
    folder: str
    start: float
    end: float


class Waited(NamedTuple):
    at: float
    name: str
    reason: str
    seconds: float
    working: float  # Those of them that lay in working hours.


def weeks_of(ctx: Context, now: float) -> Weeks:
    chosen = ctx.settings.impact
    (first,) = ctx.db.execute("SELECT min(at) FROM impact_steps WHERE what = 'opened'").fetchone()
    return Weeks(chosen.start or date_of(first or now), chosen.baseline_weeks, now)


def usage(ctx: Context, start: float, end: float) -> list[Use]:
    query = "SELECT * FROM impact_usage WHERE at >= ? AND at < ?"
    return list(map(Use._make, ctx.db.execute(query, [start, end])))


def merged(ctx: Context, start: float, end: float) -> list[Pull]:
    query = "SELECT * FROM impact_pulls WHERE merged_at >= ? AND merged_at < ? ORDER BY merged_at"
    return list(map(Pull._make, ctx.db.execute(query, [start, end])))


def reviews(ctx: Context, start: float, end: float) -> list[tuple[float, float | None]]:
    """Each with the time since its PR was opened, if it was the user's first there."""
    query = "SELECT at, waited FROM impact_reviews WHERE at >= ? AND at < ?"
    return ctx.db.execute(query, [start, end]).fetchall()


def spans(ctx: Context, start: float, end: float) -> list[Span]:
    """Cut to that time."""
    query = (
        "SELECT conversation, folder, max(start, ?1), min(end, ?2) FROM impact_spans"
        " WHERE end > ?1 AND start < ?2 AND end > start"
    )
    return list(map(Span._make, ctx.db.execute(query, [start, end])))


def waited(ctx: Context, start: float, end: float) -> list[Waited]:
    query = "SELECT * FROM impact_waits WHERE at >= ? AND at < ?"
    return list(map(Waited._make, ctx.db.execute(query, [start, end])))


def read_from(ctx: Context, now: float, query: str) -> Known:
    """From the day of the first record that a query gives."""
    (first,) = ctx.db.execute(query).fetchone()
    return None if first is None else (midnight(date_of(first)), now)


class Records:
    def __init__(self, ctx: Context, weeks: Weeks) -> None:
        self.ctx, self.weeks, self._time = ctx, weeks, (weeks.first, weeks.edges[-1])
        self.pulls_known, self.why_no_pulls = pulls.known(ctx), pulls.why_missing(ctx)
        self.spans_known = read_from(ctx, weeks.now, "SELECT min(end) FROM impact_spans")
        self.usage_known = read_from(ctx, weeks.now, "SELECT min(at) FROM impact_usage")

    @cached_property
    def pulls(self) -> list[Pull]:
        return merged(self.ctx, *self._time)

    @cached_property
    def reviews(self) -> list[tuple[float, float | None]]:
        return reviews(self.ctx, *self._time)

    @cached_property
    def usage(self) -> list[Use]:
        return usage(self.ctx, *self._time)

    @cached_property
    def usage_since(self) -> list[Use]:
        return [each for each in self.usage if each.at >= self.weeks.began]

    @cached_property
    def merged_weekly(self) -> list[float | None]:
        return self.weeks.each([(each.merged_at, 1) for each in self.pulls], self.pulls_known)
