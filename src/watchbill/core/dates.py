"""Times as people type them."""

import contextlib
import re
from datetime import UTC, date, datetime, time, timedelta

from watchbill.core.errors import Misuse
from watchbill.core.hours import WEEKDAYS, weekday
from watchbill.core.text import one_line, parse_duration

_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_HOUR = re.compile(r"(?<![\d:+-])\d(?=:\d\d)")
_LATEST = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


def parse_moment(text: str, now: float) -> float:
    """A date, a time, `today`, `yesterday`, a weekday's latest start, or a span ago. Local time."""
    with contextlib.suppress(ValueError, OverflowError):
        if 0 <= (seconds := _read(text.strip().lower(), now)) < _LATEST:
            return seconds
    raise Misuse(
        f"{one_line(text, 40)!r} is not a time that can be read with certainty.",
        remedy="Put the year first, as in 2027-01-31 or 2027-01-31T14:30, from 1970 on. Or give"
        " 14:30, a weekday, `yesterday`, or a span such as 2h.",
    )


def parse_day(text: str) -> str:
    try:
        return date.fromisoformat(_padded(text.strip())).isoformat()
    except ValueError:
        raise Misuse(
            f"{one_line(text, 40)!r} is not a date that can be read with certainty.",
            remedy="Put the year first, as in 2027-01-31.",
        ) from None


def coming_day(text: str, today: date) -> date:
    """A date, `today`, `tomorrow`, `next week` or the next such weekday. Raises ValueError."""
    word = text.strip().lower().replace("next week", "monday")
    if word in ("today", "tomorrow"):
        return today + timedelta(word == "tomorrow")
    if word.isalpha():
        return today + timedelta((weekday(word) - today.weekday() - 1) % 7 + 1)
    return date.fromisoformat(_padded(word))


def parse_coming_day(text: str, now: float) -> str:
    with contextlib.suppress(ValueError):
        return coming_day(text, date.fromisoformat(local_day(now))).isoformat()
    return parse_day(text)


def local_day(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).date().isoformat()  # noqa: DTZ006


def _read(word: str, now: float) -> float:
    today = datetime.fromtimestamp(now).date()  # noqa: DTZ006
    days_back = {"today": 0, "yesterday": 1}
    for index, name in enumerate(WEEKDAYS):
        days_back[name] = days_back[name[:3]] = (today.weekday() - index) % 7
    if word == "now":
        return now
    if word in days_back:
        return datetime.combine(today - timedelta(days_back[word]), time()).timestamp()
    with contextlib.suppress(Misuse):
        return now - parse_duration(word.removesuffix("ago"))
    spelled = _HOUR.sub(r"0\g<0>", _padded(word.upper()), 1)
    if re.match(r"\d\d:", spelled):
        return datetime.combine(today, time.fromisoformat(spelled)).timestamp()
    return datetime.fromisoformat(spelled).timestamp()


def _padded(text: str) -> str:
    return _YEAR_FIRST.sub(lambda found: f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}", text, 1)
