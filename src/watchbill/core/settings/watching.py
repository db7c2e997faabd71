"""The settings of the inbox, the working day, the watchdog and its notifications."""

import re
from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

from watchbill.core.hours import Hours, time_of_day
from watchbill.core.settings.values import Amount, Key, Seconds

_WORKING_DAYS = ("mon", "tue", "wed", "thu", "fri")


class Inbox(Struct, frozen=True):
    skip_seconds: Annotated[Seconds, Meta(description="How long a skipped entry is hidden.")] = 30
    snooze_minutes: Annotated[
        float, Meta(gt=0, le=525_600, description="How long a snooze lasts if no time is given.")
    ] = 30
    seen_seconds: Annotated[
        Seconds, Meta(description="How long a visit to its pane takes to clear a finished turn.")
    ] = 3
    undo_seconds: Annotated[
        float, Meta(ge=0, le=600, description="How long an approved proposal can be taken back.")
    ] = 5


class Sessions(Struct, frozen=True):
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=10, description="How often the signals that need no hook are read.")
    ] = 1


class Detector(Struct, frozen=True):
    enabled: Annotated[bool, Meta(description="Whether the daemon runs the detector.")] = True
    prefix: Annotated[
        str, Meta(min_length=1, description="Panes whose title or window name starts so are read.")
    ] = "@wb-"
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=600, description="How often those panes are read.")
    ] = 2
    quiet_seconds: Annotated[
        Seconds, Meta(description="How long a prompt must stand unchanged to count.")
    ] = 30
    patterns: Annotated[
        tuple[str, ...], Meta(description="Regular expressions for prompts, beside the built-in.")
    ] = ()

    def __post_init__(self) -> None:
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"`patterns` holds {pattern!r}: {error}") from None


class Tmux(Struct, frozen=True):
    servers: Annotated[
        tuple[str, ...], Meta(description="Search only these servers, by name or socket path.")
    ] = ()
    next_key: Annotated[Key, Meta(description="Jumps to the oldest waiting session.")] = "Tab"
    skip_key: Annotated[Key, Meta(description="Skips the first entry and jumps on.")] = "S"
    popup_key: Annotated[Key, Meta(description="Opens the inbox in a popup.")] = "g"
    dashboard_key: Annotated[Key, Meta(description="Goes to the dashboard.")] = "B"
    segment: Annotated[bool, Meta(description="Whether the count is put in `status-right`.")] = True


class Backups(Struct, frozen=True):
    keep: Annotated[int, Meta(ge=1, description="How many daily backups are kept.")] = 7


class Day(Struct, frozen=True):
    days: Annotated[tuple[str, ...], Meta(description="The working days.")] = _WORKING_DAYS
    start: Annotated[str, Meta(description="When working hours start, in local time.")] = "08:00"
    end: Annotated[str, Meta(description="When they end. It may be past midnight.")] = "20:00"
    holidays: Annotated[
        tuple[date, ...], Meta(description="Dates that are no working days for nudges.")
    ] = ()
    country: Annotated[
        str, Meta(description="Whose public holidays are none either, such as `DE` or `US-CA`.")
    ] = ""
    digest_at: Annotated[str, Meta(description="When the digest is due. Empty: at the start.")] = ""
    keep_awake: Annotated[bool, Meta(description="Whether workers keep the machine awake.")] = True
    setup: Annotated[tuple[str, ...], Meta(description="Shell commands for the morning run.")] = ()
    aws_profiles: Annotated[
        tuple[str, ...], Meta(description="Profiles whose single sign-on the morning run renews.")
    ] = ()

    def __post_init__(self) -> None:
        self.hours()
        time_of_day(self.digest_at or self.start)

    def hours(self) -> Hours:
        return Hours(self.days, self.start, self.end)


class Watchdog(Struct, frozen=True):
    seconds: Annotated[float, Meta(ge=0.2, le=3600, description="How often it looks.")] = 30
    off: Annotated[tuple[str, ...], Meta(description="Checks to leave out, by name.")] = ()
    silent_minutes: Annotated[Amount, Meta(description="Busy with nothing recorded. 0: off.")] = 30
    looping_calls: Annotated[
        int, Meta(ge=0, le=100, description="The same call and result in a row. 0: off.")
    ] = 0
    waiting_minutes: Annotated[Amount, Meta(description="At a prompt or question. 0: off.")] = 30
    start_minutes: Annotated[Amount, Meta(description="From launch to session. 0: off.")] = 5
    shell_hours: Annotated[
        Amount, Meta(description="Working hours of a background command. 0: off.")
    ] = 4
    stuck_hours: Annotated[Amount, Meta(description="Working hours with no report. 0: off.")] = 8
    api_errors: Annotated[int, Meta(ge=0, description="Failed turns in a row. 0: off.")] = 3
    mate_minutes: Annotated[Amount, Meta(description="The mate is not running. 0: off.")] = 15
    check_in_minutes: Annotated[Amount, Meta(description="It is busy on a check-in. 0: off.")] = 30
    late_minutes: Annotated[Amount, Meta(description="For the morning and digest. 0: off.")] = 15
    context_tokens: Annotated[int, Meta(ge=0, description="Re-read each turn. 0: off.")] = 300_000


class Notify(Struct, frozen=True):
    desktop: Annotated[bool, Meta(description="Whether the desktop is a sink.")] = True
    prompt_seconds: Annotated[
        Seconds, Meta(description="How long a prompt waits before the desktop is told.")
    ] = 30
    phone_minutes: Annotated[
        Amount, Meta(description="How long an entry waits, with you away, before the phone is.")
    ] = 2
    button_minutes: Annotated[Amount, Meta(description="How long a phone's button works.")] = 120
    any_time: Annotated[
        tuple[str, ...],
        Meta(description="What is sent outside working hours too: checks, prompt, phone, digest."),
    ] = ()
