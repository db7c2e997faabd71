"""Talking to one tmux server."""

import os
import re
import secrets
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from watchbill.core.entries import Place
from watchbill.core.errors import Refused, Unsure

MINIMUM_VERSION = (3, 2)
INSTALL_HINT = "Install tmux 3.2 or later with your package manager."
TIMEOUT_SECONDS = 3.0

_PANE = (
    "P\t#{pane_id}\t#{pane_pid}\t#{window_activity}\t#{window_index}\t#{pane_index}"
    "\t#{?automatic-rename,,1}\t#{session_name}\t#{window_name}\t#{pane_title}"
)
_CLIENT = "C\t#{client_name}\t#{pane_id}\t#{client_activity}\t#{client_control_mode}"
_LIST_CLIENTS = ("list-clients", "-F", _CLIENT)


Outcome = tuple[bool, str, str]  # Whether a command succeeded, its output and its errors.


class Unanswered(Unsure):
    """The server is there but gave no answer, so nothing is known about its panes."""


class Pane(NamedTuple):
    place: Place
    activity: int  # The second of its window's latest output.
    window_index: str
    pane_index: str
    window_is_named: bool  # By the user, not after the running program.
    session: str
    window: str
    title: str


class Client(NamedTuple):
    name: str
    pane: str
    activity: int  # The second of the user's latest key.
    scripted: bool


class Layout(NamedTuple):
    panes: dict[Place, Pane]
    clients: list[Client]


@dataclass(frozen=True)
class Server:
    socket: str
    env: dict[str, str]
    timeout: float = TIMEOUT_SECONDS

    def command(self, *arguments: str) -> list[str]:
        return [program(self.env.get("PATH")), "-u", "-S", self.socket, *arguments]

    def begin(self, *arguments: str, script: str = "") -> Callable[[], Outcome]:
        """Start a command. The caller can do other work before it asks for the outcome."""
        process = subprocess.Popen(
            self.command(*arguments),
            stdin=subprocess.PIPE if script else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=self.env,
        )

        def outcome() -> Outcome:
            with process:
                try:
                    streams = process.communicate(script.encode(), self.timeout)
                except subprocess.TimeoutExpired:
                    process.kill()
                    raise self._unanswered(f"no answer in {self.timeout:g} s") from None
            output, errors = (data.decode(errors="replace") for data in streams)
            return process.returncode == 0, output, errors.strip()

        return outcome

    def attempt(self, *arguments: str, script: str = "") -> Outcome:
        return self.begin(*arguments, script=script)()

    def run(self, *arguments: str, script: str = "") -> str:
        succeeded, output, errors = self.attempt(*arguments, script=script)
        if not succeeded:
            raise self._unanswered(errors)
        return output

    def listens(self) -> bool:
        """False only when it is certain that no server is there."""
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                probe.connect(self.socket)
            except OSError as error:
                return isinstance(error, BlockingIOError)
        return True

    def layout(self) -> Layout:
        return self._listed(self.attempt("list-panes", "-a", "-F", _PANE, ";", *_LIST_CLIENTS))

    def ask_clients(self) -> Callable[[], list[Client]]:
        """Asks now. Calling what it returns waits for the answer."""
        if not self.listens():
            return list
        outcome = self.begin(*_LIST_CLIENTS)
        return lambda: self._listed(outcome()).clients

    def screens(self, panes: Iterable[str]) -> dict[str, str]:
        """The text of many panes in one call. One that has vanished is left out."""
        mark = secrets.token_hex(8)
        # Unlike a chain of commands, a script goes on after a line that fails.
        script = "".join(
            f"capture-pane -p -t {pane} ; display-message -p '{mark}{pane[1:]}'\n" for pane in panes
        )
        parts = re.split(f"{mark}(\\d+)\n", self.attempt("source-file", "-", script=script)[1])
        return {f"%{pane}": text for text, pane in zip(parts[::2], parts[1::2], strict=False)}

    def if_present(self, place: Place, commands: str) -> str | None:
        """Run tmux commands only if that very pane still exists. None if it does not."""
        same = f"#{{==:#{{pane_id}} #{{pane_pid}},{place.pane} {place.pane_pid}}}"
        then = f"display-message -p here ; {commands}"
        succeeded, output, errors = self.attempt("if-shell", "-F", "-t", place.pane, same, then)
        if not output.startswith("here\n"):
            return None
        if not succeeded:
            raise self._unanswered(errors)
        return output.removeprefix("here\n")

    def _listed(self, outcome: Outcome) -> Layout:
        succeeded, output, errors = outcome
        # A server with no session has no target for a listing.
        if not succeeded and "no current" not in errors and self.listens():
            raise self._unanswered(errors)
        return _parse(self.socket, output)

    def _unanswered(self, why: str) -> Unanswered:
        return Unanswered(
            f"tmux at {self.socket} failed: {why}.",
            remedy=f"See whether `tmux -S {self.socket} list-panes -a` works.",
        )


@lru_cache(maxsize=8)  # Most listings equal the one before.
def _parse(server: str, output: str) -> Layout:
    layout = Layout({}, [])
    for line in output.split("\n"):
        match line.split("\t", 9):
            case ["P", pane, pid, activity, window_index, index, named, *names] if len(names) == 3:
                place = Place(server, pane, int(pid or 0))
                found = Pane(place, int(activity), window_index, index, bool(named), *names)
                layout.panes.setdefault(place, found)  # A linked window is listed repeatedly.
            case ["C", name, pane, activity, control]:
                layout.clients.append(Client(name, pane, int(activity), control == "1"))
    return layout


@lru_cache
def program(search_path: str | None) -> str:
    if found := shutil.which("tmux", path=search_path):
        return found
    raise Refused("tmux is not on the PATH.", remedy=INSTALL_HINT)


def socket_folder(env: dict[str, str]) -> str:
    return _socket_folder(env.get("TMUX_TMPDIR") or "/tmp")


def prepare_socket_folder(env: dict[str, str]) -> None:
    """Before starting a server: given a socket's full path, tmux does not make its folder."""
    os.makedirs(socket_folder(env), mode=0o700, exist_ok=True)


@lru_cache
def _socket_folder(base: str) -> str:
    return os.path.join(os.path.realpath(base), f"tmux-{os.getuid()}")


def enclosing_socket(env: dict[str, str]) -> str | None:
    """The server that a process with this environment runs in."""
    path = env.get("TMUX", "").rsplit(",", 2)[0]
    return os.path.realpath(path) if path else None


def own_socket(env: dict[str, str]) -> str:
    """The server that a plain `tmux` would talk to."""
    return enclosing_socket(env) or os.path.join(socket_folder(env), "default")


def sockets(env: dict[str, str], only: Iterable[str], also: Iterable[str] = ()) -> set[str]:
    """The user's servers, live or not: those named in `only`, or else all that can be found."""
    folder = socket_folder(env)
    if named := {os.path.realpath(Path(folder, os.path.expanduser(name))) for name in only}:
        return named
    found = {*also, own_socket(env)}
    if os.path.isdir(folder):
        found.update(os.path.join(folder, name) for name in os.listdir(folder))
    return found


def quoted(text: str) -> str:
    """One word of a tmux script."""
    return '"' + re.sub(r'([\\"$~])', r"\\\1", text).replace("\n", "\\n") + '"'


def literal(text: str) -> str:
    """Text for a place where tmux expands formats."""
    return text.replace("#", "##")
