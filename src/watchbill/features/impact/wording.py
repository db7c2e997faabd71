"""Figures as words: for the terminal, for Markdown, and for the console's text."""

from collections.abc import Iterator, Sequence

from watchbill.core.entries import moment
from watchbill.core.output import Output, Table
from watchbill.core.text import dollars, one_line, plural
from watchbill.features.impact.model import Cell, Chart, Figure, Grid, Phase, Report, Section, Unit
from watchbill.features.impact.weeks import mean
from watchbill.features.ledger.workstreams.standup import escaped

UNKNOWN = "unknown"
EARLY = "Early data: under 4 weeks have passed since the start."
_BARS = "▁▂▃▄▅▆▇█"
_SIZES = ((10**9, 10**9, "B"), (10**6, 10**6, "M"), (10**4, 10**3, "K"))


def spelled(value: Cell, unit: Unit) -> str:
    if value is None or isinstance(value, str):
        return "–" if value is None else value
    match unit:
        case Unit.USD:
            return f"${value:,.0f}" if value >= 1000 else dollars(value)
        case Unit.SHARE:
            return f"{value:.1%}" if 0 < value < 0.1 else f"{value:.0%}"
        case Unit.SECONDS:
            for least, size, name in ((345_600, 86400, "d"), (5400, 3600, "h"), (90, 60, "min")):
                if value >= least:
                    return f"{_rounded(value / size)} {name}"
            return f"{value:.0f} s"
        case Unit.HOURS:
            return f"{value * 60:.0f} min" if 0 < value < 0.1 else f"{_rounded(value)} h"
        case Unit.TIMES:
            return f"{_rounded(value)}×"
        case Unit.MOMENT:
            return f"{moment(value).astimezone():%Y-%m-%d %H:%M}"
    for least, size, letter in _SIZES:
        if value >= least:
            return f"{_rounded(value / size)}{letter}"
    return _rounded(value)


def _rounded(value: float) -> str:
    digits = 0 if value >= 99.95 else 1 if value >= 0.095 else 2
    text = f"{value:,.{digits}f}"
    return text.rstrip("0").rstrip(".") if digits else text


def span(low: float, high: float, unit: Unit) -> str:
    return f"{spelled(low, unit)} to {spelled(high, unit)}"


def value_of(it: Figure) -> str:
    return UNKNOWN if it.value is None else spelled(it.value, it.unit)


def sample(it: Figure) -> str:
    return f"{it.sample:,} {it.noun}{'s' * (it.sample != 1)}"


def comparison(it: Figure) -> str:
    if base := it.baseline:
        return f"baseline {spelled(base.value, it.unit)} ({span(base.low, base.high, it.unit)})"
    return "" if it.before is None else f"before {spelled(it.before, it.unit)}"


def standing(it: Figure) -> str:
    """Against the baseline's band. It says nothing of better or worse."""
    if it.value is None or it.baseline is None:
        return ""
    base = it.baseline
    return "above" if it.value > base.high else "below" if it.value < base.low else "within"


def estimated(it: Figure) -> str:
    if not it.assumption or it.value is None:
        return ""
    return f"estimate, {span(*it.range, it.unit)}" if it.range else "estimate"


def sentence(it: Figure) -> str:
    more = "; ".join(filter(None, [estimated(it), comparison(it), it.missing or sample(it)]))
    return f"{it.label}: {value_of(it)} ({more})"


def summary(it: Chart) -> str:
    is_weekly = (it.days[1] - it.days[0]).days > 1
    pairs = [(total, n) for n, total in enumerate(it.totals) if total is not None]
    top, at = max(pairs)
    when = f"{'in the week of' if is_weekly else 'on'} {it.days[at].day} {it.days[at]:%b}"
    names = {Phase.BASELINE: "before", Phase.SINCE: "since" if is_weekly else "a day"}
    means = [
        f"{spelled(value, it.unit)} {name}"
        for phase, name in names.items()
        if (value := mean(total for total, n in pairs if it.phases[n] is phase)) is not None
    ]
    parts = [
        f"Highest: {spelled(top, it.unit)} {when}.",
        f"Mean: {', '.join(means)}." * bool(means),
    ]
    if unknown := len(it.days) - len(pairs):
        parts.append(f"No data for {plural(unknown, 'week' if is_weekly else 'day')}.")
    return " ".join(filter(None, parts))


def heading(report: Report) -> list[str]:
    lead = f"Since {report.start}, against your own weeks from {report.baseline_from}."
    return [
        f"{lead} In brackets is their middle half.",
        *[EARLY] * report.is_early,
        *report.problems,
    ]


def remarks(section: Section) -> list[str]:
    assumed = dict.fromkeys(it.assumption for it in section.figures if estimated(it))
    return [*(f"Estimate: {each}" for each in assumed), *section.notes]


def _cells(grid: Grid) -> list[list[str]]:
    units = list(grid.columns.values())
    return [[one_line(it, 80) for it in map(spelled, line.cells, units)] for line in grid.lines]


def table(grid: Grid) -> Table:
    return Table([name.upper() for name in grid.columns], _cells(grid))


def _titled(it: Chart | Grid) -> str:
    return f"{it.title} (estimate)" if it.is_estimate else it.title


def _sparkline(chart: Chart) -> str:
    totals = chart.totals[-52:]
    top = max(filter(None, totals), default=1)
    return "".join("·" if it is None else _BARS[round(it / top * 7)] for it in totals)


def for_terminal(sections: Sequence[Section]) -> Output:
    blocks: list[str | Table] = []
    for section in sections:
        blocks += ["", section.title.upper()]
        rows = [
            (it.label, value_of(it), estimated(it), comparison(it), it.missing or sample(it))
            for it in section.figures
        ]
        used = [column for column in zip(*rows, strict=True) if any(column)]
        blocks += [Table((), list(zip(*used, strict=True)))] * bool(rows)
        if section.charts:
            blocks += ["", Table((), [(_titled(it), _sparkline(it)) for it in section.charts])]
        for grid in section.grids:
            blocks += ["", _titled(grid), table(grid)]
        blocks += ["", *remarks(section)] * bool(remarks(section))
    return blocks[1:]


def markdown(sections: Sequence[Section]) -> str:
    def lines(section: Section) -> Iterator[str]:
        yield from (f"## {section.title}", "")
        yield from (f"- {escaped(sentence(each))}" for each in section.figures)
        for grid in section.grids:
            rows = [list(grid.columns), ["---"] * len(grid.columns)]
            rows += [list(map(escaped, cells)) for cells in _cells(grid)]
            yield from ("", f"### {_titled(grid)}", "", *(f"| {' | '.join(row)} |" for row in rows))
        yield from (part for each in remarks(section) for part in ("", escaped(each)))

    return "\n\n".join("\n".join(lines(each)) for each in sections)
