"""Sleep, mains power, the lid and the network. None means that it cannot be found out."""

import re
import select
import shutil
import subprocess
import sys
from pathlib import Path

from watchbill.adapters.host import programs
from watchbill.core.errors import Refused
from watchbill.core.feature import Finding

MACOS = sys.platform == "darwin"
ROOT = Path("/")  # Holds /proc, /sys and /usr/sbin.
INHIBIT_SECONDS = 5
_BUILT_IN_DISPLAY = re.compile(r"-(eDP|LVDS|DSI|Writeback)-")
_ROUTE_UP, _ROUTE_REJECTS = 0x1, 0x200


class KeepAwake:
    """The inhibitor runs `cat` on a pipe from this process, so it ends however this one does."""

    def __init__(self) -> None:
        self._inhibitor: subprocess.Popen[bytes] | None = None

    def hold(self, env: dict[str, str], wanted: bool) -> None:
        if self._inhibitor and not (wanted and self._inhibitor.poll() is None):
            _end(self._inhibitor)
            self._inhibitor = None
        if wanted and not self._inhibitor:
            self._inhibitor = _inhibit(env)


def on_mains(env: dict[str, str]) -> bool | None:
    if MACOS:
        source = re.search(r"drawing from '(\w+) Power'", _ask(env, "pmset", "-g", "ps"))
        return source[1] == "AC" if source else None
    folder = ROOT / "sys/class/power_supply"
    # A mouse has a battery too, with the scope "Device".
    supplies = [each for each in folder.glob("*") if _read(each / "scope") != "Device"]
    batteries = [each for each in supplies if _read(each / "type") == "Battery"]
    if not batteries:
        return True if folder.is_dir() else None
    if plugs := {_read(each / "online") for each in supplies if each not in batteries} - {""}:
        return plugs != {"0"}
    states = {_read(each / "status") for each in batteries} - {"", "Unknown"}
    return "Discharging" not in states if states else None


def lid_closed(env: dict[str, str]) -> bool | None:
    """True only if it is shut and there is no external display."""
    if MACOS:
        said = _ask(env, "ioreg", "-r", "-k", "AppleClamshellState", "-d", "1")
        facts = dict(re.findall(r'"AppleClamshell(\w+)" = (Yes|No)', said))
        if "State" not in facts:
            return None
        return facts["State"] == "Yes" and facts.get("CausesSleep") != "No"
    lids = {_read(state).split(" ")[-1] for state in ROOT.glob("proc/acpi/button/lid/*/state")}
    if "closed" not in lids:
        return False if "open" in lids else None
    return not any(
        _read(status) == "connected" and not _BUILT_IN_DISPLAY.search(status.parent.name)
        for status in ROOT.glob("sys/class/drm/*/status")
    )


def is_online(env: dict[str, str]) -> bool | None:
    """Whether there is a default route. Nothing is sent."""
    routed = _macos_has_route(env) if MACOS else _linux_has_route()
    if not routed and any(env[name] for name in env if name.lower() == "https_proxy"):
        return None  # A proxy on the local network needs no default route.
    return routed


def boot_id() -> str:
    """Changes with each boot."""
    if MACOS:
        command = ["/usr/sbin/sysctl", "-n", "kern.bootsessionuuid"]
        return programs.output(command, {}, remedy="Check that sysctl works.").strip()
    return (ROOT / "proc/sys/kernel/random/boot_id").read_text().strip()


def can_keep_awake(env: dict[str, str]) -> bool:
    return shutil.which(_inhibit_command()[0], path=env.get("PATH", "")) is not None


def lacks(env: dict[str, str]) -> list[Finding]:
    found = []
    if not can_keep_awake(env):
        problem = (
            f"There is no {_inhibit_command()[0]}, so the machine may sleep while agents work."
        )
        fix = "Turn off automatic sleep in the system's power settings."
        found.append(Finding("warning", "keep awake", problem, fix))
    if has_battery(env) and lid_closed(env) is None:
        problem = "Its state cannot be read, so work may be started while it is shut."
        found.append(Finding("warning", "lid", problem, "Leave it open while agents work."))
    return found


def _inhibit_command() -> list[str]:
    if MACOS:
        return ["caffeinate", "-i", "-s", "cat"]
    return ["systemd-inhibit", "--what=idle:sleep", "--who=watchbill", "--why=Agents work", "cat"]


def _inhibit(env: dict[str, str]) -> subprocess.Popen[bytes]:
    command, pipe = _inhibit_command(), subprocess.PIPE
    try:
        child = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
    except OSError as error:
        raise programs.cannot_run(command[0], error) from None
    assert child.stdin
    assert child.stdout
    try:  # An echo proves that the lock was granted, since only then is `cat` started.
        child.stdin.write(b".")
        if select.select([child.stdout], [], [], INHIBIT_SECONDS)[0] and child.stdout.read(1):
            return child
    except BrokenPipeError:
        pass
    said = _end(child) or "no answer"
    raise programs.failed(command[0], said, "Turn off automatic sleep in the power settings.")


def _end(child: subprocess.Popen[bytes]) -> str:
    with child:
        try:
            return child.communicate(timeout=1)[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            child.kill()
            return ""


def has_battery(env: dict[str, str]) -> bool:
    if MACOS:
        return "InternalBattery" in _ask(env, "pmset", "-g", "ps")
    return any(ROOT.glob("sys/class/power_supply/BAT*"))


def _linux_has_route() -> bool | None:
    if not (table := _read(ROOT / "proc/net/route")):
        return None
    four = [line.split() for line in table.splitlines()[1:]]
    six = [line.split() for line in _read(ROOT / "proc/net/ipv6_route").splitlines()]
    defaults = [(row[0], row[3]) for row in four if row[1] == "00000000"]
    defaults += [(row[9], row[8]) for row in six if row[1] == "00" and len(row) > 9]
    return any(
        int(flags, 16) & (_ROUTE_UP | _ROUTE_REJECTS) == _ROUTE_UP
        and device != "lo"
        and _read(ROOT / "sys/class/net" / device / "carrier") != "0"  # The cable is out.
        for device, flags in defaults
    )


def _macos_has_route(env: dict[str, str]) -> bool | None:
    if not (table := _ask(env, "netstat", "-rn")):
        return None
    # The flag I marks a route for one interface only. Idle tunnels always have one.
    return any("I" not in flags for flags in re.findall(r"(?m)^default\s+\S+\s+(\S+)", table))


def _ask(env: dict[str, str], *command: str) -> str:
    # ioreg and netstat are in /usr/sbin, which the PATH of cron or of a shell may lack.
    path = f"{env.get('PATH', '/usr/bin')}:{ROOT / 'usr/sbin'}"
    try:
        return programs.run(command, env | {"PATH": path}).stdout
    except Refused:
        return ""


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
