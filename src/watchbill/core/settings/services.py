"""The settings of the outside services, and of the people who are reached there."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from watchbill.core.settings.values import Names

_Url = Annotated[str, Meta(description="The site, or the API's base. `connect` sets it.")]


class Secrets(Struct, frozen=True):
    keyring: Annotated[
        bool,
        Meta(description="Whether `connect` puts tokens in the system's keyring, if it has one."),
    ] = True


class Outreach(Struct, frozen=True):
    nudge_days: Annotated[
        int, Meta(ge=1, le=100, description="Working days of silence before a nudge is proposed.")
    ] = 1
    nudges: Annotated[int, Meta(ge=0, le=20, description="How many one question gets.")] = 2
    review_channel: Annotated[
        str, Meta(description="The Slack #channel in which reviews of your PRs are asked for.")
    ] = ""
    review_nudges: Annotated[
        bool, Meta(description="Whether nudges are proposed for silent reviewers.")
    ] = True


class Person(Struct, frozen=True):
    slack: Annotated[str, Meta(description="This person's Slack member id, handle or address.")] = (
        ""
    )
    email: Annotated[str, Meta(description="Their mail address.")] = ""
    github: Annotated[str, Meta(description="Their GitHub login.")] = ""


class GitHub(Struct, frozen=True):
    url: Annotated[str, Meta(description="The API's base. Enterprise: `https://HOST/api/v3`.")] = (
        "https://api.github.com"
    )
    auto: Annotated[
        tuple[Literal["review", "fix-my-pr"], ...],
        Meta(description="The workers that start on their own: `review`, `fix-my-pr`."),
    ] = ()
    fix_any_branch: Annotated[
        bool, Meta(description="Whether automatic fixes touch branches that no worker made.")
    ] = False
    since: Annotated[
        str, Meta(description="How recent a PR of yours must be to be found: `7d`, `2w`, a date.")
    ] = "48h"
    by: Annotated[
        Literal["activity", "creation"], Meta(description="Whether by `activity` or `creation`.")
    ] = "activity"
    drafts: Annotated[bool, Meta(description="Whether your drafts are found too.")] = False
    bots: Annotated[Names, Meta(description="Reviewer bots whose threads count.")] = ()
    no_checks: Annotated[
        Names, Meta(description="Globs of repos with no CI, where no check counts as green.")
    ] = ()
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=3600, description="How often it is asked what has changed.")
    ] = 60
    write_seconds: Annotated[
        float, Meta(ge=0, le=60, description="The pause between writes. GitHub asks for 1.")
    ] = 1


class Slack(Struct, frozen=True):
    url: Annotated[str, Meta(description="The API's base.")] = "https://slack.com/api"
    names: Annotated[
        Names, Meta(description="What people call you, beside your full name and @handle.")
    ] = ()
    quiet: Annotated[
        Names, Meta(description="Authors whose messages go only to the report, by name or id.")
    ] = ()
    alerts: Annotated[
        bool, Meta(description="Whether alerts and waiting entries come to you by DM.")
    ] = False
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=3600, description="How often it is asked what is new.")
    ] = 120
    reads_per_minute: Annotated[
        int, Meta(ge=4, description="Of channels, and as many of threads. Slack allows about 50.")
    ] = 40


class SlackConnector(Struct, frozen=True):
    minutes: Annotated[
        float, Meta(ge=1, le=1440, description="How often it is read in working hours.")
    ] = 15


class Mail(Struct, frozen=True):
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=86_400, description="How often awaited answers are looked for.")
    ] = 120
    folders: Annotated[
        tuple[str, ...], Meta(description="Where else they can be, beside the inbox and archive.")
    ] = ()
    copy_to_sent: Annotated[
        bool, Meta(description="Whether a copy is put in Sent, if the server has made none.")
    ] = True


class Jira(Struct, frozen=True):
    url: _Url = ""


class Confluence(Struct, frozen=True):
    url: _Url = ""
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=86_400, description="How often mentions and replies are read.")
    ] = 300
    drafts: Annotated[
        bool, Meta(description="Whether the judge drafts comments for each design review.")
    ] = True


class Linear(Struct, frozen=True):
    url: Annotated[str, Meta(description="The address of its GraphQL API.")] = (
        "https://api.linear.app/graphql"
    )


class Tickets(Struct, frozen=True):
    owned: Annotated[
        tuple[str, ...],
        Meta(description="Projects whose tickets you move: `API`, `acme/*`. Empty: all."),
    ] = ()
    poll_seconds: Annotated[
        float, Meta(ge=0.1, le=86_400, description="How often each tracker is read.")
    ] = 300


class Tracker(Struct, frozen=True):
    todo: Annotated[tuple[str, ...], Meta(description="Statuses that mean `todo`.")] = ()
    in_progress: Annotated[tuple[str, ...], Meta(description="Likewise `in-progress`.")] = ()
    in_review: Annotated[tuple[str, ...], Meta(description="Likewise `in-review`.")] = ()
    done: Annotated[tuple[str, ...], Meta(description="Likewise `done`.")] = ()
    cancelled: Annotated[tuple[str, ...], Meta(description="Likewise `cancelled`.")] = ()
