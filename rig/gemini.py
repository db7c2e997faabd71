"""The real Gemini CLI, set up to start unattended against the scripted model."""

import json
from pathlib import Path

from rig.agents import INSTALLED, AgentPane, Agents

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "model": {"name": "gemini-2.5-flash"},
}


class Gemini:
    def __init__(self, agents: Agents) -> None:
        self.agents, box = agents, agents.box
        (box.root / "bin/gemini").symlink_to((INSTALLED / "gemini").resolve(strict=True))
        agents.env |= {"GEMINI_API_KEY": "made-up", "GOOGLE_GEMINI_BASE_URL": agents.url}
        self.settings = box.home / ".gemini/settings.json"
        self.settings.parent.mkdir()
        self.settings.write_text(json.dumps(SETTINGS, indent=2) + "\n")
        trusted = {str(agents.repo): "TRUST_FOLDER"}
        self.settings.with_name("trustedFolders.json").write_text(json.dumps(trusted))

    def launch(self, name: str, *arguments: str, cwd: Path | None = None) -> AgentPane:
        return self.agents.launch(name, "gemini", *arguments, cwd=cwd)
