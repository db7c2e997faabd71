"""Gemini's processes.

It is a launcher that runs itself again as a child, and replaces that child to restart. So the
launcher is the session, and the child runs the hooks.
"""

import itertools
import os
import re
from collections.abc import Sequence

from watchbill.adapters.agents.command_line import CommandLine
from watchbill.adapters.host import processes

_PROGRAM = re.compile(r"(^|/)(gemini|gemini-cli/(bundle/gemini|dist/index)\.js)$")
_OPTIONS_WITH_VALUE = {
    *("-m", "--model", "-i", "--prompt-interactive", "-w", "--worktree", "-e", "--extensions"),
    *("-r", "--resume", "--include-directories", "--allowed-mcp-server-names"),
}
_SUBCOMMANDS = {
    *("mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma", "models"),
}
_NOT_INTERACTIVE = {
    *("-p", "--prompt", "-v", "--version", "-h", "--help", "--acp", "--experimental-acp"),
    *("-l", "--list-extensions", "--list-models", "--list-sessions", "--delete-session"),
}


def is_interactive(arguments: Sequence[str]) -> bool:
    line = CommandLine.of(arguments)
    if line.interpreter:
        script = itertools.dropwhile(lambda word: word.startswith("-"), arguments[1:])
        line = CommandLine.of([arguments[0], *script])
    return (
        _PROGRAM.search(line.program) is not None
        and line.subcommand(_OPTIONS_WITH_VALUE) not in _SUBCOMMANDS
        and _NOT_INTERACTIVE.isdisjoint(word.partition("=")[0] for word in line.arguments)
    )


def is_redirected(pid: int) -> bool:
    """With a pipe or a file on either side it runs one prompt and ends. Only Linux tells."""
    try:
        ends = [os.readlink(f"/proc/{pid}/fd/{number}") for number in (0, 1)]
    except OSError:
        return False
    return not all(end.startswith(("/dev/pts/", "/dev/tty")) for end in ends)


def is_relaunch(pid: int, launcher: int) -> bool:
    parents = itertools.islice(processes.lineage(pid), 1, 2)
    return launcher in parents and is_interactive(processes.arguments(pid))
