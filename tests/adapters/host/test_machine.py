"""Power, the desktop and sign-on, against stand-in programs and a made-up /proc and /sys."""

import contextlib
import re
import subprocess
import sys

import psutil
import pytest
from pygments.lexers.scripting import AppleScriptLexer
from pygments.token import Name

from rig.sandbox import is_running
from rig.waiting import until
from watchbill.adapters.host import cloud, desktop, power
from watchbill.core.errors import Refused


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.setattr(power, "ROOT", tmp_path)
    for module in (power, desktop):
        monkeypatch.setattr(module, "MACOS", False)
    return {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}


@pytest.fixture
def put(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{text}" if name[:4] == "bin/" else text)
        path.chmod(0o755)

    return write


@pytest.mark.parametrize(
    ("program", "body"), [("notify-send", '&lt;b&gt;" &amp; $(x) \\\\n␀'), ("osascript", None)]
)
def test_a_notification_s_text_is_only_data(env, put, tmp_path, program, body):
    desktop.MACOS = program == "osascript"
    assert not desktop.is_available(env)
    with pytest.raises(Refused, match="cannot be run"):
        desktop.notify("a", "b", env)
    put(f"bin/{program}", 'printf "%s\\n" "$@" >"$HOME/got"')
    assert desktop.is_available(env) == desktop.MACOS
    assert desktop.is_available(env | {"DBUS_SESSION_BUS_ADDRESS": "unix:path=bus"})
    desktop.notify("-e x", '<b>" & $(x) \\n\0', env)
    got = (tmp_path / "got").read_text().splitlines()
    assert got[-3:] == ["--", "-e x", body or '<b>" & $(x) \\n␀']
    assert program != "osascript" or got[:-3:2] == ["-e"] * 3  # It takes a line with each.
    put(f"bin/{program}", "echo no desktop >&2; exit 1")
    with pytest.raises(Refused, match="no desktop"):
        desktop.notify("a", "b", env)


def test_the_notification_s_script_names_no_variable_after_a_keyword():
    tokens = AppleScriptLexer().get_tokens(desktop._APPLESCRIPT)
    variables = {text for kind, text in tokens if kind is Name.Variable}
    assert set(re.findall(r"(?:on run|item \d of) (\w+)", desktop._APPLESCRIPT)) <= variables


INHIBITOR = 'echo $$ >>"$HOME/pids"; for last; do :; done; "$last"'


def still_running(tmp_path):
    found = []
    for pid in (tmp_path / "pids").read_text().split():
        with contextlib.suppress(psutil.NoSuchProcess):
            found.append(psutil.Process(int(pid)))
    return list(filter(is_running, found))


def test_one_inhibitor_is_held_replaced_and_released(env, put, tmp_path):
    assert [finding.check for finding in power.lacks(env)] == ["keep awake"]
    put("bin/systemd-inhibit", INHIBITOR)
    assert power.lacks(env) == []
    awake = power.KeepAwake()
    for wanted in (False, True, True):
        awake.hold(env, wanted)
    (first,) = still_running(tmp_path)
    first.kill()
    until(lambda: not is_running(first))
    awake.hold(env, True)
    assert len(still_running(tmp_path)) == 1
    awake.hold(env, False)
    assert still_running(tmp_path) == []
    put("bin/systemd-inhibit", "echo Access denied >&2; exit 1")
    with pytest.raises(Refused, match="Access denied"):
        awake.hold(env, True)


def test_the_inhibitor_ends_with_a_holder_that_is_killed(env, put, tmp_path):
    for program in ("systemd-inhibit", "caffeinate"):
        put(f"bin/{program}", INHIBITOR)
    code = (
        "import os; from watchbill.adapters.host.power import KeepAwake;"
        " awake = KeepAwake(); awake.hold(dict(os.environ), True); print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], env=env, stdin=pipe, stdout=pipe) as holder:
        holder.stdout.readline()
        assert still_running(tmp_path)
        holder.kill()
        until(lambda: not still_running(tmp_path))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, None),
        ({"mouse/type": "Battery", "mouse/scope": "Device", "mouse/status": "Discharging"}, True),
        ({"BAT0/type": "Battery", "AC/online": "0", "usb/online": "1"}, True),
        ({"BAT0/type": "Battery", "AC/online": "0"}, False),
        ({"BAT0/type": "Battery", "BAT0/status": "Discharging"}, False),
        ({"BAT0/type": "Battery", "BAT0/status": "Unknown"}, None),
    ],
)
def test_mains_power_on_linux(env, put, files, expected):
    for name, text in files.items():
        put(f"sys/class/power_supply/{name}", text + "\n")
    assert power.on_mains(env) is expected


def test_a_lid_counts_as_closed_only_with_no_external_display(env, put):
    put("sys/class/power_supply/BAT0/type", "Battery\n")
    assert (power.lid_closed(env), power.lacks(env)[-1].check) == (None, "lid")
    put("sys/class/drm/card0-eDP-1/status", "connected\n")
    for lid, display, expected in (
        ("open", "disconnected", False),
        ("closed", "disconnected", True),
        ("closed", "connected", False),
    ):
        put("proc/acpi/button/lid/LID0/state", f"state:      {lid}\n")
        put("sys/class/drm/card0-DP-1/status", display + "\n")
        assert power.lid_closed(env) is expected


def test_online_means_a_usable_default_route(env, put):
    assert power.is_online(env) is None
    local = "Iface Destination Gateway Flags\ndocker0 000011AC 00000000 0001\n"
    six = " ".join(["0" * 32, "00", "0" * 32, "00", "0" * 32, "ffffffff 1 0"])
    put("proc/net/route", local)
    put("proc/net/ipv6_route", f"{six} 00200200 lo\n")
    assert power.is_online(env) is False
    assert power.is_online(env | {"HTTPS_PROXY": "proxy.invalid"}) is None
    put("proc/net/route", local + "eth0 00000000 0102A8C0 0003\n")
    assert power.is_online(env) is True
    put("sys/class/net/eth0/carrier", "0\n")
    assert power.is_online(env) is False
    put("proc/net/ipv6_route", f"{six} 00450003 wlan0\n")
    assert power.is_online(env) is True


def test_what_a_mac_s_programs_say(env, put):
    power.MACOS = True

    def facts():
        return power.on_mains(env), power.lid_closed(env), power.is_online(env)

    def says(source, sleeps, flags):
        put("bin/pmset", f"echo \"Now drawing from '{source} Power'\"")
        lid = f'"AppleClamshellCausesSleep" = {sleeps}\n"AppleClamshellState" = Yes'
        put("usr/sbin/ioreg", f"#!/bin/sh\necho '{lid}'")
        put("bin/netstat", f"echo 'Routing tables\ndefault  fe80::%en0  {flags}  en0'")

    assert facts() == (None, None, None)
    says("AC", "No", "UGScg")
    assert facts() == (True, False, True)
    says("Battery", "Yes", "UGcIg")
    assert facts() == (False, True, False)


def test_the_boot_id_holds_still():
    assert power.boot_id() == power.boot_id() != ""


AWS = """grep -q "${3#*=}" "$AWS_CONFIG_FILE" ||
    { echo "The config profile (${3#*=}) could not be found" >&2; exit 255; }
[ -e "$HOME/.aws/cli/cache/role" ] && exit 0
! grep . "$HOME/.aws/sso/cache/complaint" >&2"""


@pytest.mark.parametrize(
    ("complaint", "expected"),
    [
        ("", True),
        ("Error when retrieving token from sso: Token has expired and refresh failed", False),
        ("Could not connect to the endpoint URL", None),
    ],
)
def test_cached_role_credentials_are_no_proof(env, put, tmp_path, complaint, expected):
    put("bin/aws", AWS)
    put(".aws/config", "[profile work]")
    put(".aws/cli/cache/role", "still valid")
    put(".aws/sso/cache/complaint", complaint)
    assert cloud.can_issue("work", env) is expected
    assert (tmp_path / ".aws/sso/cache/complaint").exists()
    with pytest.raises(Refused, match="could not be found"):
        cloud.can_issue("typo", env)


def test_a_login_gives_its_code_and_ends_either_way(env, put, tmp_path):
    invite = 'echo $$ >"$HOME/pids"; printf "Visit:\\n\\nhttps://a.invalid/\\n\\nCode:\\n\\nAB12-CD34\\n"'
    put("bin/aws", invite)
    login = cloud.begin_login("work", env)
    assert (login.url, login.code, login.wait(30)) == ("https://a.invalid/", "AB12-CD34", True)
    put("bin/aws", f"{invite}; sleep 60")
    assert not cloud.begin_login("work", env).wait(0.05)
    assert still_running(tmp_path) == []
    put("bin/aws", "echo Unknown options: --use-device-code >&2; exit 252")
    with pytest.raises(Refused, match="Unknown options"):
        cloud.begin_login("work", env)
