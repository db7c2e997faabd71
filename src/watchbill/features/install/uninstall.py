"""`watchbill uninstall`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from watchbill.adapters.agents.hooks_file import SCRIPT_NAME
from watchbill.adapters.host import daemon, scheduler
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED, Misuse, Refused, explained
from watchbill.core.feature import Trace
from watchbill.core.operations import operation
from watchbill.core.output import Diff, Output
from watchbill.core.settings import Settings
from watchbill.features.install import changes, logins, parts, purging, records, service, waking
from watchbill.features.install.changes import Step
from watchbill.features.install.init import DAEMON, GROUP, DryRun, Yes

STAYS, KEPT = "stays", "kept"


def _show(steps: list[Step], ctx: Context) -> Output:
    """The diffs first, so that what goes and what stays can be read at one glance."""
    blocks = changes.show_steps(steps, ctx)
    return sorted(blocks, key=lambda block: not isinstance(block, Diff))


@operation(
    "uninstall", group=GROUP, show=_show, current=False, local=True, failed=changes.any_failed
)
def uninstall(
    ctx: Context,
    *,
    yes: Yes = False,
    dry_run: DryRun = False,
    purge: Annotated[bool, "Also delete the data, backups, logins and what it learned."] = False,
) -> list[Step]:
    """Stop the daemon, and take out what watchbill put in. Agents keep running."""
    try:
        ctx.settings  # noqa: B018
    except Refused:  # Bad settings must not stand in the way of leaving.
        ctx.fixed_settings = Settings()
    if dry_run:
        return _steps(ctx, purge, for_real=False, may_sudo=not yes)
    if not yes:
        if ctx.confirm is None:
            raise Misuse(
                "uninstall asks first, and there is no terminal to ask on.",
                remedy="See the changes with --dry-run, and accept them with --yes.",
            )
        planned = _steps(ctx, purge, for_real=False, may_sudo=True)
        if not ctx.confirm(_show(planned, ctx), "Uninstall?", False):
            return [Step("everything", "left as it was")]
    return _steps(ctx, purge, for_real=True, may_sudo=not yes)


def _steps(ctx: Context, purge: bool, *, for_real: bool, may_sudo: bool) -> list[Step]:
    """The plan and the deed are one walk, so they cannot differ. Jobs stop before sessions."""
    runs = daemon.shut_down(ctx) if for_real else daemon.pid(ctx.paths)
    steps = [Step(DAEMON, "stopped" if for_real else "would be stopped")] if runs else []
    steps += _parts(ctx, for_real, may_sudo)
    traces = _traces(ctx, steps)
    steps += [_take_out(each, for_real) for each in traces if each.remove and not each.is_data]
    if for_real:
        if not scheduler.of(ctx).is_installed():
            ctx.paths.stopped.unlink(missing_ok=True)
        purging.silence_hooks(ctx)
    staying = [each for each in traces if each.remove is None]
    data = [each for each in traces if each.remove and each.is_data]
    needs = " ".join(dict.fromkeys(filter(None, (each.needs_data for each in staying))))
    if purge and not (needs or changes.any_failed(steps)):
        steps += [_take_out(each, for_real) for each in data]
    else:
        staying += data
    if purge and changes.any_failed(steps):
        needs = needs or "Its records are needed to remove the rest. Then run this again."
    title, kept = f"the data in {ctx.paths.state}", KEPT if for_real else STAYS
    if purge and not needs:
        steps.append(Step(title, "deleted" if for_real else "would be deleted"))
        if for_real:
            spared = [each.path for each in staying if each.path]
            staying += [Trace(str(each)) for each in purging.delete_data(ctx, spared)]
    else:
        note = needs if purge else "--purge deletes it."
        steps.append(Step(title, kept, note=note, failed=purge and for_real))
    settings = ctx.paths.settings
    if (own := settings if settings.parent == ctx.paths.state else settings.parent).exists():
        staying.append(Trace(f"your settings in {own}"))
    how = "Remove it the way you installed it, such as with `uv tool uninstall watchbill`."
    staying.append(Trace("the program", how))
    return [*steps, *(Step(each.title, kept, note=each.note) for each in staying)]


def _parts(ctx: Context, for_real: bool, may_sudo: bool) -> Iterator[Step]:
    recorded = records.load(ctx.db) if ctx.paths.database.exists() else {}
    installed = {(record.part, record.target) for record in recorded.values()}
    for name, target in sorted(installed, key=lambda each: (each[0] != service.NAME, each)):
        place = Path(target)
        if name == waking.NAME:
            try:
                yield waking.remove(ctx, place, for_real=for_real, may_sudo=may_sudo)
            except EXPECTED as error:
                yield _failure(waking.TITLE, error)
            continue
        part = (
            service.part(ctx, place) if name == service.NAME else parts.recorded(ctx, name, place)
        )
        if part is None:
            note = f"Its adapter is gone. Remove the {SCRIPT_NAME} hooks in {target} by hand."
            yield Step(name, "not removed", note=note, failed=True)
            continue
        try:
            planned = changes.removing(part, recorded)
            if for_real:
                changes.remove(ctx, planned)
                part.apply_live(False)
                yield Step(part.title, "removed")
            else:
                yield Step(part.title, "would be removed", changes.diff(planned))
        except EXPECTED as error:
            yield _failure(part.title, error)


def _traces(ctx: Context, steps: list[Step]) -> list[Trace]:
    """A feature that cannot tell its own is added to `steps`."""
    found: list[Trace] = []
    for feature in ctx.features_for("traces") if ctx.paths.database.exists() else ():
        try:
            found += feature.traces(ctx) if feature.traces else ()
        except EXPECTED as error:
            steps.append(_failure(f"what {feature.name} has left", error))
    return [*found, *logins.traces(ctx)]


def _take_out(trace: Trace, for_real: bool) -> Step:
    assert trace.remove
    try:
        if for_real:
            trace.remove()
    except EXPECTED as error:
        return _failure(trace.title, error)
    return Step(trace.title, trace.outcome if for_real else f"would be {trace.outcome}")


def _failure(title: str, error: Exception) -> Step:
    return Step(title, "not removed", note=str(explained(error)), failed=True)
