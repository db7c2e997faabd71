"""Every section of the settings. Each setting has its default and its description."""

from msgspec import Struct, field

from watchbill.core.settings import records, services, watching, working


class Settings(Struct, frozen=True):
    inbox: watching.Inbox = field(default_factory=watching.Inbox)
    sessions: watching.Sessions = field(default_factory=watching.Sessions)
    detector: watching.Detector = field(default_factory=watching.Detector)
    tmux: watching.Tmux = field(default_factory=watching.Tmux)
    backups: watching.Backups = field(default_factory=watching.Backups)
    scope: working.Scope = field(default_factory=working.Scope)
    workers: working.Workers = field(default_factory=working.Workers)
    budgets: working.Budgets = field(default_factory=working.Budgets)
    day: watching.Day = field(default_factory=watching.Day)
    watchdog: watching.Watchdog = field(default_factory=watching.Watchdog)
    notify: watching.Notify = field(default_factory=watching.Notify)
    allow_rules: working.AllowRules = field(default_factory=working.AllowRules)
    guard: working.Guard = field(default_factory=working.Guard)
    judge: working.Judge = field(default_factory=working.Judge)
    knowledge: records.Knowledge = field(default_factory=records.Knowledge)
    mail: services.Mail = field(default_factory=services.Mail)
    slack_connector: services.SlackConnector = field(default_factory=services.SlackConnector)
    jira: services.Jira = field(default_factory=services.Jira)
    confluence: services.Confluence = field(default_factory=services.Confluence)
    mate: working.Mate = field(default_factory=working.Mate)
    secrets: services.Secrets = field(default_factory=services.Secrets)
    outreach: services.Outreach = field(default_factory=services.Outreach)
    github: services.GitHub = field(default_factory=services.GitHub)
    linear: services.Linear = field(default_factory=services.Linear)
    team: records.Team = field(default_factory=records.Team)
    tickets: services.Tickets = field(default_factory=services.Tickets)
    slack: services.Slack = field(default_factory=services.Slack)
    impact: records.Impact = field(default_factory=records.Impact)
    learning: records.Learning = field(default_factory=records.Learning)
    sync: records.Sync = field(default_factory=records.Sync)
    # Each of these is a table of named tables.
    agents: dict[str, working.AgentChoices] = {}
    repos: dict[str, working.Repo] = {}
    standing: dict[str, working.Standing] = {}
    people: dict[str, services.Person] = {}
    trackers: dict[str, services.Tracker] = {}
    rules: dict[str, records.Rule] = {}
    prices: dict[str, working.Price] = {}
