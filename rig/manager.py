"""Stands in for `systemctl` and `launchctl`: it runs what the installed files say, and no more.

It restarts nothing and has no timers. Its state is in the folder of the sandbox that it is for.
"""

import json
import os
import plistlib
import re
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path


def install(root: Path, env: dict[str, str]) -> None:
    """Puts both programs into `root`/bin, as a manager with this environment."""
    (root / "manager").mkdir(exist_ok=True)
    (root / "manager/env").write_text(json.dumps(env))
    for name in ("systemctl", "launchctl"):
        command = shlex.join([sys.executable, "-I", "-S", __file__, str(root / "manager"), name])
        (root / "bin" / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (root / "bin" / name).chmod(0o755)


def orders(root: Path) -> list[str]:
    """What it was told to do, as opposed to asked."""
    path = root / "manager/orders"
    return path.read_text().splitlines() if path.exists() else []


def loaded(root: Path) -> dict[str, int]:
    """Each job with its process, or 0."""
    return {path.stem: int(path.read_text()) for path in (root / "manager").glob("*.job")}


def _start(job: Path, command: list[str], env: dict[str, str]) -> None:
    nothing = subprocess.DEVNULL
    job.write_text(str(subprocess.Popen(command, env=env, stdout=nothing, stderr=nothing).pid))


def _stop(job: Path) -> None:
    if job.exists():
        pid = int(job.read_text())
        job.unlink()
        if pid:
            os.kill(pid, signal.SIGTERM)


def _systemctl(folder: Path, env: dict[str, str], verb: str, *units: str) -> int:
    jobs = [folder / f"{unit}.job" for unit in units]
    if verb == "show-environment":
        print(*(f"{name}={value}" for name, value in env.items()), sep="\n")
    elif verb == "show":
        print(f"Version={env.get('SYSTEMD_VERSION', '257.9-1')}")
    elif verb == "is-active":
        return not jobs[0].exists()
    elif verb == "stop":
        for job in jobs:
            _stop(job)
    elif verb == "restart":
        if "wake" in units[0] and "NO_WAKE_ALARM" in env:
            return 1
        jobs[0].write_text("0")
    elif verb == "start":
        unit = Path(env["HOME"], ".config/systemd/user", units[0]).read_text()
        variables = dict(re.findall(r'(?m)^Environment="?(\w+)=(.*?)"?$', unit))
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as news:
            (folder / "notify").unlink(missing_ok=True)
            news.bind(str(folder / "notify"))
            news.settimeout(30)
            command = shlex.split(re.findall(r"(?m)^ExecStart=(.*)", unit)[0])
            _start(jobs[0], command, env | variables | {"NOTIFY_SOCKET": str(folder / "notify")})
            return b"READY=1" not in news.recv(256)
    return 0


def _launchctl(folder: Path, env: dict[str, str], verb: str, target: str, file: str = "") -> int:
    label = "".join(target.split("/")[2:])
    if verb == "getenv":
        print(env.get(target, ""))
    elif verb == "print":
        return bool(label) and not (folder / f"{label}.job").exists()
    elif verb == "bootout":
        _stop(folder / f"{label}.job")
    elif verb == "bootstrap":
        agent = plistlib.loads(Path(file).read_bytes())
        job = folder / f"{agent['Label']}.job"
        if job.exists():
            return 5
        job.write_text("0")
        if agent.get("RunAtLoad"):
            _start(job, agent["ProgramArguments"], env | agent["EnvironmentVariables"])
    return 0


if __name__ == "__main__":
    state, program = Path(sys.argv[1]), sys.argv[2]
    words = [word for word in sys.argv[3:] if word != "--user"]
    if words[0] not in ("show-environment", "show", "is-active", "getenv", "print"):
        with (state / "orders").open("a") as log:
            print(*words, file=log)
    act = _systemctl if program == "systemctl" else _launchctl
    sys.exit(int(act(state, json.loads((state / "env").read_text()), *words)))
