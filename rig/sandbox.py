"""A throwaway user: scratch HOME, emptied environment, private tmux."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Self

import psutil

from rig.waiting import until

PROJECT = Path(__file__).parent.parent
SCRIPTS = Path(sys.executable).parent


class Pane:
    def __init__(self, box: "Sandbox", pane_id: str, server: str) -> None:
        self.box, self.id, self.server = box, pane_id, server

    def tmux(self, command: str, *arguments: str) -> str:
        return self.box.tmux(command, "-t", self.id, *arguments, server=self.server)

    def show(self, variable: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{variable}}}")

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def shows(self, text: str, timeout: float = 30) -> None:
        until(lambda: text in self.screen(), timeout, explain=lambda: f"{text}\n{self.screen()}")

    def hides(self, text: str) -> None:
        until(lambda: text not in self.screen(), explain=self.screen)


class Sandbox:
    def __init__(self, kept: Path | None = None) -> None:
        """The files in the folder `kept` stay, for the next sandbox there."""
        # Under /tmp, because the path of a Unix socket must be short.
        self.root = Path(kept or tempfile.mkdtemp(prefix="wb", dir="/tmp")).resolve()
        self._is_kept = kept is not None
        self.home = self.root / "home"
        self.state = self.root / "watchbill"
        for name in ("home", "tmp", "bin", "repo"):
            (self.root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        for tool in ("tmux", "git", "node"):
            if (found := shutil.which(tool)) and not (self.root / "bin" / tool).exists():
                (self.root / "bin" / tool).symlink_to(found)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.root}/bin:{SCRIPTS}:/usr/bin:/bin",
            "SHELL": "/bin/sh",
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": f"{self.root}/tmp",
            "TMUX_TMPDIR": f"{self.root}/tmp",
            "WATCHBILL_HOME": str(self.state),
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",  # Never the user's own.
        }
        if "TZ" in os.environ:  # Its days must turn when this process's do.
            self.env["TZ"] = os.environ["TZ"]
        self._servers: set[str] = set()
        self._started: list[psutil.Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, *command: str, check: bool = True, **options: Any) -> Any:
        options = {"env": self.env, "cwd": self.root / "repo", "timeout": 120, **options}
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        if check and done.returncode:
            raise AssertionError(f"{command} exited {done.returncode}\n{done.stdout}{done.stderr}")
        return done

    def watchbill(self, *arguments: str, **options: Any) -> Any:
        return self.run(str(SCRIPTS / "watchbill"), *arguments, **options)

    def json(self, *arguments: str) -> Any:
        return json.loads(self.watchbill(*arguments, "--json").stdout)

    def up(self) -> psutil.Process:
        """As `watchbill up` does, but with no second Python to import everything."""
        from watchbill.adapters.host import daemon  # Not in each stand-in, which imports this.
        from watchbill.apps import assembly

        with contextlib.closing(assembly.context(self.env, str(self.root / "repo"))) as ctx:
            daemon.start(ctx)
            return self.adopt(until(lambda: daemon.pid(ctx.paths)))

    def configure(self, settings: str) -> None:
        self.state.mkdir(mode=0o700, exist_ok=True)
        (self.state / "config.toml").write_text(settings)

    def adopt(self, pid: int) -> psutil.Process:
        """Have `close` end this process and its children."""
        self._started.append(psutil.Process(pid))
        return self._started[-1]

    def adopt_children(self, pid: int) -> None:
        """Before a process ends: servers that it has started would no longer be found."""
        with contextlib.suppress(psutil.Error):
            self._started += psutil.Process(pid).children(recursive=True)

    def tmux(self, *arguments: str, server: str = "default") -> str:
        return str(self.run("tmux", "-u", "-L", server, *arguments).stdout).rstrip("\n")

    def start_tmux(self, server: str = "default", *, offline: bool = True) -> None:
        """Start a server. If `offline`, what runs in it has no network but its own loopback."""
        if server not in self._servers:
            tmux = ("tmux", "-u", "-L", server, "-f", "/dev/null")
            start = ("start-server", ";", "set", "-g", "exit-empty", "off")
            confined = (sys.executable, "-m", "rig.offline") if offline else ()
            self.run(*confined, *tmux, *start, cwd=PROJECT)
            self.adopt(int(self.tmux("display-message", "-p", "#{pid}", server=server)))
            self._servers.add(server)

    def stop_tmux(self, server: str = "default") -> None:
        process = psutil.Process(int(self.tmux("display-message", "-p", "#{pid}", server=server)))
        self.tmux("kill-server", server=server)
        until(lambda: not is_running(process))
        self._servers.discard(server)

    def pane(
        self,
        name: str,
        *command: str,
        cwd: Path | None = None,
        env: dict[str, str] | None = None,
        size: tuple[int, int] = (110, 40),
        server: str = "default",
    ) -> Pane:
        """Run a command in a new tmux session of that name."""
        self.start_tmux(server)
        place = ("-s", name, "-c", str(cwd or self.root / "repo"))
        shape = ("-x", str(size[0]), "-y", str(size[1]))
        variables = [f"{key}={value}" for key, value in (env or {}).items()]
        created = ("new-session", "-d", "-P", "-F", "#{pane_id}", *place, *shape)
        return Pane(self, self.tmux(*created, "env", *variables, *command, server=server), server)

    def attach(self, session: str, size: tuple[int, int] = (110, 40)) -> Pane:
        """Sit a user in front of a session: a real client, in a pane of a second server."""
        client = ("env", "-u", "TMUX", "tmux", "-u", "-L", "default", "attach", "-t", session)
        terminal = self.pane(f"terminal-{session}", *client, size=size, server="terminal")
        until(lambda: session in self.tmux("list-clients", "-F", "#{session_name}").split())
        return terminal

    def close(self) -> None:
        # Unlike a glob, a walk passes over folders that vanish under it.
        found = (folder for folder, _, names in os.walk(self.root) if "daemon.pid" in names)
        for pid_file in (Path(folder, "daemon.pid") for folder in found):
            with contextlib.suppress(psutil.Error, ValueError, OSError):
                daemon = psutil.Process(int(pid_file.read_text().split()[0]))
                if daemon.environ().get("HOME") == str(self.home):
                    self._started.append(daemon)
        doomed = list(self._started)
        for process in self._started:
            with contextlib.suppress(psutil.Error):
                doomed += process.children(recursive=True)
        for process in doomed:
            with contextlib.suppress(psutil.Error):
                process.kill()
        until(lambda: not any(map(is_running, doomed)))
        if not self._is_kept:
            shutil.rmtree(self.root, ignore_errors=True)


def is_running(process: psutil.Process) -> bool:
    """A zombie's other threads can still hold its sockets."""
    try:
        is_zombie = process.status() == psutil.STATUS_ZOMBIE
        return process.is_running() and not (is_zombie and process.num_threads() <= 1)
    except psutil.NoSuchProcess:
        return False
