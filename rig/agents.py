"""The real Claude Code and Codex, set up to start unattended against the scripted model."""

import contextlib
import json
import os
import re
import sys
from pathlib import Path

from rig.sandbox import PROJECT, Pane, Sandbox
from rig.waiting import until

# scripts/test installs the pinned versions here.
INSTALLED = Path(os.environ.get("RIG_AGENTS", PROJECT / ".tools/agents")) / "node_modules/.bin"
API_KEY = "sk-ant-made-up-for-the-rig-0123456789"

CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
notice.model_migrations = {{ "gpt-5.5" = "gpt-6-sol" }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1

[projects."{repo}"]
trust_level = "trusted"
"""


class AgentPane(Pane):
    def since_prompt(self) -> str:
        """The screen from the latest prompt down, so that an earlier turn cannot pass for this."""
        screen = self.screen()
        prompts = list(re.finditer(r"^[❯›!] (?!\d\. )(?=.*(cue:|/compact|echo ))", screen, re.M))
        return screen[prompts[-1].start() :] if prompts else screen

    def dialog(self) -> str:
        """The lines that stand right above a dialog's options."""
        above, options, _ = self.screen().rpartition("1. Yes")
        return "\n".join(above.splitlines()[-6:]) if options else ""

    def press_until_gone(self, key: str, text: str) -> None:
        """A dialog drops keys for its first moments."""
        for _ in range(10):
            self.press(key)
            with contextlib.suppress(TimeoutError):
                until(lambda: text not in self.screen(), 3)
                return
        raise TimeoutError(self.screen())

    def say(self, text: str) -> None:
        """Submit a prompt as a user would: paste it, see it, press Enter, see it go."""

        def typed() -> bool:
            boxes = re.findall(r"^─{20}.*\n[❯›!]\s(.*)", self.screen(), re.M)
            return any(box.startswith(text[:40]) for box in boxes)

        self.box.tmux("set-buffer", "-b", self.id, text)
        self.tmux("paste-buffer", "-p", "-d", "-b", self.id)
        until(typed, explain=self.screen)
        self.press("Enter")
        until(lambda: not typed(), explain=self.screen)


class Agents:
    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self.repo = box.root / "repo"
        box.run("git", "init", "-q", "-b", "main")
        for name in ("claude", "codex"):
            (box.root / "bin" / name).symlink_to((INSTALLED / name).resolve(strict=True))
        (box.root / "hold").write_text('until [ -e "$1" ]; do sleep 0.1; done\n')
        url = self.url = self._start_model()
        self.env = {
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "2",
            "SCRIPTED_KEY": "made-up",
        }
        state = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
            "projects": {str(self.repo): {"hasTrustDialogAccepted": True}},
        }
        (box.home / ".claude").mkdir()
        (box.home / ".claude.json").write_text(json.dumps(state))
        (box.home / ".codex").mkdir()
        (box.home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=url, repo=self.repo))

    def _start_model(self) -> str:
        port = self.box.root / "model.port"
        self.box.pane("model", sys.executable, "-m", "rig.model", str(port), cwd=PROJECT)
        until(lambda: port.exists() and port.read_text().endswith("\n"))
        return f"http://127.0.0.1:{port.read_text().strip()}"

    def launch(self, name: str, *command: str, cwd: Path | None = None) -> AgentPane:
        """Start an agent under a shell that outlives it, as in a user's pane."""
        shell = ("sh", "-c", '"$@"; echo "agent ended"; exec sh', "sh")
        pane = self.box.pane(name, *shell, *command, cwd=cwd, env=self.env)
        return AgentPane(self.box, pane.id, pane.server)
