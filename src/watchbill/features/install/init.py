"""`watchbill init`."""

from collections.abc import Iterator
from typing import Annotated

from msgspec.structs import replace

from watchbill.adapters.host import daemon
from watchbill.core import user_files
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED, Misuse, explained
from watchbill.core.feature import Finding
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.text import tilde
from watchbill.features.install import (
    changes,
    parts,
    plan,
    preflight,
    restoring,
    scripts,
    service,
    waking,
)
from watchbill.features.install.asking import answers as answers_file
from watchbill.features.install.asking import history
from watchbill.features.install.asking.answers import Answers
from watchbill.features.install.asking.wizard import Wizard
from watchbill.features.install.changes import Step
from watchbill.features.install.parts import Part
from watchbill.features.install.plan import Offer
from watchbill.features.workers.running import trust

GROUP = "Set-up"
Yes = Annotated[bool, "Do not ask."]
DryRun = Annotated[bool, "Show the changes, and make none."]
DAEMON, SETTINGS = "the daemon", "your settings"


def _show(it: list[Step] | Answers, ctx: Context) -> Output:
    if isinstance(it, Answers):
        return [answers_file.as_file(it)]
    if ctx.terminal and it and it[-1].part == DAEMON:
        onward = "`watchbill` opens the inbox, and `watchbill doctor` checks the set-up."
        return ["", *changes.show_steps(it, ctx), "", onward]
    return changes.show_steps(it, ctx)


def _has_failed(it: list[Step] | Answers) -> bool:
    return isinstance(it, list) and changes.any_failed(it)


@operation("init", group=GROUP, show=_show, current=False, local=True, failed=_has_failed)
def init(
    ctx: Context,
    *,
    yes: Annotated[bool, "Do not ask: install every part, and leave the settings alone."] = False,
    dry_run: DryRun = False,
    answers: Annotated[str, "Do not ask: take the answers from this TOML file."] = "",
    recommend: Annotated[bool, "Only print the recommendations, as such a file."] = False,
    no_hooks: Annotated[bool, "Leave the agents' settings alone."] = False,
    no_keys: Annotated[bool, "Leave tmux's settings alone."] = False,
    no_service: Annotated[bool, "Install no service, and do not start the daemon."] = False,
    wake: Annotated[bool, "Also wake the machine for the morning run. macOS takes sudo."] = False,
) -> list[Step] | Answers:
    """Choose repos, hours and an agent, and install the hooks, the tmux keys and the service."""
    choose = None if yes or dry_run or answers else ctx.choose
    if recommend and (yes or answers):
        raise Misuse(
            "--recommend only prints.", remedy="Save what it prints, and give that to --answers."
        )
    if not (yes or dry_run or answers or recommend or choose):
        raise Misuse(
            "init asks before each change, and there is no terminal to ask on.",
            remedy="See the changes with --dry-run, and accept them with --yes or --answers.",
        )
    ctx.settings  # noqa: B018 (a bad file stops it before anything is changed)
    it = answers_file.read(ctx, answers) if answers else Answers()
    it = answers_file.recommended(ctx, history.prompts(ctx)) if recommend else it
    it = replace(it, hooks=not no_hooks and it.hooks, keys=it.keys and not no_keys)
    it = replace(it, wake=True) if wake else it
    it = replace(it, service=False, daemon=False) if no_service else it
    if recommend:
        return it
    missing = [finding for finding in preflight.findings(ctx) if finding.level != "ok"]
    steps = [Step(f.check, f.level, note=f"{f.message} {f.fix}") for f in missing]
    offers = list(_offers(ctx, it, steps))
    if choose:
        missing += [Finding("error", each.part, each.note) for each in steps if each.failed]
        if (chosen := Wizard(ctx, choose, it, offers).run(missing)) is None:
            return [Step("everything", "left as it was")]
        it = chosen
    steps += [Step(each.title, "left out") for each, _ in offers if not plan.wants(it, each)]
    offers = [each for each in offers if plan.wants(it, each.part)]
    if dry_run:
        return [*steps, *_would(ctx, it, offers)]
    # Nothing has changed up to here, so quitting at any question leaves no trace.
    done = _carry_out(ctx, it, [each.part for each in offers])
    return [*steps, *(replace(each, diff="") if choose else each for each in done)]


def _offers(ctx: Context, it: Answers, steps: list[Step]) -> Iterator[Offer]:
    """What cannot be offered is added to `steps`."""
    offered = parts.available(ctx)
    if it.service and it.daemon:
        if lack := service.lack(ctx):
            steps.append(Step(service.TITLE, "not available", note=f"{lack.message} {lack.fix}"))
        else:
            offered.append(service.part(ctx))
    for part in (each for each in offered if plan.wants(it, each)):
        try:
            yield Offer(part, changes.diff(changes.adding(part)))
        except EXPECTED as error:
            steps.append(_failure(part.title, error))


def _would(ctx: Context, it: Answers, offers: list[Offer]) -> Iterator[Step]:
    if it.restore:
        yield restoring.step(ctx, it.restore.remote, it.restore.recovery, for_real=False)
    if diff := plan.settings(ctx, it).diff:
        yield Step(SETTINGS, "would be changed", diff)
    for folder in plan.untrusted(ctx, it) if it.trust else ():
        yield Step(_trust_title(ctx, it, folder), "would be recorded")
    for part, diff in offers:
        yield Step(part.title, "would be installed" if diff else "installed", diff)
    if it.wake:
        yield _wake(ctx, it, for_real=False)


def _carry_out(ctx: Context, it: Answers, chosen: list[Part]) -> Iterator[Step]:
    plan.settings(ctx, it)  # Whatever is wrong with the answers ends it here.
    untrusted = plan.untrusted(ctx, it) if it.trust else []
    if untrusted:
        ctx.require_user("trust a repo")
    if it.restore:  # First, while there is no ledger. If it is refused, nothing else is done.
        yield restoring.step(ctx, it.restore.remote, it.restore.recovery, for_real=True)
    (path, old, new), diff = plan.settings(ctx, it)
    if diff:
        user_files.check_writable(path)
        ctx.paths.prepare()
        if old:
            user_files.back_up(ctx.paths.backups, path, old)
        user_files.write(path, new)
        yield Step(SETTINGS, "changed", diff, f"They are in {tilde(path, ctx.home)}.")
    for folder in untrusted:
        try:
            trust.record(ctx, plan.agent(ctx, it), folder)
            yield Step(_trust_title(ctx, it, folder), "recorded")
        except EXPECTED as error:
            yield _failure(_trust_title(ctx, it, folder), error)
    scripts.install(ctx, start_daemon=it.daemon)
    yield from (_install(ctx, part) for part in chosen if part.name == service.NAME)
    if it.daemon:
        daemon.start(ctx)
    yield from (_install(ctx, part) for part in chosen if part.name != service.NAME)
    if it.wake:
        yield _wake(ctx, it, for_real=True)
    yield Step(DAEMON, "running" if it.daemon else "not started")


def _trust_title(ctx: Context, it: Answers, folder: str) -> str:
    return f"the trust of {plan.agent(ctx, it)} in {tilde(folder, ctx.home)}"


def _install(ctx: Context, part: Part) -> Step:
    try:
        planned = changes.adding(part)  # Again: the file may have changed during the questions.
        changes.add(ctx, part, planned)
        diff = changes.diff(planned)
        outcome = "installed" if diff else "already installed"
        return Step(part.title, outcome, diff, part.apply_live(True))
    except EXPECTED as error:
        return _failure(part.title, error)


def _wake(ctx: Context, it: Answers, *, for_real: bool) -> Step:
    try:
        return waking.install(ctx, plan.wake_schedule(ctx, it), for_real=for_real)
    except EXPECTED as error:
        return _failure(waking.TITLE, error)


def _failure(title: str, error: Exception) -> Step:
    return Step(title, "not installed", note=str(explained(error)), failed=True)
