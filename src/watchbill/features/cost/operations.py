"""The `cost` command."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Struct
from msgspec.structs import asdict

from watchbill.adapters import agents
from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.dates import parse_moment
from watchbill.core.errors import Misuse, RunInClient
from watchbill.core.operations import operation
from watchbill.core.output import Output, Table
from watchbill.core.text import age, dollars, one_line, plural, safe, tilde
from watchbill.features.cost import breakdown, forks, scan, spend, tables
from watchbill.features.cost.prices import PriceList
from watchbill.features.cost.spend import Spend

LONG_SCAN_BYTES = 32 << 20
TITLE_WIDTH = 24


class Amount(Struct, kw_only=True):
    input: int
    output: int
    cache_write: int
    cache_read: int
    usd: float | None  # Of the models that have a price; None if none of them has.
    unpriced: tuple[str, ...]


class Row(Amount):
    key: str
    name: str  # For people: an item's short id and title, and otherwise the key.


class PlanQuota(Struct):
    agent: str
    used_percent: float
    resets_at: datetime


class Report(Struct):
    by: str
    total: Amount
    rows: list[Row]
    unlisted: Amount  # Calls that are in an agent's own total and in no transcript.
    quotas: list[PlanQuota]
    unreadable: list[str]


def _show(report: Report, ctx: Context) -> Output:
    blocks: list[str | Table] = ["No usage was found in the agents' transcripts."]
    if report.rows:
        blocks = [_table(report), "", "Dollars are the API equivalent at list prices."]
    if report.total.unpriced:
        blocks.append(
            f"No price is known for {', '.join(report.total.unpriced)}: the tokens are counted, the"
            ' dollars are not. Upgrade genai-prices, or set one under [prices."NAME"].'
        )
    blocks += [
        f"The {agents.installed()[each.agent].title} plan is {each.used_percent:g}% used, and"
        f" resets in {age(each.resets_at.timestamp() - ctx.clock())}."
        for each in report.quotas
    ]
    if report.unreadable:
        blocks.append(
            f"{plural(len(report.unreadable), 'transcript')} could not be read, such as"
            f" {tilde(report.unreadable[0], ctx.home)}. Check the permissions."
        )
    return blocks


def _table(report: Report) -> Table:
    lines: list[tuple[str, Amount]] = [(row.name, row) for row in report.rows]
    lines.append(("total", report.total))
    if report.unlisted.input or report.unlisted.output:
        lines.append(("also, in no transcript", report.unlisted))
    cells = [["INPUT", "OUTPUT", "CACHE WRITE", "CACHE READ", "USD"]]
    for _, each in lines:
        counts = each.input, each.output, each.cache_write, each.cache_read
        usd = "unknown" if each.usd is None else "≥ " * bool(each.unpriced) + dollars(each.usd)
        cells.append([*(f"{count:,}" for count in counts), usd])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    keys = [report.by.upper(), *(key for key, _ in lines)]
    headers, *rows = (
        [key, *map(str.rjust, row, widths)] for key, row in zip(keys, cells, strict=True)
    )
    return Table(headers, rows)


@operation("cost", group="Work", show=_show, current=False)
def cost(
    ctx: Context,
    *,
    by: Annotated[str, f"One of: {', '.join(breakdown.WAYS)}."] = "day",
    since: Annotated[str, "A date, a weekday, or a span such as 7d."] = "",
) -> Report:
    """Show the tokens that the agents have used, and their price."""
    if by not in breakdown.WAYS:
        raise Misuse(
            f"Cost cannot be shown by {one_line(by, 40)!r}.",
            remedy=f"Use one of: {', '.join(breakdown.WAYS)}.",
        )
    if ctx.daemon_env is not None and ctx.daemon_env.get("TZ") != ctx.env.get("TZ"):
        raise RunInClient  # The days are the caller's.
    start = parse_moment(since, ctx.clock()) if since else 0
    unreadable = read_everything(ctx)
    if by in ("day", "model") and not store.is_read_only(ctx.paths):
        breakdown.keep_past_days(ctx, start)
    with store.snapshot(ctx.db):
        rows = breakdown.WAYS[by](ctx, start)
        unlisted = breakdown.unlisted(ctx, start)
        names = _names_of_items(ctx, rows) if by == "item" else {}
    return Report(
        by,
        Amount(**_fields(Spend.total(rows.values()))),
        [Row(key, names.get(key, key), **_fields(spent)) for key, spent in rows.items()],
        Amount(**_fields(unlisted)),
        [
            PlanQuota(name, quota.used_percent, datetime.fromtimestamp(quota.resets_at, UTC))
            for name in agents.installed()
            if (quota := spend.quota(ctx, name))
        ],
        unreadable,
    )


def read_everything(ctx: Context) -> list[str]:
    """Returns the transcripts that could not be read. A long scan forks."""
    files = scan.all_unread(ctx)
    size = sum(file.left for file in files)
    if size < LONG_SCAN_BYTES:
        unreadable = scan.take_in(ctx, files)
    elif ctx.daemon_env is not None:
        raise RunInClient
    else:
        with (
            tables.in_bulk(ctx.db),
            forks.reading(files) as read,
            ctx.progress("Reading transcripts", size) as advance,
        ):
            unreadable = scan.take_in(ctx, files, read, advance)
    PriceList(ctx).review()
    return [safe(path) for path in unreadable]


def _names_of_items(ctx: Context, ids: Iterable[str]) -> dict[str, str]:
    from watchbill.features.ledger import items  # No other way needs the ledger.

    found = items.among(ctx.db, ids)
    return {it.id: f"{it.short} {one_line(it.title, TITLE_WIDTH)}".strip() for it in found}


def _fields(spent: Spend) -> dict[str, Any]:
    return asdict(spent) | {"usd": None if spent.unpriced and not spent.usd else spent.usd}
