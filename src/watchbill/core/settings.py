"""Every setting, with its default and its description."""

import re
from typing import Annotated

from msgspec import Meta, Struct, field

Seconds = Annotated[float, Meta(ge=0, le=31_536_000)]
Key = Annotated[str, Meta(pattern=r"^([CMS]-)*(\w*|[!-~])\Z")]


class Inbox(Struct, frozen=True):
    skip_seconds: Annotated[Seconds, Meta(description="How long a skipped entry is hidden.")] = 30
    snooze_minutes: Annotated[
        float, Meta(gt=0, le=525_600, description="How long a snooze lasts if no time is given.")
    ] = 30
    seen_seconds: Annotated[
        Seconds, Meta(description="How long a visit to its pane takes to clear a finished turn.")
    ] = 3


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


class Settings(Struct, frozen=True):
    inbox: Inbox = field(default_factory=Inbox)
    sessions: Sessions = field(default_factory=Sessions)
    detector: Detector = field(default_factory=Detector)
    tmux: Tmux = field(default_factory=Tmux)
    backups: Backups = field(default_factory=Backups)
