"""Everything that has been read, summed up in the ways that `cost` shows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta

import msgspec

from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.dates import local_day
from watchbill.features.cost import attribution
from watchbill.features.cost.spend import Spend
from watchbill.features.cost.tables import SUMS

# A day's sums, as a JSON array with one array for each model.
_OF_A_DAY = f"""
    SELECT json_group_array(json(sums)) FROM (
        SELECT json_array(model, {SUMS} || '') AS sums FROM cost_responses
        WHERE at >= ?1 AND at < ?2 GROUP BY model
    )
"""


def by_day(ctx: Context, since: float) -> dict[str, Spend]:
    return _summed((day, spent) for day, _, spent in _by_day_and_model(ctx, since))


def by_model(ctx: Context, since: float) -> dict[str, Spend]:
    return _dearest_first(_summed(each[1:] for each in _by_day_and_model(ctx, since)))


def keep_past_days(ctx: Context, since: float) -> None:
    """So that years of responses are not added up anew each time. Not inside a snapshot."""
    kept, now = _kept_days(ctx), ctx.clock()
    for _, span in _days(ctx, since):
        if span not in kept and span[1] <= now:
            with store.transaction(ctx.db):
                ctx.db.execute(f"REPLACE INTO cost_days VALUES (?2, ?1, ({_OF_A_DAY}))", span)


def by_session(ctx: Context, since: float) -> dict[str, Spend]:
    return _dearest_first(_by_conversation(ctx, since))


def by_item(ctx: Context, since: float) -> dict[str, Spend]:
    return _dearest_first(attribution.by_item(ctx, _by_conversation(ctx, since), since))


WAYS: dict[str, Callable[[Context, float], dict[str, Spend]]] = {
    "day": by_day,
    "model": by_model,
    "session": by_session,
    "item": by_item,
}


def unlisted(ctx: Context, since: float) -> Spend:
    """What the agents' own totals hold beyond their transcripts.

    A fork's total includes its parent's. So of the conversations that share one count, only the
    highest total is used, which makes this a lower bound.
    """
    # SQLite takes the plain columns from the row that has the maximum.
    query = """
        SELECT '[' || group_concat(listed) || ']', input, output, cache_write, cache_read, usd,
            max(input + output + cache_write + cache_read)
        FROM cost_own_totals GROUP BY began HAVING sum(at >= ?)
    """
    missing = []
    for row in ctx.db.execute(query, [since]):
        listed = Spend.total([Spend.of(sums) for sums in msgspec.json.decode(row[0])])
        missing.append(_beyond(Spend(*row[1:6]), listed))
    return Spend.total(missing)


def _by_day_and_model(ctx: Context, since: float) -> Iterator[tuple[str, str, Spend]]:
    kept = _kept_days(ctx)
    for day, span in _days(ctx, since):
        models = kept.get(span) or ctx.db.execute(_OF_A_DAY, span).fetchone()[0]
        for model, *sums in msgspec.json.decode(models):
            yield day, model, Spend.of(sums)


def _summed(parts: Iterable[tuple[str, Spend]]) -> dict[str, Spend]:
    sums = defaultdict[str, Spend](Spend)
    for key, spent in parts:
        sums[key] += spent
    return dict(sums)


def _days(ctx: Context, since: float) -> Iterator[tuple[str, tuple[float, float]]]:
    """Each with the time of its first response, and its end."""
    following = "SELECT min(at) FROM cost_responses WHERE at >= ?"
    while (first := ctx.db.execute(following, [since]).fetchone()[0]) is not None:
        day = local_day(first)
        since = datetime.combine(date.fromisoformat(day) + timedelta(1), time()).timestamp()
        yield day, (first, since)


def _kept_days(ctx: Context) -> dict[tuple[float, float], str]:
    return {
        (first, until): sums for until, first, sums in ctx.db.execute("SELECT * FROM cost_days")
    }


def _beyond(whole: Spend, part: Spend) -> Spend:
    gap = Spend(
        max(0, whole.input - part.input),
        max(0, whole.output - part.output),
        max(0, whole.cache_write - part.cache_write),
        max(0, whole.cache_read - part.cache_read),
        0.0 if part.unpriced else max(0.0, whole.usd - part.usd),
        part.unpriced,
    )
    return gap if gap.tokens else Spend()


def _by_conversation(ctx: Context, since: float) -> dict[str, Spend]:
    query = f"SELECT conversation, {SUMS} FROM cost_responses WHERE at >= ? GROUP BY conversation"
    return {key: Spend.of(sums) for key, *sums in ctx.db.execute(query, [since])}


def _dearest_first(rows: dict[str, Spend]) -> dict[str, Spend]:
    return dict(sorted(rows.items(), key=lambda row: (-row[1].usd, -row[1].tokens, row[0])))
