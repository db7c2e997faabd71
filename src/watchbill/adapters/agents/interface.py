"""What watchbill needs from an agent. An adapter implements `Agent`, and nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from watchbill.adapters.agents.allowing import Allowing
from watchbill.adapters.agents.courier import Courier
from watchbill.adapters.agents.headless import Headless
from watchbill.adapters.agents.launcher import Launcher
from watchbill.adapters.agents.reading import Need, Reading
from watchbill.adapters.agents.resuming import Resuming
from watchbill.adapters.agents.usage import Meter
from watchbill.adapters.host.processes import Process
from watchbill.adapters.host.programs import Version as Version
from watchbill.core.feature import Finding

PROMPTS_KEPT = 8

ReadFile = Callable[[Path], str]  # Gives "" for a file that does not exist.
Edits = dict[Path, str]  # The new text of each file.


class Hook(NamedTuple):
    event: str
    conversation: str
    payload: Any  # The adapter's own type. It is handed back to that adapter's observer.


class Prompt(NamedTuple):
    at: float
    text: str


class Hooking(NamedTuple):
    signal: str  # The sh command that hands the payload on its standard input to watchbill.
    scripts: Path  # Where `Setup.scripts` are.
    exchange: Path  # The same folder as `Target.exchange`.


class View(NamedTuple):
    """What the watcher knows and an observer does not. None stands for "not available"."""

    title: str | None
    screen: str | None
    announced: Sequence[Need]  # Requests that hooks have told of, oldest first.


class Observer(ABC):
    """Follows one session. All it holds can be read again from the agent's own files."""

    def recall(self, last: Reading) -> None:
        """Before its first poll: what an earlier one read, which a hook may have told it."""
        return

    @abstractmethod
    def poll(self, title: str | None, stirred: bool) -> bool:
        """Read what the agent's files have gained, and say whether there was anything.

        Called every second for every session. `stirred`: its pane may have changed.
        """

    @property
    @abstractmethod
    def reads_screen(self) -> bool:
        """Whether the next `read` has a use for the pane's text."""

    @abstractmethod
    def read(self, view: View) -> Reading:
        """The status according to the signals that need no hook."""

    @property
    @abstractmethod
    def prompts(self) -> Sequence[Prompt]:
        """The latest prompts that the agent has recorded: the proof that a message arrived."""

    @abstractmethod
    def claims(self, hook: Hook, sender: int) -> bool:
        """Whether a hook that another process ran is certainly about this session."""

    @abstractmethod
    def foresee(self, hook: Hook, view: View) -> Reading | None:
        """What `read` will say shortly, if this hook settles that."""


class Setup(ABC):
    """The agent's own settings: adding hooks, taking them out, and checking them."""

    @abstractmethod
    def folder(self, env: dict[str, str]) -> Path: ...

    def scripts(self) -> dict[str, str]:
        """Files that its hooks need, by name. They are put beside the signal script."""
        return {}

    @abstractmethod
    def add_hooks(self, folder: Path, hooking: Hooking, version: Version, read: ReadFile) -> Edits:
        """Must change nothing when the hooks are there already."""

    @abstractmethod
    def remove_hooks(self, folder: Path, read: ReadFile) -> Edits: ...

    @abstractmethod
    def preflight(self, env: dict[str, str], read: ReadFile) -> Iterable[Finding]:
        """What would stall a new session, or silence its hooks."""

    @abstractmethod
    def hooks_changed(self, folder: Path) -> str:
        """Tell running sessions, where that is needed. Returns what the user should know."""


class StandIn(ABC):
    """Leaves the traces that the real agent leaves, with no model: for the demo and load tests."""

    @abstractmethod
    def prompted(self, prompt: str) -> None: ...

    @abstractmethod
    def drafts(self, text: str) -> None: ...

    @abstractmethod
    def requests(self, command: str) -> None: ...

    @abstractmethod
    def asks(self, question: str, options: Sequence[str]) -> None: ...

    @abstractmethod
    def answered(self) -> None: ...

    @abstractmethod
    def finishes(self, reply: str) -> None: ...

    @abstractmethod
    def is_interrupted(self) -> None: ...

    @abstractmethod
    def hits_limit(self) -> None: ...


class WorkerStandIn(StandIn):
    """One that can also be launched as a worker."""

    @abstractmethod
    def works_for_watchbill(self, arguments: list[str], told: Callable[[str], None]) -> None:
        """Take up a worker's launch. `told` gets each prompt, from another thread too."""


class Agent(ABC):
    name: str  # Also its program's name.
    title: str
    tested_version: Version
    setup: Setup
    courier: Courier
    launcher: Launcher | None = None  # Without one, it cannot be a worker.
    meter: Meter | None = None  # Without one, its tokens are not counted.
    headless: Headless | None = None  # Without one, it cannot judge or be probed.
    allowing: Allowing | None = None  # Without it, no allow rule is offered for it.
    marks: tuple[str, ...]  # Variables that it sets for the commands that it runs.

    folder_variables: tuple[str, ...] = ()  # They say where it keeps its conversations.
    resuming: Resuming | None = None  # Without it, a session cannot be restored.

    def folders_in(self, env: dict[str, str]) -> dict[str, str]:
        return {name: env[name] for name in self.folder_variables if name in env}

    @abstractmethod
    def recognises(self, arguments: Sequence[str]) -> bool:
        """Whether this command line is an interactive session of the agent."""

    def is_headless(self, process: Process) -> bool:
        """Whether it is no session after all, for a reason that its command line does not show."""
        return False

    def roster(self, env: dict[str, str], others: Iterable[Observer]) -> dict[int, bool]:
        """Sessions that the agent itself lists: for each process id, whether it stands alone.

        One that stands alone is a session even though another session started it.
        """
        return {}

    def hosts(self, env: dict[str, str]) -> Iterable[int]:
        """Its processes that run commands and are no sessions, such as a background server."""
        return ()

    @abstractmethod
    def observe(self, process: Process) -> Observer: ...

    @abstractmethod
    def parse(self, payload: bytes) -> Hook:
        """Raises ValueError for a payload that is not the agent's."""

    def stand_in(self) -> Callable[[dict[str, str]], StandIn] | None:
        """What turns a process with a given environment into a stand-in, if anything does."""
        return None
