"""All that `init` asks, as data. An answers file holds the same."""

import dataclasses
import difflib
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchbill.adapters import agents
from watchbill.core import hours, settings_file
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED, Misuse, Refused, explained
from watchbill.core.text import one_line, tilde
from watchbill.features.install import restoring
from watchbill.features.install.asking import habits
from watchbill.features.install.asking.habits import Prompt
from watchbill.features.workers.running import choosing
from watchbill.features.workers.work import repos

_RANGE = r"\s*(?:[-–]|\bto\b)\s*"


class Restore(Struct, frozen=True, forbid_unknown_fields=True):
    remote: str
    recovery: str


class Answers(Struct, frozen=True, omit_defaults=True):
    """None leaves a setting as it is."""

    repos: tuple[str, ...] = ()
    trust: bool = False  # Those repos, for the workers' agent.
    mask: tuple[str, ...] | None = None
    days: tuple[str, ...] | None = None
    start: str | None = None
    end: str | None = None
    agent: str | None = None
    hooks: bool | tuple[str, ...] = True  # Or the agents that get them.
    keys: bool = True
    service: bool = True
    daemon: bool = True
    wake: bool = False  # It may take sudo.
    restore: Restore | None = None


def recommended(ctx: Context, prompts: Sequence[Prompt]) -> Answers:
    present, span = choosing.present(ctx.env), habits.hours(prompts)
    start, end = (f"{hour:02}:00" for hour in span) if span else (None, None)
    return Answers(
        repos=tuple(tilde(root, ctx.home) for root in habits.repos(prompts)),
        mask=habits.mask(prompts) or None,
        days=habits.days(prompts),
        start=start,
        end=end,
        agent=next((name for name in habits.agents(prompts) if name in present), None),
    )


def read(ctx: Context, name: str) -> Answers:
    """A path in it may be relative to the file."""
    path = Path(repos.expanded(ctx, name)) if name.startswith("~") else Path(ctx.folder, name)
    if not path.exists():
        raise Refused(f"There is no {path}.", remedy="`watchbill init --recommend` prints one.")
    if not (given := settings_file.parse(path)):
        raise Refused(f"{path} holds no answer.", remedy="Fill it in, or use --yes instead.")
    for key in given.keys() - set(Answers.__struct_fields__):
        nearest = difflib.get_close_matches(key.lower(), Answers.__struct_fields__, 1, 0)[0]
        raise Refused(f"Unknown answer {key[:40]} in {path}.", remedy=f"Did you mean {nearest}?")
    for key in given.keys() & {"repos", "mask", "days"}:
        given[key] = [given[key]] if isinstance(given[key], str) else given[key]
    for key in given.keys() & {"start", "end"}:
        given[key] = str(given[key])  # TOML has times of its own.
    found = settings_file.convert(given, Answers, str(path))
    beside = dataclasses.replace(ctx, folder=str(path.parent))
    tidied: dict[str, Callable[[], object]] = {
        "repos": lambda: tuple(
            tilde(repos.at(beside, each).root, ctx.home) for each in found.repos
        ),
        "mask": lambda: mask_in(" ".join(found.mask or ())),
        "days": lambda: days_in(" ".join(found.days or ())),
        "start": lambda: _clock(found.start or ""),
        "end": lambda: _clock(found.end or ""),
        "agent": lambda: _agent(found.agent or ""),
        "hooks": lambda: _hooks(found.hooks),
        "restore": lambda: found.restore and _restore(beside, found.restore),
    }
    for key in (each for each in tidied if each in given):
        try:
            found = replace(found, **{key: tidied[key]()})
        except (ValueError, *EXPECTED) as error:
            problem = problem_of(error)
            remedy = error.remedy if isinstance(error, Misuse) else "Correct it, or leave it out."
            raise Refused(f"Bad value for {key} in {path}: {problem}", remedy=remedy) from None
    return found


def problem_of(error: Exception) -> str:
    return f"{error}." if isinstance(error, ValueError) else explained(error).cause


def as_file(it: Answers) -> str:
    import tomlkit  # Slow to import, and the daemon never edits.

    names = "trust", "hooks", "keys", "service", "daemon", "wake"
    choices = {key: getattr(it, key) for key in names}
    return tomlkit.dumps(msgspec.to_builtins(it) | choices).strip()


def days_in(text: str) -> tuple[str, ...]:
    """From `mon-thu, sat`. Raises ValueError."""
    found: set[int] = set()
    for word in _words(re.sub(_RANGE, "-", text.lower())) or [text]:
        first, last = (hours.weekday(word.split("-", 1)[side]) for side in (0, -1))
        found |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return tuple(hours.WEEKDAYS[each][:3] for each in sorted(found))


def hours_in(text: str) -> tuple[str, str]:
    """From `9:30-18`. Raises ValueError."""
    ends = re.split(_RANGE, text.strip().lower())
    if len(ends) != 2:
        raise ValueError(f"{one_line(text, 40)!r} is no span of the day, such as 9:30-18")
    start, end = map(_clock, ends)
    if end < start <= "12:59" and re.fullmatch(r"[1-9](\D\d\d)?", ends[1]):
        raise ValueError(f"{ends[1]} could be am or pm. Say which, or use the 24-hour clock")
    return start, end


def mask_in(text: str) -> tuple[str, ...]:
    """Raises ValueError."""
    for word in _words(text):
        if not re.fullmatch(r"[\w.*?\[\]!~-]+(/[\w.*?\[\]!-]*)?", word):
            raise ValueError(f"{word[:60]!r} is neither an owner nor owner/repo")
    return tuple(dict.fromkeys(_words(text.lower())))


def _restore(ctx: Context, it: Restore) -> Restore:
    return Restore(restoring.remote_in(ctx, it.remote), restoring.recovery_in(ctx, it.recovery))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _clock(text: str) -> str:
    return f"{hours.time_of_day(text):%H:%M}"


def _agent(name: str) -> str:
    if name := name.strip().lower():
        choosing.launcher(name)
    return name


def _hooks(given: bool | tuple[str, ...]) -> bool | tuple[str, ...]:
    if isinstance(given, bool):
        return given
    names = tuple(each.strip().lower() for each in given)
    for name in (each for each in names if each not in agents.installed()):
        raise ValueError(f"{name[:40]!r} is none of {', '.join(agents.installed())}")
    return names
