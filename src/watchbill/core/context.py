"""All that an operation or job may know of its caller and the world."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

from watchbill.core import home, settings_file, store
from watchbill.core.caller import Caller
from watchbill.core.errors import Misuse, Refused
from watchbill.core.feature import Feature, Features
from watchbill.core.output import Output
from watchbill.core.paths import Paths
from watchbill.core.settings import Settings

T = TypeVar("T")
# Takes a title and an amount of work. It yields what is told of each amount that has been done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], object]]]
# Shows something, and asks a question. It gives an option's key: by default, the first one's.
Choose = Callable[[Output, str, Mapping[str, str]], str]


@dataclass
class Context:
    """Belongs to one thread at a time. Settings and the store are opened on first use."""

    features: Sequence[Feature]
    paths: Paths
    env: dict[str, str]
    folder: str = "/"
    terminal: bool = False  # The caller has one, so it could attach to tmux.
    # Shows something, asks a question with a default, and gives the answer. None if nobody can.
    confirm: Callable[[Output, str, bool], bool] | None = None
    ask: Callable[[str, bool], str] | None = None  # For a line, which is hidden if it is secret.
    progress: Progress = lambda title, total: nullcontext(lambda done: None)
    daemon_env: dict[str, str] | None = None  # Only for a command that the daemon serves.
    in_daemon: bool = False  # What is imported here stays in memory for good.
    rehearsal: bool = False  # Its store is made up, so no daemon may act on it.
    peer: int | None = field(default_factory=os.getpid)  # The calling process, if it is known.
    known_caller: Caller | None = None
    clock: Callable[[], float] = time.time
    connection: store.Database | None = None
    choose: Choose | None = None
    fixed_settings: Settings | None = None
    command: str = ""  # The operation or job that runs, for the journal.

    @property
    def db(self) -> store.Database:
        if self.connection is None:
            self.connection = store.connect(self.paths, self.schema)
        return self.connection

    @property
    def schema(self) -> store.Schema:
        if isinstance(self.features, Features):
            return self.features.schema()
        return {feature.name: feature.migrations for feature in self.features}

    @property
    def settings(self) -> Settings:
        return self.fixed_settings or settings_file.load(self.paths.settings, self.env).settings

    @property
    def caller(self) -> Caller:
        if self.known_caller is None:
            found = Caller()
            for feature in self.features_for("identify"):
                found = feature.identify(self, found) if feature.identify else found
            self.known_caller = found
        return self.known_caller

    def ask_for(self, argument: str, question: str, *, is_secret: bool = False) -> str:
        """The value of an argument that was left out."""
        if self.ask is None:
            raise Misuse(
                f"This needs {argument}.", remedy="Give it, or run this in a terminal to be asked."
            )
        return self.ask(question, is_secret)

    def features_for(self, part: str) -> Sequence[Feature]:
        """At least those that have it, so that a command need not import the others.

        A part is a field of `Feature`, an extension point's name, or `KEEPS_CURRENT`.
        """
        return self.features.having(part) if isinstance(self.features, Features) else self.features

    def extensions(self, point: Callable[..., T]) -> list[T]:
        """What higher features have plugged into an extension point, which is a class."""
        found: list[Any] = [
            each for f in self.features_for(point.__name__) for each in f.extensions
        ]
        return [each for each in found if point in type(each).__mro__]

    def require_user(self, what: str) -> None:
        if not self.caller.is_user:
            raise Refused(
                f"Only the user may {what}, and this was run by {self.caller.agent}.",
                remedy="Ask the user to do it in the inbox, or in a terminal of their own.",
            )

    @property
    def home(self) -> str:
        return home.user_home(self.env)

    @property
    def writes(self) -> int:
        """Grows whenever this context changes the store."""
        return self.connection.total_changes if self.connection else 0

    def close(self) -> None:
        if self.connection is not None:
            self.connection.close()
            self.connection = None
