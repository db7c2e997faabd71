"""Templates and their filters. Every value is escaped, and has its control characters shown."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from urllib.parse import quote, urlencode

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup

from watchbill.apps.console import acting, charts, metro
from watchbill.core.entries import moment
from watchbill.core.output import TONES
from watchbill.core.text import age, dollars, one_line, plural, safe, tilde
from watchbill.features.impact import wording
from watchbill.features.impact.model import Behind
from watchbill.features.proposals.showing import BAR

MARKDOWN_LIMIT = 20_000  # A longer text is shown as it is, which takes no time.
_WEB = re.compile(r"https?://[^\s<>\"']+\Z", re.IGNORECASE)
_DIFF = (("diff ", "file"), ("@@", "hunk"), ("+", "added"), ("-", "removed"), ("Gap: ", "gap"))


def is_web(address: str) -> bool:
    return bool(_WEB.match(address))


_markdown = MarkdownIt("js-default", {"html": False}).disable(["image", "table"])
_markdown.validateLink = is_web  # type: ignore[method-assign, assignment]


def markdown(text: str) -> Markup:
    if len(text) > MARKDOWN_LIMIT:
        return Markup('<div class="plain">{}</div>').format(safe(text))
    html = _markdown.render(safe(text)).replace("<a href=", '<a rel="noreferrer" href=')
    return Markup(re.sub(r"<(/?)h[1-6]>", r"<\1h3>", html))


def worded(text: object) -> Markup:
    """Only backticks mean anything in it."""
    parts = enumerate(re.split(r"`([^`\n]+)`", safe(str(text))))
    return Markup().join(Markup("<code>{}</code>").format(it) if n % 2 else it for n, it in parts)


def diff_lines(text: str) -> Iterator[tuple[str, str]]:
    for line in text.split("\n"):
        yield next((name for start, name in _DIFF if line.startswith(start)), ""), line


def payload(detail: str) -> tuple[str, str]:
    """Of a proposal: what would be sent, and its background."""
    sent, bar, rest = detail.partition(f"\n\n{BAR} ")
    return sent, rest.replace(f"\n{BAR} ", "\n") if bar else ""


def link(target: Behind | str) -> str:
    """To the records behind a figure, an outside page or an item."""
    if isinstance(target, Behind):
        query = {"since": target.since, "until": target.until, "only": target.only}
        query["kind"] = target.kind
        return f"/behind/{quote(target.what)}?{urlencode({k: v for k, v in query.items() if v})}"
    if "://" in target:
        return target if is_web(target) else ""
    return target and f"/item?{urlencode({'id': target})}"


def seconds(at: datetime | float) -> float:
    return at.timestamp() if isinstance(at, datetime) else at


def _shown(value: object) -> object:
    if value is None:
        return ""
    return safe(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    **{it.__name__: it for it in (markdown, worded, diff_lines, payload, link, acting.seal)},
    **{it.__name__: it for it in (age, dollars, one_line, plural, tilde, wording.spelled)},
    "ago": lambda at, now: age(now - seconds(at)),
    "when": lambda at: f"{moment(seconds(at)).astimezone():%Y-%m-%d %H:%M}",
    "entity": lambda id_: f"/knowledge/entity?{urlencode({'id': id_})}",
    "tone": lambda word: TONES.get(word, "grey"),
}
_templates.tests["web"] = is_web
_templates.globals |= {"wording": wording, "drawing": charts.draw, "metro": metro}


def render(template: str, **values: object) -> str:
    return _templates.get_template(f"{template}.html").render(values)


def warm_up() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)
