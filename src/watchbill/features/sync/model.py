"""What a store holds, and what a machine remembers of it.

Each database writes one log of numbered segments. A log is named for its machine and its replica,
so a copy of a database never writes the same name as its original.
"""

import re

from msgspec import Struct

from watchbill.core.replication import Row

SERVICE, GROUP = "sync", "Machines"
FORMAT = 1  # Of segments and rosters.
ROSTERS = "roster"
IN_A_FOLDER = 256  # Segments. A folder that has been read to its end is not listed again.
REVOKED = (
    "This machine has been revoked, so it no longer syncs.",
    "To add it again, run `watchbill sync stop` and then `watchbill sync join`.",
)
_SEGMENT = re.compile(r"([0-9a-f]{12}\.[0-9a-f]{16})\.\d{1,7}/([1-9]\d{0,8})")


class Claim(Struct, frozen=True, order=True):
    """To the lease. The greatest holds."""

    term: int = 0
    machine: str = ""


class Segment(Struct):
    format: int
    at: float
    lease: Claim  # As its writer knew it.
    after: dict[str, int]  # How far its writer had read other logs, where that is news.
    rows: list[Row]
    more: bool = False  # Its last transaction goes on in the next one.


class Machine(Struct, frozen=True):
    name: str
    signer: str
    recipient: str


class Roster(Struct):
    """Only the recovery key signs one. All of them are read together, so they never conflict."""

    format: int = FORMAT
    machines: dict[str, Machine] = {}
    revoked: dict[str, dict[str, int]] = {}  # By machine, how far its logs still count.
    keys: list[str] = []  # What segments are encrypted to. The last is in use.

    @property
    def trusted(self) -> dict[str, Machine]:
        return {name: it for name, it in self.machines.items() if name not in self.revoked}

    def counted(self, log: str, number: int) -> int:
        """How many of so many segments count."""
        ends = self.revoked.get(machine_of(log))
        return number if ends is None else min(number, ends.get(log, 0))


class Log(Struct):
    number: int = 0  # Of its latest segment that is here.
    at: float = 0  # When that was written, as near as this machine's clock can tell.
    lease: Claim = Claim()
    ahead: float = 0  # By how much its writer's clock was, if by too much.
    told: int = 0  # What this machine's own log has said of `number`.


class Problem(Struct, frozen=True, order=True):
    file: str
    why: str
    blocks: bool = True  # Changes wait behind it.

    def __str__(self) -> str:
        return f"{self.file} {self.why}."


class State(Struct):
    machine: str = ""
    machines: dict[str, str] = {}  # The names of those that are trusted, by id.
    joined_at: float = 0
    log: str = ""
    log_began: float = 0
    logs: dict[str, Log] = {}
    lease: Claim = Claim()
    forced: int = 0  # The term in which the user said not to wait for the last holder.
    renewed_at: float = 0
    # Positions in the journal: up to here it is in the tables in order, and in segments.
    merged: int = 0
    packed: int = 0
    sequences: dict[str, int] = {}  # How far each replica of this machine is in segments.
    underway: int = 0  # Changes in segments that the store has yet to get.
    resend: bool = False  # The store may lack other machines' changes too.
    release: tuple[int, tuple[str, ...]] = (0, ())  # The format and operations at the last merge.
    given_up: set[str] = set()
    synced_at: float = 0
    failure: str = ""
    problems: list[Problem] = []
    is_outdated: bool = False

    def name_of(self, machine: str) -> str:
        return self.machines.get(machine, "a revoked machine")

    def latest(self, machine: str) -> Log:
        own = (log for name, log in self.logs.items() if machine_of(name) == machine)
        return max(own, key=lambda log: log.at, default=Log())


def id_of(signer: str) -> str:
    return signer[:12]


def machine_of(log: str) -> str:
    return log.partition(".")[0]


def file_of(log: str, number: int) -> str:
    return f"{log}.{number // IN_A_FOLDER}/{number}"


def place_of(file: str) -> tuple[str, int] | None:
    found = _SEGMENT.fullmatch(file)
    return (found[1], int(found[2])) if found and file_of(found[1], int(found[2])) == file else None
