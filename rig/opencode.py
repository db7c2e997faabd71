"""The real OpenCode, set up to start unattended against the scripted model."""

import json

from rig.agents import INSTALLED, AgentPane, Agents

READY = "Ask anything"


def set_up(agents: Agents) -> None:
    box = agents.box
    (box.root / "bin/opencode").symlink_to((INSTALLED / "opencode").resolve(strict=True))
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{agents.url}/v1", "apiKey": "made-up"},
        "models": {"scripted": {}},
    }
    config = {
        "autoupdate": False,
        "model": "rig/scripted",
        "permission": {"bash": "ask", "edit": "ask"},
        "provider": {"rig": provider},
    }
    folder = box.home / ".config/opencode"
    folder.mkdir(parents=True)
    (folder / "opencode.json").write_text(json.dumps(config))
    # Otherwise it spends minutes on downloads that cannot succeed.
    agents.env |= {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_offline": "true",
        "npm_config_fetch_retries": "0",
    }


def launch(agents: Agents, name: str, *arguments: str) -> AgentPane:
    pane = agents.launch(name, "opencode", *arguments)
    pane.shows(READY, timeout=90)
    return pane
