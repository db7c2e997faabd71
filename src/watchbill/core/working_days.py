"""Working days, counted by date in the user's time zone."""

import functools
from collections.abc import Container
from datetime import date, timedelta

from watchbill.core.dates import local_day
from watchbill.core.errors import Refused
from watchbill.core.hours import LONGEST_DAYS, weekday
from watchbill.core.settings.watching import Day


def date_of(seconds: float) -> date:
    return date.fromisoformat(local_day(seconds))


class Calendar:
    def __init__(self, chosen: Day) -> None:
        self._weekdays = set(map(weekday, chosen.days))
        self._own, self._country = set(chosen.holidays), chosen.country.strip()

    def is_working(self, day: date) -> bool:
        if day.weekday() not in self._weekdays or day in self._own:
            return False
        return not (self._country and day in _public_holidays(self._country))

    def count(self, since: float, now: float) -> int:
        """The working dates after that of `since`, up to and including today."""
        today = date_of(now)
        days = min((today - date_of(since)).days, LONGEST_DAYS)
        return sum(self.is_working(today - timedelta(back)) for back in range(days))


@functools.cache
def _public_holidays(place: str) -> Container[date]:
    import holidays  # Large, and only for those who name a country.

    country, _, region = place.replace("_", "-").partition("-")
    try:
        found: Container[date] = holidays.country_holidays(country.upper(), region.upper() or None)
    except (NotImplementedError, TypeError):
        raise Refused(
            f"No holidays are known for {place[:40]!r} in `day.country`.",
            remedy="Give an ISO code such as DE, US-CA or GB-ENG.",
        ) from None
    return found
