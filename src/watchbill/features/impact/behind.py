"""The records behind each figure."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from heapq import nlargest
from typing import Any

from watchbill.core.context import Context
from watchbill.core.errors import Misuse
from watchbill.core.text import tilde
from watchbill.features.impact import classes, records
from watchbill.features.impact.model import MOST, Behind, Grid, Line, Unit
from watchbill.features.impact.sections import effort, learning
from watchbill.features.impact.sections.production import JOURNEYS, STEPS
from watchbill.features.impact.steps import within
from watchbill.features.mate import table as mate_table
from watchbill.features.proposals import table as proposal_table
from watchbill.features.proposals.model import State

TEXT, COUNT, MOMENT, SECONDS = Unit.TEXT, Unit.COUNT, Unit.MOMENT, Unit.SECONDS
_USD = "iif(max(unpriced) != '' AND NOT sum(nanodollars), NULL, sum(nanodollars) / 1e9)"
_USED = "FROM impact_usage WHERE at >= ?1 AND at < ?2"
_MERGED = "FROM impact_pulls WHERE merged_at >= ?1 AND merged_at < ?2"
_YES = "CASE {} WHEN 1 THEN 'yes' WHEN 0 THEN 'no' END"
# Each query gives a row's link and then its cells, from the times ?1 and ?2 and the choice ?3.
_QUERIES: dict[str, tuple[str, dict[str, Unit], str]] = {
    "pulls": (
        "Merged PRs",
        {"PR": TEXT, "Repo": TEXT, "Merged": MOMENT, "To merge": SECONDS, "To production": SECONDS},
        "SELECT url, title, repo || '#' || number, merged_at, merged_at - created_at,"
        f" live_at - merged_at {_MERGED} AND (?3 = '' OR live_at IS NULL) ORDER BY merged_at DESC",
    ),
    "quality": (
        "How merged PRs held up",
        {"PR": TEXT, "Rounds": COUNT, "First CI passed": TEXT, "Reverted": TEXT, "Fixed": TEXT},
        f"SELECT url, title, rounds, {', '.join(map(_YES.format, ('passed', 'reverted', 'fixed')))}"
        f" {_MERGED} AND ?3 = '' ORDER BY reverted + fixed DESC, merged_at DESC",
    ),
    "reviews": (
        "Reviews given",
        {"PR": TEXT, "Repo": TEXT, "Reviewed": MOMENT, "To your first review": SECONDS},
        "SELECT url, title, repo || '#' || number, at, waited FROM impact_reviews"
        " WHERE at >= ?1 AND at < ?2 AND ?3 = '' ORDER BY at DESC",
    ),
    "deploys": (
        "Deploys",
        {"Repo": TEXT, "Commit": TEXT, "Deployed": MOMENT},
        "SELECT '', nullif(repo, ''), nullif(substr(sha, 1, 10), ''), at FROM impact_deploys"
        " WHERE at >= ?1 AND at < ?2 AND ?3 = '' ORDER BY at DESC",
    ),
    "busy": (
        "Busy time by session",
        {"Session": TEXT, "Folder": TEXT, "From": MOMENT, "Busy": SECONDS},
        "SELECT '', conversation, folder, min(start), total(min(end, ?2) - max(start, ?1))"
        " FROM impact_spans WHERE end > ?1 AND start < ?2 AND ?3 = '' GROUP BY 2 ORDER BY 5 DESC",
    ),
    "prompts": (
        "Prompts that you typed",
        {"Session": TEXT, "From": MOMENT, "Prompts": COUNT},
        "SELECT '', conversation, min(at), count(*) FROM impact_turns"
        f" WHERE class = '{classes.TYPED}'"
        " AND at >= ?1 AND at < ?2 AND ?3 = '' GROUP BY +conversation ORDER BY 4 DESC",
    ),
    "usage": (
        "Cost by session",
        {"Session": TEXT, "From": MOMENT, "Turns": COUNT, "Tokens": COUNT, "Cost": Unit.USD},
        f"SELECT '', conversation, min(at), count(context), sum(tokens), {_USD} {_USED}"
        " AND ?3 IN ('', item) GROUP BY +conversation ORDER BY 6 DESC",
    ),
    "classes": (
        "Cost by class of turn",
        {"Class": TEXT, "Turns": COUNT, "Tokens": COUNT, "Cost": Unit.USD},
        f"SELECT '', class, count(context), sum(tokens), {_USD} {_USED} AND ?3 = ''"
        " GROUP BY class ORDER BY 5 DESC",
    ),
    "contexts": (
        "Tokens re-read by each turn",
        {"Session": TEXT, "Class": TEXT, "When": MOMENT, "Tokens": COUNT},
        f"SELECT '', conversation, class, at, context {_USED} AND context AND ?3 = ''"
        " ORDER BY context DESC",
    ),
    "waits": (
        "Waits for you",
        {"Session": TEXT, "Reason": TEXT, "From": MOMENT, "Waited": SECONDS, "In hours": SECONDS},
        "SELECT '', name, reason, at, seconds, working FROM impact_waits"
        " WHERE at >= ?1 AND at < ?2 AND ?3 IN ('', reason) ORDER BY working DESC",
    ),
    "items": (
        "Cost by item",
        {"Item": TEXT, "Kind": TEXT, "Outcome": TEXT, "Tokens": COUNT, "Cost": Unit.USD},
        "SELECT id, title, kind, outcome, tokens, usd FROM"
        f" (SELECT item, sum(tokens) AS tokens, {_USD} AS usd {_USED} GROUP BY item)"
        " CROSS JOIN impact_items ON id = item"
        " WHERE ?3 IN ('', kind, outcome, iif(type = '', 'none', type)) ORDER BY usd DESC",
    ),
}
_STEPS = {
    "opened": ("Items opened", ""),
    "closed": ("Items closed", "Open for"),
    "merged": ("PRs merged", "To merge"),
    "task done": ("Tasks done", "Open for"),
    "task dropped": ("Tasks dropped", "Open for"),
    "outreach dropped": ("Outreach dropped", "Open for"),
    "reported": ("Reports", ""),
    "hand-over": ("Hand-overs", "To its report"),
    "review": ("Reviews", "Turnaround"),
    "reply": ("Replies", "To the reply"),
    "nudges": ("Replies", "Nudges"),
}


def of(ctx: Context, it: Behind) -> Grid:
    """At most `MOST` lines."""
    if (build := _BUILDERS.get(it.what)) is None:
        raise Misuse(f"No records are called {it.what[:40]!r}.", remedy="Open them from a figure.")
    return build(ctx, it)


def _lines(ctx: Context, query: str, *values: object) -> list[Line]:
    def cell(value: Any) -> Any:
        return tilde(value, ctx.home) if isinstance(value, str) and value[:1] == "/" else value

    rows = ctx.db.execute(f"{query} LIMIT {MOST}", values)
    return [Line(list(map(cell, cells)), link) for link, *cells in rows]


def _queried(title: str, columns: dict[str, Unit], query: str, ctx: Context, it: Behind) -> Grid:
    lines = _lines(ctx, query, it.since, it.until, it.only)
    return Grid(title, columns, lines, is_estimate=Unit.USD in columns.values())


def _stepped(title: str, amount: str, ctx: Context, it: Behind) -> Grid:
    condition, names = within(ctx, it.only)
    columns = {"Item": TEXT, "Kind": TEXT, "When": MOMENT}
    columns |= {amount: COUNT if it.what == "nudges" else SECONDS} if amount else {}
    query = (
        "SELECT item, (SELECT title FROM impact_items WHERE id = item), kind, at"
        f"{', amount' * bool(amount)}"
        f" FROM impact_steps WHERE what = ? AND at >= ? AND at < ? AND ? IN ('', kind)"
        f" AND {condition} ORDER BY at DESC"
    )
    return Grid(title, columns, _lines(ctx, query, it.what, it.since, it.until, it.kind, *names))


def _funnel(ctx: Context, it: Behind) -> Grid:
    times = [f"step{number}" for number in range(len(STEPS))]
    reached = times[STEPS.index(it.only) if it.only in STEPS else 0]
    query = (
        f"WITH journeys (id, title, {', '.join(times)}) AS ({JOURNEYS})"
        f" SELECT * FROM journeys WHERE {reached} IS NOT NULL ORDER BY {reached} DESC"
    )
    columns = {"Title": TEXT} | dict.fromkeys(STEPS, MOMENT)
    return Grid("Tasks, from ask to production", columns, _lines(ctx, query, it.since, it.until))


def _failures(ctx: Context, it: Behind) -> Grid:
    found = proposal_table.in_states(ctx.db, [State.FAILED], it.since)
    lines = [Line([p.title, p.why, p.moved_at], p.item) for p in found if p.moved_at < it.until]
    return Grid("Failed proposals", {"Proposal": TEXT, "Why": TEXT, "When": MOMENT}, lines[:MOST])


def _of_the_mate(ctx: Context, it: Behind) -> Grid:
    lines = [Line([at, n]) for at, n in mate_table.logged(ctx.db, it.only, it.since, it.until)]
    return Grid("The mate's log", {"When": MOMENT, "Count": COUNT}, lines[:MOST])


def _busy_in(ctx: Context, it: Behind) -> Grid:
    spans = records.spans(ctx, it.since, it.until)
    places, own = effort.places_of(ctx, spans), defaultdict[str, list[records.Span]](list)
    for each in spans:
        if places[each.conversation] == it.only:
            own[each.conversation].append(each)
    busy = {name: sum(each.end - each.start for each in its) for name, its in own.items()}
    lines = [
        Line([name, min(each.start for each in own[name]), busy[name]])
        for name in nlargest(MOST, busy, key=busy.__getitem__)
    ]
    return Grid("Busy time by session", {"Session": TEXT, "From": MOMENT, "Busy": SECONDS}, lines)


_BUILDERS: dict[str, Callable[[Context, Behind], Grid]] = {
    **{what: partial(_queried, *parts) for what, parts in _QUERIES.items()},
    **{what: partial(_stepped, *parts) for what, parts in _STEPS.items()},
    **learning.BEHIND,
    "funnel": _funnel,
    "failures": _failures,
    "mate": _of_the_mate,
    "repo": _busy_in,
}
