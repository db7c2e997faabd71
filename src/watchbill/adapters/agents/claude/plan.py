"""A subscription's limits, which Claude Code tells to its status line's command."""

import contextlib
import json
import os
import shlex
from pathlib import Path
from typing import Annotated, Any

import msgspec

from watchbill.adapters.agents.usage import END_OF_TIME, Window
from watchbill.core import user_files

FILE = "status-line.json"


class _Limit(msgspec.Struct):
    used_percentage: Annotated[float, msgspec.Meta(ge=0)]
    resets_at: Annotated[float, msgspec.Meta(gt=0, lt=END_OF_TIME)]


class _Limits(msgspec.Struct):
    five_hour: _Limit | None = None
    seven_day: _Limit | None = None


class _Input(msgspec.Struct):
    transcript_path: str
    rate_limits: _Limits


def status_line(files: Path, users_settings: Path) -> dict[str, Any]:
    """A session has one, so this keeps the input and then passes it on to the user's own."""
    own: dict[str, Any] = {}
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        found = json.loads(user_files.read(users_settings))["statusLine"]
        own = found if isinstance(found["command"], str) and found["command"].strip() else {}
    kept = shlex.quote(str(files / FILE))
    keep = f"""(umask 077; printf %s "$input" >{kept}) 2>/dev/null"""
    command = f"""input=$(cat); case $input in *'"rate_limits"'*) {keep};; esac"""
    if own:
        command += f"""; printf '%s\\n' "$input" | eval {shlex.quote(own["command"])}"""
    return own | {"type": "command", "command": command}


def windows(files: Path) -> list[Window]:
    """None while the file is being written, or with an API key."""
    try:
        said = msgspec.json.decode((files / FILE).read_bytes(), type=_Input)
        # An idle session repeats what its latest response said.
        at = min(os.path.getmtime(each) for each in (files / FILE, said.transcript_path))
    except (OSError, ValueError, RecursionError):
        return []
    limits = msgspec.structs.asdict(said.rate_limits).items()
    return [Window(name, at, it.used_percentage, it.resets_at) for name, it in limits if it]
