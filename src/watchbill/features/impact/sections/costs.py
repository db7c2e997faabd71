"""What it cost: by week, by merged PR, by item, and how much of that was overhead."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from watchbill.core.text import dollars
from watchbill.features.cost import breakdown
from watchbill.features.cost.attribution import UNATTRIBUTED
from watchbill.features.impact import classes
from watchbill.features.impact.model import Behind, Figure, Grid, Line, Section, Unit
from watchbill.features.impact.records import NO_TRANSCRIPTS, Records, Use
from watchbill.features.impact.weeks import middle, ratio

LIST_PRICES = (
    "Counted tokens at the API's list prices. There is no range, since neither what you pay on a"
    " subscription nor the calls outside the transcripts have a known bound."
)
DEAREST = 15
WEEK = 7 * 86400


def usd(uses: Iterable[Use]) -> float:
    return sum(each.nanodollars for each in uses) / 1e9


def unpriced(uses: Iterable[Use]) -> list[str]:
    return sorted({name for each in uses if each.unpriced for name in each.unpriced.split("\n")})


def estimate(figure: Figure, uses: list[Use], compared: Iterable[Use] = ()) -> Figure:
    """With a model whose price is unknown, a sum is a lower bound, or no figure at all."""
    if not (unknown := ", ".join(unpriced([*uses, *compared]))):
        return replace(figure, assumption=LIST_PRICES)
    if known_usd(uses) is None:
        return replace(figure, value=None, missing=f"No price is known for {unknown}.")
    caveat = "Only of what has a price" if figure.unit is Unit.SHARE else "At least"
    return replace(figure, assumption=f"{caveat}: no price is known for {unknown}. {LIST_PRICES}")


def overall(known: Records) -> Section:
    weeks, since = known.weeks, known.usage_since
    weekly = weeks.each([(each.at, each.usd) for each in known.usage], known.usage_known)
    unknowns = weeks.each([(it.at, 1) for it in known.usage if it.unpriced], known.usage_known)
    weekly = [
        None if some and not sum_ else sum_ for sum_, some in zip(weekly, unknowns, strict=True)
    ]
    per_week = weeks.rate(
        "usage", weekly, NO_TRANSCRIPTS, key="cost", label="Cost a week", unit=Unit.USD
    )
    per_pull = weeks.quotient(
        *("usage", weekly, known.merged_weekly),
        key="cost-per-pr",
        label="Cost per merged PR",
        unit=Unit.USD,
    )
    if not known.pulls_known:
        per_pull = replace(per_pull, missing=known.why_no_pulls)
    tokens = Figure(
        key="tokens",
        label="Tokens since the start",
        unit=Unit.COUNT,
        value=sum(each.tokens for each in since) if known.usage_known else None,
        sample=len({each.conversation for each in since}),
        noun="session",
        behind=weeks.since_start("usage"),
        missing="" if known.usage_known else NO_TRANSCRIPTS,
    )
    notes = []
    if (unlisted := breakdown.unlisted(known.ctx, weeks.began)).tokens:
        notes.append(
            f"Not included: at least {dollars(unlisted.usd)} and {unlisted.tokens:,} tokens, for"
            " calls that are in an agent's own total and in no transcript."
        )
    charts = weeks.chart(
        "usage", "Cost", Unit.USD, {"Cost": weekly}, baseline=per_week.baseline, is_estimate=True
    )
    figures = [
        estimate(per_week, since, known.usage),
        estimate(per_pull, since, known.usage),
        tokens,
    ]
    return Section("cost", "Cost", figures, charts, notes=notes)


@dataclass
class _Costed:
    id: str
    title: str
    kind: str
    type: str
    outcome: str
    pull: str
    uses: list[Use]
    usd: float


def per_task(known: Records) -> Section:
    since, by_item = known.usage_since, defaultdict[str, list[Use]](list)
    for each in since:
        by_item[each.item].append(each)
    rest, costed = by_item.pop(UNATTRIBUTED, []), []
    query = "SELECT title, kind, type, outcome, pull FROM impact_items WHERE id = ?"
    for item, uses in by_item.items():
        row = known.ctx.db.execute(query, [item]).fetchone() or (item, "unknown", "", "unknown", "")
        costed.append(_Costed(item, row[0], row[1], row[2], row[3], row[4], uses, usd(uses)))
    own = [use for each in costed for use in each.uses]

    def figure(key: str, label: str, uses: list[Use], what: str, only: str = "") -> Figure:
        names = {each.item if what == "items" else each.conversation for each in uses}
        made = Figure(
            key=key,
            label=label,
            unit=Unit.USD,
            value=usd(uses) if known.usage_known else None,
            sample=len(names),
            noun="item" if what == "items" else "session",
            behind=known.weeks.since_start(what, only),
            missing="" if known.usage_known else NO_TRANSCRIPTS,
        )
        return estimate(made, uses)

    attributed = figure("attributed", "Attributed to items", own, "items")
    typical = replace(
        attributed,
        key="cost-per-item",
        label="Median per item",
        value=middle(each.usd for each in costed) if attributed.value is not None else None,
        missing=attributed.missing or ("" if costed else "No session has worked on an item."),
    )
    figures = [
        figure("total", "Total since the start", since, "usage"),
        *(attributed, figure("unattributed", "Unattributed", rest, "usage", UNATTRIBUTED), typical),
    ]
    if not costed:
        return Section("tasks", "Cost per task", figures)
    grids = [
        _grouped(known, "Task type", costed, lambda each: each.type or "none"),
        _grouped(known, "Kind", costed, lambda each: each.kind),
        _grouped(known, "Outcome", costed, lambda each: each.outcome),
        _dearest(costed),
    ]
    return Section("tasks", "Cost per task", figures, grids=grids)


def _subagent_share(uses: list[Use]) -> float | None:
    return ratio(usd(each for each in uses if each.name == classes.SUBAGENT), usd(uses))


def known_usd(uses: list[Use]) -> float | None:
    return usd(uses) or (None if unpriced(uses) else 0.0)


def _grouped(known: Records, by: str, costed: list[_Costed], key: Callable[[_Costed], str]) -> Grid:
    groups = defaultdict[str, list[_Costed]](list)
    for each in costed:
        groups[key(each)].append(each)
    lines = []
    for name, members in groups.items():
        uses = [use for each in members for use in each.uses]
        total = known_usd(uses)
        typical = middle(each.usd for each in members) if total else total
        cells = name, len(members), typical, _subagent_share(uses), total
        lines.append((total or 0, Line(list(cells), known.weeks.since_start("items", name))))
    columns = {by: Unit.TEXT, "Items": Unit.COUNT, "Median": Unit.USD}
    columns |= {"Subagents": Unit.SHARE, "Cost": Unit.USD}
    ranked = [line for _, line in sorted(lines, key=lambda each: -each[0])]
    return Grid(f"By {by.lower()}", columns, ranked, "Cost", is_estimate=True)


def _dearest(costed: list[_Costed]) -> Grid:
    lines = []
    for it in sorted(costed, key=lambda each: -each.usd)[:DEAREST]:
        made = it.pull.removeprefix("mypr:") or None
        cells = it.title, it.outcome, made, _subagent_share(it.uses), known_usd(it.uses)
        lines.append(Line(list(cells), it.id))
    columns = {"Item": Unit.TEXT, "Outcome": Unit.TEXT, "Produced": Unit.TEXT}
    columns |= {"Subagents": Unit.SHARE, "Cost": Unit.USD}
    return Grid("The dearest items", columns, lines, "Cost", is_estimate=True)


def overhead_share(uses: list[Use]) -> float | None:
    return ratio(usd(each for each in uses if each.name in classes.OVERHEAD), usd(uses))


def _per_overhead_turn(uses: list[Use]) -> float | None:
    own = [each for each in uses if each.name in classes.OVERHEAD]
    return ratio(known_usd(own), _turns(own))


def _turns(uses: list[Use]) -> int:
    return sum(each.context is not None for each in uses)


def overhead(known: Records) -> Section:
    weeks, now = known.weeks, known.weeks.now
    latest = [each for each in known.usage if now - WEEK <= each.at]
    before = [each for each in known.usage if now - 2 * WEEK <= each.at < now - WEEK]

    def figure(
        measure: Callable[[list[Use]], float | None], counted: list[Use], **fields: Any
    ) -> Figure:
        made = Figure(
            value=(value := measure(latest)),
            before=measure(before),
            sample=_turns(counted),
            noun="turn",
            behind=Behind("classes", now - WEEK, now),
            missing="There was none in the last 7 days." if value is None else "",
            **fields,
        )
        return estimate(made, latest, before)

    own = [each for each in latest if each.name in classes.OVERHEAD]
    figures = [
        figure(
            overhead_share, latest, key="overhead", label="Overhead, last 7 days", unit=Unit.SHARE
        ),
        figure(
            *(_per_overhead_turn, own),
            key="overhead-turn",
            label="Cost per overhead turn",
            unit=Unit.USD,
        ),
    ]
    dated = defaultdict[str, list[tuple[float, float]]](list)
    for each in known.usage:
        dated[each.name].append((each.at, each.usd))
    charts = []
    for title, names in (
        ("Work", (*classes.WORK, classes.UNKNOWN)),
        ("Overhead", classes.OVERHEAD),
    ):
        series = {name: weeks.each(dated[name], known.usage_known) for name in names}
        charts += weeks.chart("classes", f"{title} by class", Unit.USD, series, is_estimate=True)
    return Section("overhead", "Overhead", figures, charts)
