"""Starting an agent as a worker, with all that it needs given at launch."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from watchbill.adapters.agents.calls import ToolCall
from watchbill.adapters.agents.requests import text_in
from watchbill.adapters.host.programs import Version
from watchbill.core.errors import Refused

if TYPE_CHECKING:
    from watchbill.adapters.agents.interface import Hooking
    from watchbill.adapters.agents.usage import Window

SERVER = "watchbill"  # The MCP server's name.
GUARD_SECONDS, LISTENER_SECONDS = 60, 20
STEPS_KEPT = 100
# What an agent puts in front of a prompt that the user did not type.
_NOT_TYPED = re.compile(
    r"(\[[^\]]{1,80}\]\s*)?<(wake|relay|system-\w+|task-notification|(cross-session|agent)-message"
    r"|teammate-message|hook_prompt|subagent_notification|command-\w+)[\s>]|/[\w:-]+(\s|$)"
    # Claude Code's own words, as it goes on after a usage limit.
    r"|.{0,200}Continue the task you were working on when the (usage )?limit was reached;"
)


class Choices(msgspec.Struct, frozen=True, omit_defaults=True):
    """An empty one is left to the agent's own settings, but for the mode."""

    model: str = ""
    effort: str = ""
    mode: str = ""
    arguments: tuple[str, ...] = ()  # The user's own. They win over the others.

    def over(self, earlier: "Choices") -> "Choices":
        """What is not chosen again stays as it was."""
        return Choices(
            self.model or earlier.model,
            self.effort or earlier.effort,
            self.mode or earlier.mode,
            self.arguments or earlier.arguments,
        )

    def unless_given(self, *options: str, value: str) -> list[str]:
        given = {word.partition("=")[0] for word in self.arguments}
        return [options[0], value] if value and given.isdisjoint(options) else []


class Hooks(NamedTuple):
    """The sh commands of a worker's own hooks."""

    guard: str  # Before each tool call. Exit code 2 denies it.
    listener: str  # At each `Moment` but a step.
    meter: str  # Before each step that a budget can stop.
    hold: str  # Waits for as long as a budget is spent.
    nudge: str  # After each tool call.


class Launch(NamedTuple):
    name: str
    folder: str
    repo: str
    files: Path  # A private folder for what it must write.
    version: Version
    choices: Choices
    compact_at: int
    instructions: str  # They must outlast a compaction.
    prompt: str
    conversation: str  # To resume.
    hooks: Hooks
    signals: "Hooking | None"  # None if the user's own settings hold those hooks.
    server: list[str]  # The MCP server's command.
    writable: list[str]  # Folders beside its own that its commands must be able to write.
    variables: dict[str, str]  # They must reach its commands.
    # It may check out a stranger's settings, and must not take those up as it runs.
    distrusts_repo: bool = False
    read_only: bool = False  # It may change no file, and asks for no permission.
    remote: str = ""  # Its name under remote control, where its agent and account have that.


class Event(Enum):
    STARTED = auto()  # Also after a compaction.
    CLEARED = auto()
    PROMPTED = auto()
    COMPACTED = auto()
    STEPPING = auto()  # It is about to call a tool, or its model.


class Moment(NamedTuple):
    event: Event
    conversation: str
    text: str  # What the user typed, or a compaction's summary.
    telling: Callable[[str], str]  # The hook's output that puts a text before the model.
    transcript: str
    is_report: bool  # The step is a call of watchbill's report tool.
    await_usage: Callable[[], None]  # Returns once the latest response's tokens are on the disk.


class Payload(msgspec.Struct):
    hook_event_name: str
    session_id: str = ""
    transcript_path: str | None = None
    cwd: str = ""
    agent_id: str | None = None
    source: str = ""
    prompt: str = ""
    compact_summary: str = ""
    tool_name: str = ""
    tool_input: Any = None
    tool_use_id: str = ""


class Trust(ABC):
    """An agent's own record of the folders in which it may work."""

    @abstractmethod
    def file(self, env: dict[str, str]) -> Path: ...

    @abstractmethod
    def covers(self, folder: str, env: dict[str, str]) -> bool: ...

    @abstractmethod
    def record(self, file: Path, folder: str, trusted: bool) -> None: ...


class Launcher(ABC):
    """As it stands, it reads the hook format that several agents share."""

    session_variables: tuple[str, ...]  # Globs of what ties a process to the session that ran it.
    unguarding: re.Pattern[str]  # Arguments that would switch the guard off.
    holds_requests: bool  # A budget holds it in mid-turn, where it would end another's turn.
    trust: Trust | None = None  # Without it, the launch itself gives the trust.

    @abstractmethod
    def steps(self, transcript: str) -> Sequence[str]:
        """Its latest tool calls, each with its result, as texts that are equal if those are."""

    @abstractmethod
    def command(self, launch: Launch, env: dict[str, str]) -> list[str]:
        """The arguments after the program's name."""

    @abstractmethod
    def written_by(self, tool: str, arguments: Any) -> Sequence[str]:
        """The files that a call of one of its own tools would change."""

    def is_trusted(self, folder: str, env: dict[str, str]) -> bool:
        """Whether it would start in this repo, or a worktree of it, without asking."""
        return self.trust is None or self.trust.covers(folder, env)

    def windows(self, files: Path) -> Sequence["Window"]:
        """What it has told of its plan's limits, if its transcripts do not."""
        return ()

    def summary(self, payload: Payload) -> str:
        return payload.compact_summary

    def is_scheduled(self, payload: Payload) -> bool:
        """Whether its own model left this prompt for later. Its hook takes it for a typed one."""
        return False

    def stopping(self, why: str) -> str:
        """The meter's output that stops it before this step."""
        return ""

    def await_usage(self, payload: Payload) -> None:
        return

    def telling(self, event: str, text: str) -> str:
        output = {"hookEventName": event, "additionalContext": text}
        return json.dumps({"hookSpecificOutput": output})

    def nudging(self, text: str) -> str:
        return self.telling("PostToolUse", text)

    def check(self, choices: Choices) -> None:
        if found := self.unguarding.search("\n".join(choices.arguments)):
            raise Refused(
                f"The argument {found[0].split()[-1]!r} would switch the worker's guard off.",
                remedy="Leave it out. Put such settings in the agent's own file.",
            )

    def call(self, data: str) -> ToolCall:
        payload = msgspec.json.decode(data, type=Payload)
        tool, given = payload.tool_name, payload.tool_input
        if connector := re.fullmatch(r"mcp__(.+?)__(.+)", tool):
            return ToolCall(payload.cwd, connector=connector[1], tool=connector[2], arguments=given)
        if writes := self.written_by(tool, given):
            return ToolCall(payload.cwd, writes=tuple(writes))
        # Whatever the tool is called: agents have several that run a command.
        folder = str(Path(payload.cwd, text_in(given, "workdir")))
        return ToolCall(folder, command=text_in(given, "command", "cmd"))

    def moment(self, data: str) -> Moment | None:
        """None for one that does not concern the session's own conversation."""
        payload = msgspec.json.decode(data, type=Payload)

        match payload.hook_event_name:
            case "PreToolUse" | "PreModelRequest":
                event, text = Event.STEPPING, ""
            case _ if payload.agent_id:
                return None
            case "SessionStart":
                event, text = Event.CLEARED if payload.source == "clear" else Event.STARTED, ""
            case "UserPromptSubmit":
                event, text = Event.PROMPTED, typed(payload.prompt)
                text = "" if text and self.is_scheduled(payload) else text
            case "PostCompact":
                event, text = Event.COMPACTED, self.summary(payload)
            case _:
                return None
        return Moment(
            event,
            payload.session_id,
            text,
            partial(self.telling, payload.hook_event_name),
            payload.transcript_path or "",
            payload.tool_name == f"mcp__{SERVER}__item_report",
            partial(self.await_usage, payload),
        )


def typed(prompt: str) -> str:
    """Empty if the agent has marked it as not typed."""
    text = re.sub(r"</?pasted_content\b[^>]*>", "", prompt).strip()
    return "" if _NOT_TYPED.match(text) else text


def handler(command: str, seconds: int = LISTENER_SECONDS) -> dict[str, Any]:
    return {"type": "command", "command": command, "timeout": seconds}


def handlers(hooks: Hooks) -> list[tuple[str, dict[str, Any]]]:
    """With their events. Where the meter goes depends on the agent."""
    heard = ("SessionStart", "UserPromptSubmit", "PostCompact")
    return [
        ("PreToolUse", handler(hooks.guard, GUARD_SECONDS) | {"onFailure": "block"}),
        ("PostToolUse", handler(hooks.nudge)),
        *((event, handler(hooks.listener)) for event in heard),
    ]
