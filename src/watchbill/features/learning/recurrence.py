"""Each remembered finding, with how often it happened before its lesson was applied, and after."""

from datetime import datetime

from msgspec import Struct

from watchbill.core.context import Context
from watchbill.core.entries import moment
from watchbill.features.learning import runs, table
from watchbill.features.ledger import items

COMPARED_SECONDS = 14 * 86400


class Remembered(Struct):
    key: str
    category: str
    severity: str
    summary: str
    lesson: str
    state: str  # Its lesson's. With none: `waiting` for room, or `noted` if it has no change.
    applied_at: datetime | None
    before: int
    after: int | None  # None unless it is applied.
    last_seen: datetime


def remembered(ctx: Context) -> list[Remembered]:
    """The latest first."""
    return [of(ctx, each) for each in table.every(ctx.db)]


def of(ctx: Context, known: table.Known) -> Remembered:
    it, item = known.finding, items.get(ctx.db, known.lesson)
    times = table.sightings(ctx.db, it.key)
    applied = item.moved_at if item and item.state == "applied" else None
    after = sum(at > applied.timestamp() for at in times) if applied else None
    state = item.state if item else "waiting" if it.change else "noted"
    named = it.key, it.category, it.severity, it.summary, known.lesson
    last = moment(max(times, default=known.found_at))
    return Remembered(*named, state, applied, len(times) - (after or 0), after, last)


def since_applied(ctx: Context, key: str) -> int:
    known = table.get(ctx.db, key)
    return (known and of(ctx, known).after) or 0


def avoided(ctx: Context, it: Remembered, looked: list[tuple[float, float]]) -> int | None:
    """The two weeks before it was applied, less the two after. None until those have passed."""
    if not it.applied_at or (at := it.applied_at.timestamp()) + COMPARED_SECONDS > ctx.clock():
        return None
    return _fewer(table.sightings(ctx.db, it.key), at - COMPARED_SECONDS, at, looked)


def rediscovery_avoided(ctx: Context) -> int | None:
    """The first two weeks that the model read, less the latest two. None while those overlap."""
    looked = [(it.since, it.at) for it in runs.latest(ctx) if it.counts and it.was_read]
    if not looked:
        return None
    first, latest = min(looked)[0], max(end for _, end in looked) - COMPARED_SECONDS
    if first + COMPARED_SECONDS > latest:
        return None
    return _fewer(table.episodes(ctx.db, "rediscovery"), first, latest, looked)


def _fewer(
    times: list[float], earlier: float, later: float, looked: list[tuple[float, float]]
) -> int | None:
    """In the two weeks from `later` than in those from `earlier`. It can be below 0.

    What nobody looked for must not pass for what did not happen. So if runs saw less of the later
    weeks, the earlier count shrinks to match, and if they saw much less, there is no answer.
    """
    spans = [(start, start + COMPARED_SECONDS) for start in (earlier, later)]
    seen = [sum(max(0, min(b, end) - max(a, start)) for a, b in looked) for start, end in spans]
    if not seen[1] or seen[1] < 0.75 * seen[0]:
        return None
    before, after = (sum(start < each <= end for each in times) for start, end in spans)
    return round(before * seen[1] / max(seen)) - after
