"""A stand-in that writes Claude Code's status file, transcript, hooks and screen."""

import json
import os
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from watchbill.adapters.agents.claude import status_file
from watchbill.adapters.agents.claude.hand import Hand
from watchbill.adapters.agents.interface import WorkerStandIn
from watchbill.adapters.agents.stage import BOLD, DIM, GREEN, PLAIN, RED, Stage, menu
from watchbill.core.files import write_whole

INPUT_BOX = ["---", "❯ ", "---"]
HINT = f" {DIM}esc to cancel{PLAIN}"


class ClaudeStandIn(WorkerStandIn):
    def __init__(self, env: dict[str, str]) -> None:
        config = status_file.config_folder(env)
        self.conversation, self._turn, self._call = str(uuid.uuid4()), "", ""
        self._path = Path(status_file.path_of(config, os.getpid()))
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = {"pid": os.getpid(), "sessionId": self.conversation, "cwd": os.getcwd()}
        self._file |= {"kind": "interactive", "entrypoint": "cli", "startedAt": time.time() * 1000}
        log = Path(config, "projects/stand-in", f"{self.conversation}.jsonl")
        self.stage = Stage(Path(config, "settings.json"), log, f"{BOLD}  Claude Code{PLAIN}")
        log.touch()
        self._become("idle", INPUT_BOX)
        self.fire("SessionStart", source="startup")

    def works_for_watchbill(self, arguments: list[str], told: Callable[[str], None]) -> None:
        Hand(self, arguments, told)

    def resumes(self, conversation: str) -> None:
        self.stage.log = self.stage.log.with_stem(conversation)
        self.conversation = self._file["sessionId"] = conversation
        self._become("idle", INPUT_BOX)

    def prompted(self, prompt: str) -> None:
        self._turn, self._file["promptedAt"] = str(uuid.uuid4()), time.time() * 1000
        self.stage.add("❯", prompt)
        self._user(prompt)
        self.fire("UserPromptSubmit", prompt=prompt)
        self._work()

    def drafts(self, text: str) -> None:
        self._become("idle", ["---", f"❯ {text}", "---"])

    def requests(self, command: str) -> None:
        self._use("Bash", {"command": command})
        dialog = ["---", f" {BOLD}Bash command{PLAIN}", f"   {command}", " Do you want to proceed?"]
        self._become("waiting", [*dialog, *menu(" ❯", ["Yes", "No"]), HINT], "permission prompt")

    def asks(self, question: str, options: Sequence[str]) -> None:
        choices = [{"label": option} for option in options]
        self._use("AskUserQuestion", {"questions": [{"question": question, "options": choices}]})
        dialog = ["---", f" {BOLD}{question}{PLAIN}", *menu(" ❯", options), HINT]
        self._become("waiting", dialog, "input needed")

    def answered(self) -> None:
        self._user([{"type": "tool_result", "tool_use_id": self._call}])
        self._work()

    def finishes(self, reply: str) -> None:
        self.stage.add(f"{GREEN}●{PLAIN}", reply)
        self._assistant({"type": "text", "text": reply}, "end_turn")
        self.fire("Stop", last_assistant_message=reply, background_tasks=[])
        self._become("idle", INPUT_BOX)

    def is_interrupted(self) -> None:
        self.stage.add("∷", "Interrupted")
        self._user("[Request interrupted by user]")
        self.fire("Interrupt")
        self._become("idle", INPUT_BOX)

    def hits_limit(self) -> None:
        text = "API Error: Request rejected (429)"
        self.stage.add(f"{RED}∷{PLAIN}", text)
        block = {"type": "text", "text": text}
        self._assistant(block, "stop_sequence", isApiErrorMessage=True, error="rate_limit")
        self.fire("StopFailure", error="rate_limit", last_assistant_message=text)
        self._become("idle", INPUT_BOX)

    def _use(self, tool: str, fields: dict[str, Any]) -> None:
        self._call = str(uuid.uuid4())
        block = {"type": "tool_use", "id": self._call, "name": tool, "input": fields}
        self._assistant(block, "tool_use")
        self.fire("PermissionRequest", tool_name=tool, tool_input=fields)

    def _work(self) -> None:
        self._become("busy", [f"{DIM}✶ Working…{PLAIN}", *INPUT_BOX])

    def _user(self, content: object) -> None:
        self.stage.record(type="user", promptId=self._turn, message={"content": content})

    def _assistant(self, block: dict[str, Any], stop: str, **extra: object) -> None:
        self.stage.record(
            type="assistant", message={"content": [block], "stop_reason": stop}, **extra
        )

    def fire(self, event: str, **payload: object) -> None:
        self.stage.fire(event, session_id=self.conversation, prompt_id=self._turn, **payload)

    def _become(self, status: str, foot: Sequence[str], waiting_for: str | None = None) -> None:
        self.stage.draw(foot, "✳ Claude Code")
        state = {"status": status, "waitingFor": waiting_for, "statusUpdatedAt": time.time() * 1000}
        write_whole(self._path, json.dumps(self._file | state).encode(), durable=False)
