"""Gemini's settings."""

from collections.abc import Iterable
from pathlib import Path

from watchbill.adapters.agents.gemini.chats import home_folder
from watchbill.adapters.agents.gemini.hooks import EVENTS
from watchbill.adapters.agents.hooks_file import HooksFile, without_ours
from watchbill.adapters.agents.interface import Edits, Hooking, ReadFile, Setup, Version
from watchbill.core.feature import Finding

TIMEOUT_MILLISECONDS = 5000


class GeminiSetup(Setup):
    def folder(self, env: dict[str, str]) -> Path:
        return Path(home_folder(env))

    def add_hooks(self, folder: Path, hooking: Hooking, version: Version, read: ReadFile) -> Edits:
        path = folder / "settings.json"
        file = HooksFile(path, read(path))
        # Gemini shows a running hook's name, or else its whole command.
        signal = {"name": "watchbill", "type": "command", "command": hooking.signal}
        file.install((event, signal | {"timeout": TIMEOUT_MILLISECONDS}) for event in EVENTS)
        return {path: file.text()}

    def remove_hooks(self, folder: Path, read: ReadFile) -> Edits:
        path = folder / "settings.json"
        return without_ours(path, read(path))

    def preflight(self, env: dict[str, str], read: ReadFile) -> Iterable[Finding]:
        path = self.folder(env) / "settings.json"
        settings = HooksFile(path, read(path)).settings
        match settings:
            case {"hooksConfig": {"enabled": False}}:
                remedy = "Unset hooksConfig.enabled."
                yield Finding("warning", "hooks", f"{path} turns all hooks off.", remedy)
        match settings:
            case {"security": {"auth": {"selectedType": str()}}}:
                pass
            case _:
                remedy = "Run `gemini` once and choose one."
                yield Finding("warning", "login", "No way to sign in is chosen.", remedy)

    def hooks_changed(self, folder: Path) -> str:
        return "Running sessions follow when they are restarted."
