"""Every check, in one table."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from watchbill.adapters.agents.reading import Reason
from watchbill.features.watchdog.rules import machine_checks as machine
from watchbill.features.watchdog.rules import mate_checks as mate
from watchbill.features.watchdog.rules import outage_checks as outages
from watchbill.features.watchdog.rules import worker_checks as workers
from watchbill.features.watchdog.rules.model import Found, Severity
from watchbill.features.watchdog.rules.reading import Pass


class Check(NamedTuple):
    name: str
    severity: Severity
    fires_when: str
    rule: Callable[[Pass], Iterable[Found]]
    twice: bool = False  # What is "missing" must be seen on two passes running.
    lingers: bool = False  # It is an event, so its alert stays for a day.


_ERROR, _WARNING, _NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE
_TABLE = (
    Check(
        "worker-dead",
        _ERROR,
        "A worker exits without a report, or fails after 3 prompts",
        workers.dead,
        twice=True,
    ),
    Check(
        "worker-silent",
        _WARNING,
        "A busy worker records nothing for `silent_minutes`",
        lambda it: workers.suspected(it, "silent"),
    ),
    Check(
        "worker-looping",
        _WARNING,
        "A call and its result repeat `looping_calls` times. Off until that is set",
        lambda it: workers.suspected(it, "looping"),
    ),
    Check("waiting", _WARNING, "A worker waits at a prompt for `waiting_minutes`", workers.waiting),
    Check(
        "stalled-start",
        _WARNING,
        "A launch gives no session in `start_minutes`",
        workers.stalled_start,
        twice=True,
    ),
    Check(
        "long-shell",
        _NOTE,
        "A background command runs `shell_hours` past its turn",
        workers.long_shell,
    ),
    Check("item-stuck", _WARNING, "A hand-over has no report for `stuck_hours`", workers.stuck),
    Check(
        "api-stall",
        _WARNING,
        "`api_errors` turns in a row end in an API error, or the mate is busy on a check-in for"
        " `check_in_minutes`",
        lambda it: (*workers.api_stall(it), *mate.api_stall(it)),
    ),
    Check(
        "mate-down",
        _WARNING,
        "The mate is on, but has not run for `mate_minutes`. It is relaunched once",
        mate.down,
        twice=True,
    ),
    Check(
        "login-expired",
        _ERROR,
        "An agent rejects its login",
        lambda it: outages.outages(it, Reason.LOGIN),
    ),
    Check(
        "spend-limit",
        _ERROR,
        "A session stops on a usage limit or a cap",
        lambda it: outages.outages(it, Reason.LIMIT),
    ),
    Check("limit-lifted", _NOTE, "Your own stopped sessions could go on", outages.lifted),
    Check("budget", _WARNING, "A task's, the day's or the judge's budget is spent", machine.budget),
    Check(
        "session-missing",
        _ERROR,
        "The workers' tmux server is gone",
        machine.session_missing,
        twice=True,
    ),
    Check(
        "morning-missing",
        _WARNING,
        "The morning run is `late_minutes` late",
        machine.morning_missing,
        twice=True,
    ),
    Check(
        "morning-failed",
        _WARNING,
        "A step of it fails, it crashes, or it runs 45 minutes",
        machine.morning_failed,
    ),
    Check(
        "digest-missing",
        _WARNING,
        "The digest is `late_minutes` late",
        machine.digest_missing,
        twice=True,
    ),
    Check(
        "source-stale",
        _WARNING,
        "A job or a sink fails 3 times running, or is 2 intervals overdue",
        machine.source_stale,
        twice=True,
    ),
    Check(
        "log-errors",
        _NOTE,
        "The daemon logs an error that no other check owns",
        machine.log_errors,
        lingers=True,
    ),
    Check(
        "context-size",
        _NOTE,
        "A session re-reads `context_tokens` a turn for a day",
        machine.context_size,
    ),
    Check(
        "lid-closed",
        _WARNING,
        "The lid is shut, with no other display, while sessions work",
        machine.lid_closed,
    ),
    *(
        Check(name, severity, fires_when, partial(machine.raised, name))
        for name, severity, fires_when in (
            ("events", _WARNING, "Events for the mate stall for 10 minutes, or a delivery fails"),
            ("sync", _WARNING, "The lease has lapsed, or the remote is damaged"),
            ("update-stuck", _WARNING, "An update was interrupted, or has waited an hour"),
            ("learn", _NOTE, "The look back at the day is an hour late, or has run 30 minutes"),
            ("overhead-share", _NOTE, "Overhead is over half of 7 days' cost"),
        )
    ),
    # These two are found by others: the dead-man job, and whoever runs the checks.
    Check("daemon-stale", _ERROR, "The daemon misses 3 passes", lambda it: (), lingers=True),
    Check("check-crashed", _WARNING, "A check fails with an error of its own", lambda it: ()),
)
CHECKS = {check.name: check for check in _TABLE}


def run(it: Pass) -> list[Found]:
    """The most severe first. A check that crashes is a finding, and the others still run."""
    seen: list[Found] = []
    for check in (each for each in CHECKS.values() if each.name not in it.limits.off):
        try:
            seen += [replace(found, check=check.name) for found in check.rule(it)]
        except Exception as error:
            title = f"The check {check.name} failed: {error!r}"
            seen.append(
                Found(
                    check="check-crashed",
                    subject=check.name,
                    episode="",
                    name="watchdog",
                    title=title,
                )
            )
    memory = it.memory
    known = memory.suspected | memory.confirmed
    found = [each for each in seen if not CHECKS[each.check].twice or each.key in known]
    memory.confirmed = {each.key for each in found}
    memory.suspected = {each.key for each in seen} - memory.confirmed
    return sorted(found, key=lambda each: -CHECKS[each.check].severity)
