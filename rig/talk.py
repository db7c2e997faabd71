"""A real agent to answer and to send messages to."""

import json
import uuid
from pathlib import Path
from typing import Any

from rig import link
from rig.scenarios.run import Run
from rig.waiting import until

# The ways of starting an agent, and whether with hooks, that give each route.
ROUTES = {
    "Claude Code, by hook": ("claude", True),
    "Claude Code, by key": ("claude", False),
    "Codex, by socket": ("codex", False),
    "Codex, by key": ("codex --no-daemon", True),
}


def entry(run: Run, reason: str, detail: str = "") -> Any:
    def found() -> Any:
        mine = [e for e in link.ask(run.box, "inbox") if e["session"] == run.session()["id"]]
        return next((e for e in mine if e["reason"] == reason and detail in e["detail"]), None)

    return until(found, explain=run.report)


def request(run: Run, cue: str = "run") -> tuple[Any, Path]:
    """The entry for a command that makes a file, once its dialog is on screen."""
    made = run.agents.repo / f"f{uuid.uuid4().hex[:6]}"
    run.say(f"cue:{cue} touch {made.name}")
    until(lambda: made.name in run.pane.dialog(), explain=run.report)
    return entry(run, "permission", made.name), made


def ready(run: Run, *arguments: str) -> None:
    """An agent at its prompt, whose conversation is known."""
    run.launch(*arguments)
    run.pane.shows(run.words.ready)
    until(run.session)
    run.say("cue:say Ready")
    entry(run, "stopped", "Ready")
    until(lambda: run.explain()["conversation"])


def transcript(run: Run) -> str:
    return Path(run.explain()["transcript"]).read_text()


def prompts(run: Run) -> list[str]:
    """What the agent has recorded as the user's own words, read without watchbill's adapters."""
    found = []
    for line in transcript(run).split("\n")[:-1]:
        row = json.loads(line)
        item = (row.get("payload") or {}).get("item") or {}
        if item.get("type") == "UserMessage":
            found.append("".join(part["text"] for part in item["content"]))
        elif row.get("type") == "user" and row.get("origin") == {"kind": "human"}:
            content = row["message"]["content"]
            found.append(
                content if isinstance(content, str) else "".join(b["text"] for b in content)
            )
    return found
