"""Adding the plugin to OpenCode's settings, and taking it out."""

import json
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from watchbill.adapters.agents.interface import Edits, Hooking, ReadFile, Setup, Version
from watchbill.adapters.agents.opencode import tui_config
from watchbill.adapters.agents.opencode.tui_config import PLUGIN, is_ours, parsed
from watchbill.core.errors import Refused
from watchbill.core.feature import Finding


class OpenCodeSetup(Setup):
    def folder(self, env: dict[str, str]) -> Path:
        return tui_config.folder(env)

    def scripts(self) -> dict[str, str]:
        return {PLUGIN: (resources.files(__package__) / "plugin.js").read_text("utf-8")}

    def add_hooks(self, folder: Path, hooking: Hooking, version: Version, read: ReadFile) -> Edits:
        options = {"exchange": str(hooking.exchange), "signal": hooking.signal}
        path = _file(folder, read)
        return {path: _rewritten(read(path), [[str(hooking.scripts / PLUGIN), options]])}

    def remove_hooks(self, folder: Path, read: ReadFile) -> Edits:
        path = _file(folder, read)
        return {path: _rewritten(read(path), [])}

    def preflight(self, env: dict[str, str], read: ReadFile) -> Iterable[Finding]:
        if env.get("OPENCODE_PURE", "").lower() in ("1", "true"):
            yield Finding("warning", "hooks", "OPENCODE_PURE turns all plugins off.", "Unset it.")

    def hooks_changed(self, folder: Path) -> str:
        return "Running sessions follow once they are restarted."


def _file(folder: Path, read: ReadFile) -> Path:
    """The one that has the entry, or else the first that can take it."""
    paths = [folder / name for name in tui_config.NAMES]
    usable = [path for path in paths if parsed(read(path)) is not None]
    chosen = [path for path in paths if PLUGIN in read(path)] or usable or paths
    if chosen[0] not in usable:
        raise Refused(
            f"{chosen[0]} is not plain JSON with a list of plugins, so it was left alone.",
            remedy="Take out its comments, or correct it, and try again.",
        )
    return chosen[0]


def _rewritten(text: str, ours: list[object]) -> str:
    settings = parsed(text) or {}
    plugins = settings.get("plugin", [])
    if list(filter(is_ours, plugins)) == ours:
        return text
    settings["plugin"] = [entry for entry in plugins if not is_ours(entry)] + ours
    if not settings["plugin"]:
        del settings["plugin"]
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
