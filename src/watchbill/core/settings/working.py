"""The settings of workers, the mate and the judge, and of what they may spend."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from watchbill.core.settings.values import Amount, Dollars


class Scope(Struct, frozen=True):
    repos: Annotated[
        tuple[str, ...],
        Meta(description="The repo mask: `owner/repo` globs, or bare owners. Empty means all."),
    ] = ()
    trust: Annotated[
        bool, Meta(description="Whether agents may be told to trust any repo within the mask.")
    ] = False


class Workers(Struct, frozen=True):
    max: Annotated[int, Meta(ge=1, description="How many work at once.")] = 4
    starts_per_day: Annotated[
        int, Meta(ge=0, description="How many start in a day without the user's own command.")
    ] = 20
    agent: Annotated[str, Meta(description="The agent. Empty: the first that is installed.")] = ""
    compact_at: Annotated[
        int, Meta(ge=100_000, description="The tokens at which a conversation is compacted.")
    ] = 300_000
    worktrees: Annotated[str, Meta(description="The folder for worktrees, if not the usual.")] = ""
    first_port: Annotated[
        int, Meta(ge=1024, le=65_000, description="Where the ranges given in `PORT` begin.")
    ] = 21_000
    ports: Annotated[int, Meta(ge=1, le=500, description="How many each worktree gets.")] = 20
    setup_minutes: Annotated[
        float, Meta(gt=0, le=1440, description="How long a set-up command may take.")
    ] = 20
    hidden_variables: Annotated[
        tuple[str, ...], Meta(description="Globs of more variables that no worker gets.")
    ] = ()


class Budgets(Struct, frozen=True):
    task_usd: Annotated[Dollars, Meta(description="What one task may cost. 0: no limit.")] = 0
    day_usd: Annotated[Dollars, Meta(description="What all workers may in a day. 0: no limit.")] = 0
    quota_percent: Annotated[
        float, Meta(ge=0, le=100, description="Above this use of a plan, automatic starts queue.")
    ] = 80


class Guard(Struct, frozen=True):
    gated: Annotated[
        tuple[str, ...], Meta(description="More commands to deny, each by its first words.")
    ] = ()
    read_tools: Annotated[
        tuple[str, ...], Meta(description="Globs of connector tools that only read.")
    ] = ()


class AllowRules(Struct, frozen=True):
    after: Annotated[
        int, Meta(ge=0, description="Approvals after which a rule is offered. 0 offers none.")
    ] = 5


class Judge(Struct, frozen=True):
    agent: Annotated[str, Meta(description="The agent that judges. Empty: the workers'.")] = ""
    model: Annotated[str, Meta(description="Its model. Empty: as in its own settings.")] = ""
    usd_per_call: Annotated[float, Meta(ge=0, description="What one call may cost.")] = 0.25
    usd_per_day: Annotated[float, Meta(ge=0, description="What a day's calls may cost.")] = 1.50
    timeout: Annotated[float, Meta(gt=0, le=3600, description="The seconds a call may take.")] = 90


class AgentChoices(Struct, frozen=True):
    model: Annotated[str, Meta(description="Its model. Empty: as in its own settings.")] = ""
    effort: Annotated[str, Meta(description="Its effort. Empty: the task type's.")] = ""
    mode: Annotated[str, Meta(description="Its permission mode. Empty: its automatic one.")] = ""


class Repo(Struct, frozen=True):
    agent: Annotated[str, Meta(description="The agent for this repo.")] = ""
    model: Annotated[str, Meta(description="That agent's model.")] = ""
    effort: Annotated[str, Meta(description="That agent's effort.")] = ""
    default_branch: Annotated[str, Meta(description="Where git cannot tell it.")] = ""
    copy: Annotated[
        tuple[str, ...], Meta(description="Globs of untracked files to copy into a worktree.")
    ] = ()
    setup: Annotated[str, Meta(description="A shell command to run in each new worktree.")] = ""
    reviewers: Annotated[
        tuple[str, ...], Meta(description="Who is asked to review a worker's PR.")
    ] = ()


class Standing(Struct, frozen=True):
    folder: Annotated[str, Meta(description="Where this standing session runs.")] = "~"
    agent: Annotated[str, Meta(description="Its agent.")] = ""


class Price(Struct, frozen=True):
    input: Annotated[Dollars, Meta(description="Dollars for a million input tokens.")] = 0
    output: Annotated[Dollars, Meta(description="For a million output tokens.")] = 0
    cache_read: Annotated[Dollars, Meta(description="Read from the cache. 0: as input.")] = 0
    cache_write: Annotated[Dollars, Meta(description="Written to the cache. 0: as input.")] = 0
    cache_write_1h: Annotated[Dollars, Meta(description="Kept an hour. 0: as other writes.")] = 0


class Mate(Struct, frozen=True):
    opening: Annotated[
        Literal["report", "idle"],
        Meta(description="Whether a day's conversation opens with the morning `report` or `idle`."),
    ] = "report"
    remote_control: Annotated[
        bool, Meta(description="Whether it gets its agent's remote control, if there is one.")
    ] = True
    newest_seconds: Annotated[Amount, Meta(description="Events go once the newest is so old.")] = 45
    oldest_seconds: Annotated[Amount, Meta(description="Or once the oldest is.")] = 300
    fast_newest_seconds: Annotated[Amount, Meta(description="Likewise for messages and waits.")] = (
        45
    )
    fast_oldest_seconds: Annotated[Amount, Meta(description="For the oldest of those.")] = 300
    away_minutes: Annotated[Amount, Meta(description="No key for so long means away. 0: off.")] = 0
    away_newest_minutes: Annotated[
        Amount, Meta(description="Then, for the newest other event.")
    ] = 20
    away_oldest_minutes: Annotated[Amount, Meta(description="And for the oldest.")] = 60
    idle_seconds: Annotated[Amount, Meta(description="How long it must be idle to be told.")] = 60
    deliveries_per_day: Annotated[
        int, Meta(ge=0, description="How many summaries and check-ins it gets in a day.")
    ] = 30
    check_in_minutes: Annotated[Amount, Meta(description="Between check-ins. 0: off.")] = 60
    check_in_idle_seconds: Annotated[Amount, Meta(description="Idle before a check-in.")] = 300
    quiet_hours: Annotated[
        Amount, Meta(description="After these it gets a check-in with nothing new. 0: always.")
    ] = 4
