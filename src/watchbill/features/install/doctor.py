"""`watchbill doctor`. It changes nothing."""

import contextlib
import dataclasses
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator

from watchbill.core import settings_file, store
from watchbill.core.context import Context
from watchbill.core.feature import Finding
from watchbill.core.operations import operation
from watchbill.core.output import Output
from watchbill.core.settings import Settings
from watchbill.core.text import age
from watchbill.features.install import (
    access,
    changes,
    keys,
    logins,
    parts,
    preflight,
    readiness,
    scripts,
    service,
    waking,
)
from watchbill.features.install.init import GROUP
from watchbill.features.sessions.checks import last_signal_at

RUN_INIT = "Run `watchbill init`."


def _show(findings: list[Finding], ctx: Context) -> Output:
    return preflight.shown(findings)


def _has_error(findings: list[Finding]) -> bool:
    return any(finding.level == "error" for finding in findings)


@operation(
    "doctor",
    group=GROUP,
    show=_show,
    current=False,
    local=True,
    failed=_has_error,
    doing="Checking",
)
def doctor(ctx: Context) -> list[Finding]:
    """Check the set-up, and give the fix for each problem."""
    found = [*preflight.findings(ctx), *_guarded("settings", _settings, ctx)]
    if _has_error([finding for finding in found if finding.check == "settings"]):
        ctx = dataclasses.replace(ctx, fixed_settings=Settings())
    state = _guarded("database", _database, ctx)
    if [finding.level for finding in state] == ["ok"] and ctx.paths.database.exists():
        db = store.inspect(ctx.paths)
    else:  # The other checks still run, on an empty store.
        db = store.in_memory(ctx.schema)
    with contextlib.closing(db):
        ctx = dataclasses.replace(ctx, connection=db)
        found += [*state, *_guarded("state folder", _privacy, ctx), *_guarded("init", _parts, ctx)]
        found += _guarded(service.NAME, service.findings, ctx)
        found += _guarded(waking.CHECK, waking.findings, ctx)
        stalls = _guarded("first morning", readiness.findings, ctx)
        graver = {each.check for each in stalls}
        found = [each for each in found if each.check not in graver or each.check == "settings"]
        found += [*stalls, *_guarded("logins", logins.findings, ctx)]
        found += _guarded("access", access.findings, ctx)
        for feature in ctx.features:
            for check in feature.checks:
                found += _guarded(feature.name, check, ctx)
    return found


def _guarded(
    name: str, check: Callable[[Context], Iterable[Finding]], ctx: Context
) -> list[Finding]:
    """A check that crashes is a finding, and the others still run."""
    found: list[Finding] = []
    try:
        found += check(ctx)
    except Exception as error:
        found.append(preflight.failure(name, error))
    return found


def _settings(ctx: Context) -> Iterator[Finding]:
    path = ctx.paths.settings
    warnings = settings_file.load(path, ctx.env).warnings
    yield from (Finding("warning", "settings", text, "Correct or remove it.") for text in warnings)
    if not warnings:
        yield Finding(
            "ok", "settings", str(path) if path.exists() else f"Defaults: there is no {path}"
        )


def _database(ctx: Context) -> Iterator[Finding]:
    path = ctx.paths.database
    if not path.exists():
        yield Finding("ok", "database", "None yet: it is made on first use.")
        return
    try:
        with contextlib.closing(store.inspect(ctx.paths)) as db:
            verdict = db.execute("PRAGMA quick_check(1)").fetchone()[0]
            outdated = store.pending(db, ctx.schema)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        verdict, outdated = str(error), []
    if verdict != "ok":
        backup = max(ctx.paths.backups.glob("*.db"), key=os.path.getmtime, default=None)
        fix = f"Run `watchbill down` and move {path}* away"
        fix += f", then copy {backup} there." if backup else ". There is no backup yet."
        yield Finding("error", "database", f"It is damaged: {verdict}", fix)
    elif outdated:
        yield Finding("warning", "database", "It awaits a migration.", "Run `watchbill up`.")
    else:
        yield Finding("ok", "database", str(path))


def _privacy(ctx: Context) -> Iterator[Finding]:
    state = ctx.paths.state
    if state.exists() and state.stat().st_mode & 0o077:
        yield Finding("error", "state folder", "Others can read it.", f"Run `chmod 700 {state}`.")


def _parts(ctx: Context) -> Iterator[Finding]:
    in_use = hooked = False
    for part in parts.available(ctx):
        check = "tmux keys" if part.name == parts.KEYS else f"{part.name} hooks"
        try:
            present = any(change.old != change.new for change in changes.removing(part, {}))
            differing = [str(c.path) for c in changes.adding(part) if c.old != c.new]
        except Exception as error:
            yield preflight.failure(check, error)
            continue
        in_use |= present
        hooked |= present and part.name != parts.KEYS
        if not present:
            yield Finding("warning", check, "Not installed. The inbox works without.", RUN_INIT)
        elif differing:
            problem = f"Outdated, incomplete or not trusted, in {' and '.join(differing)}."
            yield Finding("error", check, problem, RUN_INIT)
        else:
            yield _keys(ctx, check) if part.name == parts.KEYS else _firing(ctx, check, part.name)
    if in_use and (outdated := scripts.outdated(ctx)):
        problem = f"Out of step with this install or its settings: {', '.join(outdated)}."
        yield Finding("error", "scripts", problem, RUN_INIT)
    if hooked and not os.access(ctx.paths.spool, os.W_OK | os.X_OK):
        problem = f"Hooks cannot write to {ctx.paths.spool}, so their signals are lost."
        yield Finding("error", "signals", problem, f"Make it a writable folder, or: {RUN_INIT}")


def _firing(ctx: Context, check: str, agent: str) -> Finding:
    if fired_at := last_signal_at(ctx, agent):
        return Finding(
            "ok", check, f"Installed, and seen firing {age(ctx.clock() - fired_at)} ago."
        )
    fix = "Give a session a prompt. If this stays, see that the agent has its hooks on and trusted."
    return Finding("warning", check, "Installed, but not yet seen firing.", fix)


def _keys(ctx: Context, check: str) -> Finding:
    taken = sorted({key for server in keys.servers(ctx) for key in keys.taken_keys(ctx, server)})
    if taken:
        fix = f"If you use them yourself, choose others under [tmux] in the settings. {RUN_INIT}"
        return Finding("warning", check, f"Not bound to watchbill: {', '.join(taken)}.", fix)
    return Finding("ok", check, "Installed.")
