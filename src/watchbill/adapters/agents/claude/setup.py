"""Claude Code's settings."""

import json
from collections.abc import Iterable
from pathlib import Path

from watchbill.adapters.agents.claude.hooks import EVENTS
from watchbill.adapters.agents.claude.status_file import config_folder
from watchbill.adapters.agents.hooks_file import HooksFile
from watchbill.adapters.agents.interface import Edits, ReadFile, Setup, Version
from watchbill.core import home
from watchbill.core.feature import Finding

_LOGIN_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
)


class ClaudeSetup(Setup):
    def folder(self, env: dict[str, str]) -> Path:
        return Path(config_folder(env))

    def add_hooks(self, folder: Path, command: str, version: Version, read: ReadFile) -> Edits:
        path = folder / "settings.json"
        file = HooksFile(path, read(path))
        known = [event for event, since in EVENTS.items() if version >= since]
        file.install(known, {"type": "command", "command": command, "timeout": 5})
        return {path: file.text()}

    def remove_hooks(self, folder: Path, read: ReadFile) -> Edits:
        path = folder / "settings.json"
        file = HooksFile(path, read(path))
        file.uninstall()
        return {path: file.text()}

    def preflight(self, env: dict[str, str], read: ReadFile) -> Iterable[Finding]:
        path = self.folder(env) / "settings.json"
        settings = HooksFile(path, read(path)).settings
        if settings.get("disableAllHooks"):
            yield Finding(
                "warning", "hooks", f"{path} turns all hooks off.", "Unset disableAllHooks."
            )
        state_path = Path(env.get("CLAUDE_CONFIG_DIR") or home.user_home(env), ".claude.json")
        try:
            state = dict(json.loads(read(state_path)))
        except (ValueError, TypeError):
            state = {}
        if not state.get("hasCompletedOnboarding"):
            message = "Its first-run screens are unanswered."
            yield Finding("warning", "first run", message, "Run `claude` once and answer them.")
        variables = [*env, *(settings.get("env") or ())]
        if not (
            any(name in variables for name in _LOGIN_VARIABLES)
            or state.keys() & {"oauthAccount", "primaryApiKey"}
            or settings.get("apiKeyHelper")
        ):
            yield Finding("warning", "login", "No login was found.", "Run `claude` and /login.")

    def hooks_changed(self, folder: Path) -> str:
        return "Running sessions follow within seconds."
