"""Claude Code as a worker."""

import json
import re
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from watchbill.adapters.agents import launcher
from watchbill.adapters.agents.claude import plan
from watchbill.adapters.agents.claude.courier import without_mentions
from watchbill.adapters.agents.claude.setup import ClaudeSetup
from watchbill.adapters.agents.claude.trust import ClaudeTrust
from watchbill.adapters.agents.launcher import SERVER, Launch, Launcher, Payload
from watchbill.adapters.agents.requests import text_in
from watchbill.adapters.agents.tail import WINDOW, Tail
from watchbill.adapters.agents.usage import Window
from watchbill.core.files import stamp, write_whole
from watchbill.core.text import digest

USAGE_SECONDS = 2
_MODES = ("--permission-mode", "--dangerously-skip-permissions")


class _Message(msgspec.Struct):
    content: list[dict[str, Any]] = []


class _Row(msgspec.Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    subtype: str = ""
    prompt: str = ""


class _Steps:
    def __init__(self) -> None:
        self.done: deque[str] = deque(maxlen=launcher.STEPS_KEPT)
        self._calls: dict[object, object] = {}

    def take(self, row: _Row) -> None:
        for block in row.message.content:
            if block.get("type") == "tool_use":
                self._calls[block.get("id")] = block.get("name"), block.get("input")
            elif call := self._calls.pop(block.get("tool_use_id"), None):
                self.done.append(digest(call, block.get("content")))


class _Scheduled:
    def __init__(self) -> None:
        self.prompts: set[str] = set()

    def take(self, row: _Row) -> None:
        if row.subtype == "scheduled_task_fire":  # The call may lie too far back by then.
            self.prompts.add(row.prompt.strip())
        for block in row.message.content:
            if block.get("name") in ("CronCreate", "ScheduleWakeup"):
                self.prompts.add(text_in(block.get("input"), "prompt").strip())


class ClaudeLauncher(Launcher):
    holds_requests = False
    trust = ClaudeTrust()
    session_variables = (
        *("CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_EFFORT", "CLAUDE_CODE_ENTRYPOINT"),
        *("CLAUDE_CODE_SESSION_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_CHILD_SESSION"),
        *("CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SIMPLE", "AI_AGENT"),
        "CLAUDE_CODE_SAFE_MODE",
    )
    unguarding = re.compile(
        r"^(--(settings|bare|safe-mode|bg|background|cloud|print|worktree|tmux)|-[pw]|--)(?==|$)",
        re.MULTILINE,
    )

    def command(self, launch: Launch, env: dict[str, str]) -> list[str]:
        settings, chosen = launch.files / "settings.json", launch.choices
        write_whole(settings, json.dumps(_settings(launch, env), indent=2).encode())
        server = {"command": launch.server[0], "args": launch.server[1:], "alwaysLoad": True}
        prompt = without_mentions(launch.prompt, launch.folder, env)
        mode = "dontAsk" if launch.read_only else chosen.mode or "auto"
        return [
            *chosen.arguments,
            *chosen.unless_given(*_MODES, value=mode),
            *chosen.unless_given("--remote-control", value=launch.remote),
            *chosen.unless_given("--model", value=chosen.model),
            *chosen.unless_given("--effort", value=chosen.effort),
            *chosen.unless_given("--autocompact", value=str(launch.compact_at)),
            *chosen.unless_given("--append-system-prompt", value=launch.instructions),
            *chosen.unless_given("--name", "-n", value=launch.name),
            *(("--setting-sources", "user") if launch.distrusts_repo else ()),
            *("--mcp-config", json.dumps({"mcpServers": {SERVER: server}})),
            *("--settings", str(settings)),
            *(("--resume", launch.conversation) if launch.conversation else ()),
            *(("--", prompt) if prompt else ()),
        ]

    def stopping(self, why: str) -> str:
        """It takes both: a denial alone calls the model again, and the stop alone runs the tool."""
        denial = {"permissionDecision": "deny", "permissionDecisionReason": why}
        output = {"hookEventName": "PreToolUse", **denial}
        return json.dumps({"continue": False, "stopReason": why, "hookSpecificOutput": output})

    def await_usage(self, payload: Payload) -> None:
        """A response is written a moment after the hook of its first call has started."""
        path = payload.transcript_path or ""
        if payload.agent_id:
            path = f"{path.removesuffix('.jsonl')}/subagents/agent-{payload.agent_id}.jsonl"
        deadline, seen = time.monotonic() + USAGE_SECONDS, None
        while payload.tool_use_id and time.monotonic() < deadline:
            before, seen = seen, stamp(path)
            if seen and seen != before:
                with open(path, "rb") as file:
                    file.seek(max(0, seen[1] - WINDOW))
                    if f'"id":"{payload.tool_use_id}"'.encode() in file.read():
                        return
            time.sleep(0.01)

    def windows(self, files: Path) -> Sequence[Window]:
        return plan.windows(files)

    def steps(self, transcript: str) -> Sequence[str]:
        tail = Tail(transcript, msgspec.json.Decoder(_Row), _Steps)
        tail.poll()
        return tail.state.done

    def is_scheduled(self, payload: Payload) -> bool:
        tail = Tail(payload.transcript_path or "", msgspec.json.Decoder(_Row), _Scheduled)
        return tail.poll() and payload.prompt.strip() in tail.state.prompts

    def written_by(self, tool: str, arguments: Any) -> Sequence[str]:
        edits = tool in ("Write", "Edit", "MultiEdit", "NotebookEdit")
        return [text_in(arguments, "file_path", "notebook_path")] if edits else []


def _settings(launch: Launch, env: dict[str, str]) -> dict[str, Any]:
    """These outrank the repo's settings, which could otherwise switch the hooks off."""
    settings: dict[str, Any] = {"hooks": {}}
    if launch.signals:
        edits = ClaudeSetup().add_hooks(launch.files, launch.signals, launch.version, lambda _: "")
        settings = json.loads(*edits.values())
    meter = "PreToolUse", launcher.handler(launch.hooks.meter)
    for event, handler in (meter, *launcher.handlers(launch.hooks)):
        settings["hooks"].setdefault(event, []).append({"hooks": [handler]})
    prefix = "CLAUDE_CODE_SHELL_PREFIX"  # It wraps every hook's command.
    return settings | {
        "disableAllHooks": False,
        "disableAgentView": True,  # Or one key would move it out of its pane.
        "statusLine": plan.status_line(launch.files, ClaudeSetup().folder(env) / "settings.json"),
        "crossSessionInbound": "accept",
        "permissions": {"allow": [f"mcp__{SERVER}", *(["Read"] if launch.read_only else [])]},
        "env": {prefix: env.get(prefix, ""), **launch.variables},
    }
