"""The plugin's entry in the settings of OpenCode's terminal UI."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from watchbill.adapters.agents.requests import list_in, text_in
from watchbill.core import home

PLUGIN = "watchbill-opencode.js"
# OpenCode loads the plugins of both. It moves old settings to tui.json only if there is none.
NAMES = ("tui.jsonc", "tui.json")


class Installed(NamedTuple):
    exchange: Path
    at: float


def folder(env: dict[str, str]) -> Path:
    return Path(env.get("XDG_CONFIG_HOME") or Path(home.user_home(env), ".config"), "opencode")


def parsed(text: str) -> dict[str, Any] | None:
    """None for a file that could not be written back whole, such as one with comments."""
    try:
        settings = json.loads(text.strip() or "{}")
    except ValueError:
        return None
    fits = isinstance(settings, dict) and isinstance(settings.get("plugin", []), list)
    return settings if fits else None


def is_ours(entry: object) -> bool:
    return isinstance(entry, list) and len(entry) == 2 and os.path.basename(str(entry[0])) == PLUGIN


def installed(config: Path) -> Installed | None:
    for path in (config / name for name in NAMES):
        with contextlib.suppress(OSError, ValueError):
            for _, options in filter(
                is_ours, list_in(parsed(path.read_text("utf-8-sig")), "plugin")
            ):
                return Installed(Path(text_in(options, "exchange")), path.stat().st_mtime)
    return None
