"""Waking the machine at set times. Each wake also holds it awake, or it would soon sleep again."""

import contextlib
import plistlib
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from watchbill.adapters.host import programs
from watchbill.adapters.host.scheduler.launchd import Launchd
from watchbill.adapters.host.scheduler.manager import Manager
from watchbill.adapters.host.scheduler.systemd import Systemd
from watchbill.core import hours, user_files
from watchbill.core.errors import Refused
from watchbill.core.text import one_line

LEAD_MINUTES, HOLD_SECONDS = 2, 600
PASSWORD_SECONDS = 300
FIRST_SYSTEMD = 254  # From then on a user's manager has CAP_WAKE_ALARM.
DAYS = tuple(each[:3].title() for each in hours.WEEKDAYS)

TIMER, JOB, AGENT = "watchbill-wake.timer", "watchbill-wake.service", "watchbill.wake"
_TIMER = """\
[Unit]
Description=Wakes the machine for watchbill's morning run

[Timer]
OnCalendar={days} *-*-* {clock}:00
WakeSystem=true
AccuracySec=5s
"""
_JOB = f"""\
[Unit]
Description=Keeps the machine awake until watchbill's morning run has begun
StartLimitIntervalSec=120
StartLimitBurst=6

[Service]
ExecStart=/usr/bin/env systemd-inhibit --what=idle:sleep --who=watchbill sleep {HOLD_SECONDS}
# No lock is granted until the machine has quite resumed.
Restart=on-failure
RestartSec=5
"""
# How pmset words a set of days. Any other set is "Some days".
_PMSET_DAYS = {(at,): name for at, name in enumerate(hours.WEEKDAYS)} | {
    tuple(range(7)): "every day",
    tuple(range(5)): "weekdays only",
    (5, 6): "weekends only",
}


class Schedule(NamedTuple):
    days: tuple[int, ...]  # In order. Monday is 0.
    hour: int
    minute: int

    @classmethod
    def before(cls, days: Iterable[str], start: str) -> Self:
        at = hours.time_of_day(start)
        shift, minutes = divmod(at.hour * 60 + at.minute - LEAD_MINUTES, 24 * 60)
        shifted = {(hours.weekday(each) + shift) % 7 for each in days}
        return cls(tuple(sorted(shifted)), *divmod(minutes, 60))

    @property
    def clock(self) -> str:
        return f"{self.hour:02}:{self.minute:02}"

    @property
    def words(self) -> str:
        return f"{self.clock} on {' '.join(DAYS[each] for each in self.days)}"


class Wake(ABC):
    """Its files say what watchbill has set."""

    @abstractmethod
    def files(self, schedule: Schedule) -> dict[Path, str]: ...

    @abstractmethod
    def written(self) -> Schedule | None: ...

    @abstractmethod
    def obstacle(self) -> str:
        """Why none can be set, if so."""

    @abstractmethod
    def is_set(self, schedule: Schedule) -> bool: ...

    @abstractmethod
    def load(self) -> None:
        """Take in the files."""

    @abstractmethod
    def unload(self) -> None:
        """Forget them, once they are gone."""

    def as_root(self, schedule: Schedule | None) -> list[str]:
        """What root must run, if anything, to set this. None cancels it."""
        return []


class Timer(Wake):
    def __init__(self, manager: Systemd) -> None:
        self._manager, self._folder = manager, manager.folder

    def files(self, schedule: Schedule) -> dict[Path, str]:
        days = ",".join(DAYS[each] for each in schedule.days)
        return {
            self._folder / TIMER: _TIMER.format(days=days, clock=schedule.clock),
            self._folder / JOB: _JOB,
            self._folder / "default.target.d/watchbill-wake.conf": f"[Unit]\nWants={TIMER}\n",
        }

    def written(self) -> Schedule | None:
        pattern = r"(?m)^OnCalendar=(\S+) \*-\*-\* (\d\d):(\d\d):00$"
        if (found := re.search(pattern, user_files.read(self._folder / TIMER))) is None:
            return None
        days = tuple(at for at, name in enumerate(DAYS) if name in found[1])
        return Schedule(days, int(found[2]), int(found[3]))

    def obstacle(self) -> str:
        version = re.search(r"\d+", self._manager.control("show", "--property=Version"))
        if version and int(version[0]) < FIRST_SYSTEMD:
            return f"systemd {version[0]} lets only root wake the machine, as with `rtcwake`."
        return ""

    def is_set(self, schedule: Schedule) -> bool:
        return self._manager.ask("is-active", TIMER)

    def load(self) -> None:
        self._manager.control("daemon-reload")
        if not self._manager.ask("restart", TIMER):
            raise Refused(
                f"systemd did not start {TIMER}. It may lack the capability CAP_WAKE_ALARM.",
                remedy=f"See `journalctl --user -u {TIMER}`, or use `rtcwake`.",
            )

    def unload(self) -> None:
        self._manager.ask("stop", TIMER, JOB)
        self._manager.control("daemon-reload")
        self._manager.ask("reset-failed", TIMER, JOB)


class Pmset(Wake):
    """A Mac has one repeating schedule, of no owner. Setting or cancelling affects all of it."""

    def __init__(self, manager: Launchd) -> None:
        self._manager, self._file = manager, manager.file(AGENT)

    def files(self, schedule: Schedule) -> dict[Path, str]:
        clock = {"Hour": schedule.hour, "Minute": schedule.minute}
        agent = {
            "Label": AGENT,
            "ProgramArguments": ["/usr/bin/caffeinate", "-i", "-s", "-t", str(HOLD_SECONDS)],
            "StartCalendarInterval": [clock | {"Weekday": day + 1} for day in schedule.days],
        }
        return {self._file: plistlib.dumps(agent).decode()}

    def written(self) -> Schedule | None:
        with contextlib.suppress(Exception):  # A damaged file can raise nearly anything.
            times = plistlib.loads(self._file.read_bytes())["StartCalendarInterval"]
            days = tuple(sorted((each["Weekday"] - 1) % 7 for each in times))
            return Schedule(days, int(times[0]["Hour"]), int(times[0]["Minute"]))
        return None

    def obstacle(self) -> str:
        events, ours = self._repeating(), self.written()
        if events and not (ours and _is_just(events, ours)):
            listed = one_line("; ".join(events))
            return f"A Mac has one repeating schedule, and this one has another: {listed}."
        return ""

    def is_set(self, schedule: Schedule) -> bool:
        return _is_just(self._repeating(), schedule)

    def load(self) -> None:
        self._manager.reload(AGENT)

    def unload(self) -> None:
        self._manager.boot_out(AGENT)

    def as_root(self, schedule: Schedule | None) -> list[str]:
        if schedule is None:
            return ["pmset", "repeat", "cancel"]
        days = "".join("MTWRFSU"[each] for each in schedule.days)
        return ["pmset", "repeat", "wake", days, f"{schedule.clock}:00"]

    def _repeating(self) -> list[str]:
        remedy = "Check that `pmset -g sched` works."
        said = programs.output(["pmset", "-g", "sched"], self._manager.env, remedy=remedy)
        section = re.search(r"(?m)^Repeating power events:\n((?:[ \t].*\n?)*)", said)
        return [each.strip() for each in section[1].splitlines() if each.strip()] if section else []


def of(manager: Manager) -> Wake:
    if isinstance(manager, Launchd):
        return Pmset(manager)
    assert isinstance(manager, Systemd)
    return Timer(manager)


def is_in_the_machines_zone(env: dict[str, str]) -> bool:
    def offset(given: dict[str, str]) -> str:
        return programs.output(["date", "+%z"], given, remedy="Check that `date` works.")

    return "TZ" not in env or offset(env) == offset({k: v for k, v in env.items() if k != "TZ"})


def spelled(command: list[str]) -> str:
    return shlex.join(["sudo", *command])


def sudo(command: list[str], env: dict[str, str], *, may_ask: bool) -> None:
    prompt = ["-p", f"Password for `{spelled(command)}`: "] if may_ask else ["-n"]
    remedy = "Run this again in a terminal, as an administrator."
    programs.output(["sudo", *prompt, *command], env, remedy=remedy, seconds=PASSWORD_SECONDS)


def _is_just(events: list[str], it: Schedule) -> bool:
    found = re.fullmatch(r"wake at (\d+):(\d\d) ?([ap])m (.*)", "\n".join(events).lower())
    if found is None:
        return False
    hour = int(found[1]) % 12 + 12 * (found[3] == "p")
    named = tuple(at for at, name in enumerate(hours.WEEKDAYS) if name in found[4])
    fits = named == it.days if named else found[4] == _PMSET_DAYS.get(it.days, "some days")
    return fits and (hour, int(found[2])) == (it.hour, it.minute)
