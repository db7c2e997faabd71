"""A stand-in that writes Codex's title, rollout, hooks and screen."""

import json
import os
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from watchbill.adapters.agents.codex.threads import home_folder
from watchbill.adapters.agents.interface import StandIn
from watchbill.adapters.agents.stage import BOLD, DIM, GREEN, PLAIN, RED, Stage, menu

INPUT_BOX = ["---", f"› {DIM}Ask Codex to do anything{PLAIN}", "---"]
HINT = f"  {DIM}Press enter to confirm or esc to cancel{PLAIN}"


class CodexStandIn(StandIn):
    def __init__(self, env: dict[str, str]) -> None:
        home = Path(home_folder(env))
        self._thread, self._turn, self._call = str(uuid.uuid4()), "", ""
        log = home / f"sessions/2000/01/01/rollout-stand-in-{self._thread}.jsonl"
        self.stage = Stage(home / "hooks.json", log, f"{BOLD}  >_ OpenAI Codex{PLAIN}")
        self._record("session_meta", id=self._thread, cwd=os.getcwd(), source="cli")
        self._held = log.open()  # As the real one holds it, which is how it is found.
        self._draw(INPUT_BOX)

    def prompted(self, prompt: str) -> None:
        self._turn = str(uuid.uuid4())
        self.stage.add("›", prompt)
        self._record("event_msg", type="task_started", turn_id=self._turn)
        self._record(
            "event_msg",
            type="item_completed",
            item={"type": "UserMessage", "content": [{"text": prompt}]},
        )
        self.fire("UserPromptSubmit", prompt=prompt)
        self._work()

    def drafts(self, text: str) -> None:
        self._draw(["---", f"› {text}", "---"])

    def requests(self, command: str) -> None:
        self._use("exec_command", {"cmd": command})
        self.fire("PermissionRequest", tool_name="Bash", tool_input={"command": command})
        heading = f"  {BOLD}Would you like to run the following command?{PLAIN}"
        self._wait([heading, f"  $ {command}", *menu("›", ["Yes, proceed (y)", "No (esc)"])])

    def asks(self, question: str, options: Sequence[str]) -> None:
        self._use("request_user_input", {"questions": [{"question": question, "options": options}]})
        self._wait(["  Question 1/1", f"  {BOLD}{question}{PLAIN}", *menu("  ›", options)])

    def answered(self) -> None:
        self._record("response_item", type="function_call_output", call_id=self._call)
        self._work()

    def finishes(self, reply: str) -> None:
        self.stage.add(f"{GREEN}•{PLAIN}", reply)
        self.fire("Stop", last_assistant_message=reply)
        self._end("task_complete", last_agent_message=reply)

    def is_interrupted(self) -> None:
        self.stage.add(f"{RED}■{PLAIN}", "Conversation interrupted")
        self.fire("Interrupt")
        self._end("turn_aborted")

    def hits_limit(self) -> None:
        text = "You’ve hit your usage limit. Try again at 3:00 PM."
        self.stage.add(f"{RED}■{PLAIN}", text)
        self._end(
            "task_complete", error={"message": text, "codex_error_info": "usage_limit_exceeded"}
        )

    def _use(self, tool: str, fields: dict[str, Any]) -> None:
        self._call = str(uuid.uuid4())
        call = {"name": tool, "arguments": json.dumps(fields), "call_id": self._call}
        self._record("response_item", type="function_call", **call)

    def _work(self) -> None:
        self._draw([f"• Working {DIM}(1s • esc to interrupt){PLAIN}", *INPUT_BOX], "⠸ ")

    def _wait(self, dialog: Sequence[str]) -> None:
        self._draw([*dialog, HINT], "[ ! ] Action Required | ")

    def _end(self, how: str, **fields: object) -> None:
        self._record("event_msg", type=how, turn_id=self._turn, **fields)
        self._draw(INPUT_BOX)

    def _draw(self, foot: Sequence[str], state: str = "") -> None:
        self.stage.draw(foot, state + os.path.basename(os.getcwd()))

    def _record(self, kind: str, /, **payload: object) -> None:
        self.stage.record(type=kind, payload=payload)

    def fire(self, event: str, **payload: object) -> None:
        self.stage.fire(event, session_id=self._thread, turn_id=self._turn, **payload)
