"""The timed wake before the morning run. Only it can take sudo, so it is never a default."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from watchbill.adapters.agents.interface import Edits, ReadFile
from watchbill.adapters.host import power, scheduler
from watchbill.adapters.host.scheduler import wakes
from watchbill.adapters.host.scheduler.wakes import Schedule, Wake
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED, Refused
from watchbill.core.feature import Finding
from watchbill.features.install import changes, records
from watchbill.features.install.changes import Step
from watchbill.features.install.parts import Part
from watchbill.features.watchdog.day import mornings

NAME, TITLE, CHECK = "wake", "the timed wake", "timed wake"
SET_IT = "Run `watchbill init --wake`."
_ANY = Schedule((0,), 0, 0)  # Its files have the same names whatever the schedule.


def words(ctx: Context, schedule: Schedule) -> str:
    command = _wake(ctx).as_root(schedule)
    return schedule.words + f", by `{wakes.spelled(command)}`" * bool(command)


def offer(ctx: Context, schedule: Schedule) -> str:
    """Its diff, if it is worth a question."""
    with contextlib.suppress(*EXPECTED):
        if _wake(ctx).written() or power.has_battery(ctx.env):
            return install(ctx, schedule, for_real=False).diff
    return ""


def install(ctx: Context, schedule: Schedule, *, for_real: bool) -> Step:
    wake, folder = _wake(ctx), scheduler.of(ctx).folder
    if obstacle := _obstacle(ctx, schedule):
        raise Refused(obstacle, remedy="It was left as it is.")
    part, before = _part(wake, folder, schedule), wake.written()
    planned, note = changes.adding(part), f"It is at {words(ctx, schedule)}."
    diff, is_set = changes.diff(planned), before == schedule and wake.is_set(schedule)
    if is_set and not diff:
        return Step(TITLE, "already installed", note=f"It is at {schedule.words}.")
    if not for_real:
        return Step(TITLE, "would be installed", diff, note)
    ctx.require_user("set a timed wake")
    changes.add(ctx, part, planned)
    try:
        wake.load()
        if not is_set and (command := wake.as_root(schedule)):
            wakes.sudo(command, ctx.env, may_ask=ctx.terminal)
    except BaseException:  # Ctrl-C at the password too. The files must say what is really set.
        _put_back(ctx, wake, folder, before)
        raise
    return Step(TITLE, "installed", diff, note)


def remove(ctx: Context, folder: Path, *, for_real: bool, may_sudo: bool) -> Step:
    manager = scheduler.NATIVE(ctx.paths, ctx.env, folder)
    wake, is_ours, note = wakes.of(manager), manager.is_ours(), ""
    if command := wake.as_root(None):
        if not ((written := wake.written()) and wake.is_set(written)):
            note = "The machine's schedule is no longer watchbill's, and is left as it is."
        elif not may_sudo:
            note = f"The machine still wakes, until you run `{wakes.spelled(command)}`."
        else:
            note = f"That takes `{wakes.spelled(command)}`."
            if for_real:
                wakes.sudo(command, ctx.env, may_ask=ctx.terminal)
    planned = changes.removing(_part(wake, folder, _ANY), records.load(ctx.db))
    if not for_real:
        return Step(TITLE, "would be removed", changes.diff(planned), note)
    changes.remove(ctx, planned)
    if is_ours:
        wake.unload()
    return Step(TITLE, "removed", note=note)


def findings(ctx: Context) -> Iterator[Finding]:
    wake, day = _wake(ctx), ctx.settings.day
    written, wanted = wake.written(), Schedule.before(day.days, day.start)
    if written is None:
        if not (wanted.days and mornings.owed_from(ctx) is not None and power.has_battery(ctx.env)):
            return
        problem = "There is none of watchbill's, so a morning run may wait until you wake it."
    elif not wake.is_set(written):
        problem = f"The one at {written.words} is no longer set."
    elif written != wanted:
        problem = f"It is at {written.words}, which no longer fits your working hours."
    else:
        yield Finding("ok", CHECK, f"At {written.words}.")
        return
    yield Finding("warning", CHECK, problem, _obstacle(ctx, wanted) or SET_IT)


def _wake(ctx: Context) -> Wake:
    return wakes.of(scheduler.of(ctx))


def _obstacle(ctx: Context, schedule: Schedule) -> str:
    if not schedule.days:
        return "`day.days` has no working day to wake on."
    if not wakes.is_in_the_machines_zone(ctx.env):
        return "`TZ` is not the machine's own time zone, by which it wakes. Make the two agree."
    return scheduler.of(ctx).obstacle() or _wake(ctx).obstacle()


def _part(wake: Wake, folder: Path, schedule: Schedule) -> Part:
    files = wake.files(schedule)

    def emptied(read: ReadFile) -> Edits:
        return dict.fromkeys(files, "")

    return Part(NAME, TITLE, folder, lambda _: files, emptied, lambda _: "", owns_files=True)


def _put_back(ctx: Context, wake: Wake, folder: Path, before: Schedule | None) -> None:
    part = _part(wake, folder, before or _ANY)
    if before:
        changes.add(ctx, part, changes.adding(part))
    else:
        changes.remove(ctx, changes.removing(part, {}))
    with contextlib.suppress(Refused):  # The first failure is the one to tell.
        (wake.load if before else wake.unload)()
