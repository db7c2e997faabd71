"""The agents' hours beside the user's, and the hours that agents stood waiting for the user."""

import contextlib
import functools
import os
from collections import defaultdict

from msgspec.structs import replace

from watchbill.adapters.host.git import Git
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.text import tilde
from watchbill.core.working_days import date_of
from watchbill.features.cost import attribution
from watchbill.features.impact import classes, records
from watchbill.features.impact.model import Figure, Grid, Line, Section, Unit
from watchbill.features.impact.records import NO_TRANSCRIPTS, Records, Span, Waited
from watchbill.features.impact.weeks import middle, midnight

SHOWN = 10
NO_WAITS = "Waits are recorded while the daemon runs."


def leverage(known: Records) -> Section:
    ctx, weeks, read = known.ctx, known.weeks, known.spans_known
    minutes = ctx.settings.impact.touch_minutes
    assumption = (
        f"Each prompt that you type takes {minutes:g} minutes, give or take a factor of two."
        " Hand-overs, approvals and reading are left out."
    )
    spans = records.spans(ctx, weeks.first, weeks.edges[-1])
    worked = (piece for each in spans for piece in weeks.cut(each.start, each.end))
    busy = weeks.each([(start, (end - start) / 3600) for start, end in worked], read)
    typed = ctx.db.execute("SELECT at FROM impact_turns WHERE class = ?", [classes.TYPED])
    touch = weeks.each([(at, minutes / 60) for (at,) in typed], read)
    figures = [
        weeks.quotient("busy", busy, touch, key="leverage", label="Leverage", unit=Unit.TIMES),
        weeks.rate(
            "busy", busy, NO_TRANSCRIPTS, key="busy", label="Agents busy a week", unit=Unit.HOURS
        ),
        weeks.rate(
            *("prompts", touch, NO_TRANSCRIPTS),
            key="touch",
            label="Your touch time a week",
            unit=Unit.HOURS,
        ),
    ]
    figures[::2] = [_half_to_double(each, assumption) for each in figures[::2]]
    charts = [
        *weeks.chart(
            "busy", "Agents busy", Unit.HOURS, {"Busy": busy}, baseline=figures[1].baseline
        ),
        *weeks.chart(
            *("prompts", "Your touch time", Unit.HOURS, {"Touch time": touch}),
            baseline=figures[2].baseline,
            is_estimate=True,
        ),
    ]
    since = records.spans(ctx, weeks.began, weeks.now)
    places, hours = places_of(ctx, since), defaultdict[str, float](float)
    sessions = defaultdict[str, set[str]](set)
    for each in since:
        hours[places[each.conversation]] += (each.end - each.start) / 3600
        sessions[places[each.conversation]].add(each.conversation)
    busiest = sorted(hours.items(), key=lambda each: -each[1])[:SHOWN]
    lines = [
        Line([name, len(sessions[name]), sum_], weeks.since_start("repo", name))
        for name, sum_ in busiest
        if sum_ >= 1 / 60
    ]
    columns = {"Repo or folder": Unit.TEXT, "Sessions": Unit.COUNT, "Busy": Unit.HOURS}
    grids = [Grid("Busy time by repo", columns, lines, "Busy")] if lines else []
    note = (
        "Leverage is busy time divided by touch time. Parallel sessions and subagents add up. An"
        " agent may have deleted older transcripts, which makes early weeks look quieter."
    )
    return Section("leverage", "Leverage", figures, charts, grids, [note] * bool(charts))


def _half_to_double(figure: Figure, assumption: str) -> Figure:
    span = None if figure.value is None else (figure.value / 2, figure.value * 2)
    return replace(figure, assumption=assumption, range=span)


def places_of(ctx: Context, spans: list[Span]) -> dict[str, str]:
    """By conversation. A worker's folder is soon removed, so its item tells its repo."""

    @functools.cache
    def place_of(folder: str) -> str:
        with contextlib.suppress(Refused):
            if os.path.isdir(folder) and (repo := Git(folder, ctx.env).repo()):
                return repo.name or tilde(repo.root, ctx.home)
        return tilde(folder, ctx.home) or "unknown"

    held, places = attribution.all_stints(ctx), {}
    query = "SELECT repo FROM impact_items WHERE id = ? AND repo != ''"
    for conversation, folder in {each.conversation: each.folder for each in spans}.items():
        own = next((each.item for each in held.get(conversation, ()) if each.own), "")
        row = ctx.db.execute(query, [own]).fetchone()
        places[conversation] = row[0] if row else place_of(folder)
    return places


def waiting(known: Records) -> Section:
    weeks, by_reason = known.weeks, defaultdict[str, list[Waited]](list)
    found = records.waited(known.ctx, weeks.first, weeks.now)
    read = (midnight(date_of(min(it.at for it in found))), weeks.now) if found else None
    for each in found:
        by_reason[each.reason].append(each)

    counts = weeks.each([(each.at, 1) for each in found], read)

    def weekly(waits: list[Waited]) -> list[float | None]:
        """In a week with no wait of any kind, the daemon may not have run."""
        sums = weeks.each([(each.at, each.working / 3600) for each in waits], read)
        return [sum_ if count else None for sum_, count in zip(sums, counts, strict=True)]

    figures = [
        weeks.rate(
            *("waits", weekly(found), NO_WAITS),
            key="waiting",
            label="Waiting for you a week",
            unit=Unit.HOURS,
        ),
        weeks.typical(
            *("waits", [(each.at, each.seconds) for each in found], read, NO_WAITS),
            key="wait",
            label="Median wait",
            unit=Unit.SECONDS,
            noun="wait",
        ),
    ]
    ranked = sorted(by_reason, key=lambda name: -sum(each.working for each in by_reason[name]))
    series = {name.capitalize(): weekly(by_reason[name]) for name in ranked}
    lines = []
    for name in ranked:
        if since := [each for each in by_reason[name] if each.at >= weeks.began]:
            sums = sum(it.seconds for it in since) / 3600, sum(it.working for it in since) / 3600
            cells = name.capitalize(), len(since), middle(it.seconds for it in since), *sums
            lines.append(Line(list(cells), weeks.since_start("waits", name)))
    columns = {"Reason": Unit.TEXT, "Waits": Unit.COUNT, "Median": Unit.SECONDS}
    columns |= {"In all": Unit.HOURS, "In working hours": Unit.HOURS}
    note = (
        "The weekly figures count your working hours only. A finished turn counts if you came back"
        " and typed the next prompt."
    )
    return Section(
        *("waiting", "Waiting for you", figures),
        weeks.chart("waits", "Waiting in working hours", Unit.HOURS, series),
        [Grid("By reason", columns, lines, "In working hours")] if lines else [],
        [note] * bool(found),
    )
