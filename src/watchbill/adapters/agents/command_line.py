"""Reading an agent's command line."""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

_INTERPRETER = re.compile(r"node|bun|[Pp]ython[\d.]*")


class CommandLine(NamedTuple):
    interpreter: str
    program: str
    arguments: Sequence[str]

    @classmethod
    def of(cls, arguments: Sequence[str]) -> "CommandLine":
        first = os.path.basename(arguments[0]) if arguments else ""
        if _INTERPRETER.fullmatch(first) and len(arguments) > 1:
            return cls(first, arguments[1], arguments[2:])
        return cls("", arguments[0] if arguments else "", arguments[1:])

    @property
    def name(self) -> str:
        return os.path.basename(self.program)

    def subcommand(self, options_with_value: Collection[str]) -> str:
        """The first word that is neither an option nor an option's value."""
        words = iter(self.arguments)
        for word in words:
            if word in options_with_value:
                next(words, None)
            elif not word.startswith("-"):
                return word
        return ""
