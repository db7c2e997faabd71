"""The folders that Claude Code trusts, in its own state file."""

import contextlib
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from watchbill.adapters.agents.claude.setup import state_file
from watchbill.adapters.agents.launcher import Trust
from watchbill.core import user_files
from watchbill.core.errors import Refused

TRUSTED = "hasTrustDialogAccepted"
LOCK_SECONDS = 12  # It holds its own lock for 10 at most.


class ClaudeTrust(Trust):
    def covers(self, folder: str, env: dict[str, str]) -> bool:
        projects = _state(self.file(env)).get("projects", {})
        # A trusted parent covers plain folders, but no repo.
        covering = [Path(folder), *(() if Path(folder, ".git").exists() else Path(folder).parents)]
        return any(projects.get(str(each), {}).get(TRUSTED) for each in covering)

    def file(self, env: dict[str, str]) -> Path:
        return state_file(env)

    def record(self, file: Path, folder: str, trusted: bool) -> None:
        user_files.check_writable(file)
        with _locked(file):
            state = _state(file)
            project = state.setdefault("projects", {}).setdefault(folder, {})
            project[TRUSTED] = trusted
            if project == {TRUSTED: False}:
                del state["projects"][folder]
            text = json.dumps(state, indent=2, ensure_ascii=False)
            user_files.write(file, text.encode(errors="backslashreplace"))


def _state(file: Path) -> dict[str, Any]:
    try:
        state = dict(json.loads(user_files.read(file) or "{}"))
        if not all(isinstance(each, dict) for each in state.get("projects", {}).values()):
            raise ValueError("`projects` must hold objects")
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise Refused(
            f"{file} cannot be read: {error}.", remedy="Run `claude` once, which repairs it."
        ) from None
    return state


@contextlib.contextmanager
def _locked(file: Path) -> Iterator[None]:
    """Running sessions rewrite the file. Their lock is a folder beside it."""
    lock, deadline = file.with_name(f"{file.name}.lock"), time.monotonic() + LOCK_SECONDS
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    while True:
        with contextlib.suppress(FileExistsError):
            lock.mkdir()
            break
        if time.monotonic() > deadline:
            raise Refused(f"{file} is locked.", remedy=f"Try again, or remove {lock}.")
        time.sleep(0.05)
    try:
        yield
    finally:
        lock.rmdir()
