"""OpenCode. A plugin in its terminal UI tells what it is doing, and takes answers and messages."""

from collections.abc import Sequence

import msgspec

from watchbill.adapters.agents.command_line import CommandLine
from watchbill.adapters.agents.interface import Agent, Hook, Observer
from watchbill.adapters.agents.opencode.courier import OpenCodeCourier
from watchbill.adapters.agents.opencode.observer import OpenCodeObserver
from watchbill.adapters.agents.opencode.setup import OpenCodeSetup
from watchbill.adapters.host.processes import Process

_PROGRAMS = {"opencode", "opencode.exe", ".opencode"}
# Any other first word is a project's folder, or `attach`.
_SUBCOMMANDS = {
    *("acp", "agent", "auth", "completion", "db", "debug", "export", "generate", "github"),
    *("import", "mcp", "models", "plug", "plugin", "pr", "providers", "run", "serve", "session"),
    *("stats", "uninstall", "upgrade", "web"),
}
_WITH_VALUE = {
    *("--log-level", "--port", "--hostname", "--mdns-domain", "--cors", "-m", "--model"),
    *("-s", "--session", "--prompt", "--agent", "--replay-limit"),
}
_NOT_INTERACTIVE = {"-h", "--help", "-v", "--version"}


class _Signal(msgspec.Struct):
    conversation: str


class OpenCode(Agent):
    name = "opencode"
    title = "OpenCode"
    tested_version = (1, 19, 5)
    setup = OpenCodeSetup()
    courier = OpenCodeCourier()
    marks = ("OPENCODE", "OPENCODE_PID")

    def recognises(self, arguments: Sequence[str]) -> bool:
        line = CommandLine.of(arguments)
        return (
            not line.interpreter  # A launcher script: the plugin runs in its child.
            and line.name in _PROGRAMS
            and line.subcommand(_WITH_VALUE) not in _SUBCOMMANDS
            and _NOT_INTERACTIVE.isdisjoint(line.arguments)
        )

    def observe(self, process: Process) -> Observer:
        return OpenCodeObserver(process)

    def parse(self, payload: bytes) -> Hook:
        return Hook("Changed", msgspec.json.decode(payload, type=_Signal).conversation, None)
