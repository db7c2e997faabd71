"""The settings of what is kept: workstreams, knowledge, lessons, figures, and who shares them."""

import re
from datetime import date
from typing import Annotated

from msgspec import Meta, Struct

from watchbill.core.hours import time_of_day
from watchbill.core.settings.values import Word


class Rule(Struct, frozen=True):
    workstream: Annotated[str, Meta(description="The workstream of the items that fit.")] = ""
    repos: Annotated[tuple[str, ...], Meta(description="Their repo fits one of these globs.")] = ()
    words: Annotated[tuple[str, ...], Meta(description="Their title has one of these words.")] = ()
    channel: Annotated[str, Meta(description="They came from this channel.")] = ""
    kind: Annotated[str, Meta(description="They are of this kind.")] = ""


class Knowledge(Struct, frozen=True):
    types: Annotated[
        tuple[Word, ...], Meta(description="More types of entity, such as `dataset`.")
    ] = ()
    predicates: Annotated[
        tuple[Word, ...], Meta(description="More predicates. None applies to a person.")
    ] = ()
    one_value_predicates: Annotated[
        tuple[Word, ...], Meta(description="Likewise, where a new value replaces the old one.")
    ] = ()


class Learning(Struct, frozen=True):
    enabled: Annotated[bool, Meta(description="Whether it runs once each working day.")] = False
    at: Annotated[str, Meta(description="When it does, in local time.")] = "18:30"
    ask_model: Annotated[
        bool,
        Meta(description="Whether the judge's model reads the digest. If not, only code does."),
    ] = True
    budget_usd: Annotated[
        float, Meta(ge=0, le=100, description="What a run may cost, apart from the judge's caps.")
    ] = 2
    exclude: Annotated[
        tuple[str, ...], Meta(description="Sessions to leave out: globs of names, folders or ids.")
    ] = ()
    sensitive: Annotated[
        tuple[str, ...], Meta(description="More words that do not belong in a shared channel.")
    ] = ()
    show_notes: Annotated[
        bool, Meta(description="Whether the console's Config page shows the memory notes.")
    ] = False

    def __post_init__(self) -> None:
        time_of_day(self.at)


class Impact(Struct, frozen=True):
    start: Annotated[
        date | None, Meta(description="When you began. If not given, your first item's day.")
    ] = None
    baseline_weeks: Annotated[
        int, Meta(ge=1, le=104, description="The full weeks before that to compare with.")
    ] = 13
    repos: Annotated[
        tuple[str, ...], Meta(description="Whose PRs count, as `owner/name`. Empty: the ledger's.")
    ] = ()
    touch_minutes: Annotated[
        float, Meta(gt=0, le=600, description="Your time for each prompt that you type.")
    ] = 2
    saved_minutes: Annotated[
        tuple[float, ...],
        Meta(description="The least and most that a problem costs you each time, as `[5, 20]`."),
    ] = ()
    deploys: Annotated[
        str, Meta(description="Where deploys are read: `github`, or a Slack `#channel`.")
    ] = ""
    environment: Annotated[str, Meta(description="GitHub's name for production.")] = "production"
    deploy_pattern: Annotated[
        str, Meta(description="Matches an announcement. Its groups may be `repo` and `commit`.")
    ] = "(?i)deployed.*prod"

    def __post_init__(self) -> None:
        if self.deploys.lower() not in ("", "github") and not self.deploys.startswith("#"):
            raise ValueError("`deploys` is `github`, or a Slack channel such as #deploys")
        if (saved := self.saved_minutes) and not (
            len(saved) == 2 and 0 <= saved[0] < saved[1] < 1e4
        ):
            raise ValueError("`saved_minutes` is two numbers, the lower first, such as [5, 20]")
        if self.start and not 2000 <= self.start.year < 3000:
            raise ValueError("`start` is a date from the year 2000 on")
        try:
            re.compile(self.deploy_pattern)
        except re.error as error:
            raise ValueError(f"`deploy_pattern` is no regular expression: {error}") from None


class Sync(Struct, frozen=True):
    remote: Annotated[
        str, Meta(description="Where `sync init` has put the journal. Empty: no sync.")
    ] = ""
    seconds: Annotated[
        float, Meta(ge=0.1, le=600, description="How often to look for other machines' changes.")
    ] = 60


class Team(Struct, frozen=True):
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=86_400, description="How often the team's store is read.")
    ] = 120
    repos: Annotated[
        tuple[str, ...], Meta(description="Globs of the repos on your board. Empty means all.")
    ] = ()
    take_facts: Annotated[
        bool, Meta(description="Whether the facts that teammates share are proposed to you.")
    ] = True
    remote: Annotated[
        str, Meta(description="The store, if it has moved since you made or joined the team.")
    ] = ""
