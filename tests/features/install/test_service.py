"""The service, against a stand-in for the manager. The daemon is real."""

import plistlib
import time

import psutil
import pytest

from rig import manager
from rig.sandbox import is_running
from watchbill.adapters.host import daemon, power, scheduler
from watchbill.adapters.host.scheduler import launchd, systemd
from watchbill.apps.daemon import control
from watchbill.features.install import service
from watchbill.features.install.init import init
from watchbill.features.install.uninstall import uninstall

either = pytest.mark.parametrize("kind", [systemd.Systemd, launchd.Launchd])


@pytest.fixture
def kind():
    return systemd.Systemd


@pytest.fixture(autouse=True)
def managed(box, ctx, kind, monkeypatch):
    monkeypatch.setattr(scheduler, "NATIVE", kind)
    monkeypatch.setattr(launchd, "account_home", lambda: str(box.home))
    monkeypatch.setattr(power, "has_battery", lambda env: False)
    manager.install(box.root, {"HOME": str(box.home), "WATCHBILL_HOME": str(box.state)})
    (box.root / "bin/loginctl").write_text("#!/bin/sh\necho Linger=no")
    (box.root / "bin/loginctl").chmod(0o755)


def install(ctx, **options):
    return {step.part: step for step in init(ctx, yes=True, no_hooks=True, no_keys=True, **options)}


def is_managed(box, ctx):
    return daemon.pid(ctx.paths) in manager.loaded(box.root).values()


def verdict(ctx):
    return next(service.findings(ctx))


@either
def test_from_init_through_down_and_up_to_uninstall(box, ctx):
    assert "+++" in install(ctx, dry_run=True)["the service"].diff
    assert "the service" not in install(ctx, no_service=True)
    assert (list(box.home.iterdir()), manager.orders(box.root)) == ([], [])

    install(ctx)
    assert (is_managed(box, ctx), verdict(ctx).level) == (True, "ok")
    assert install(ctx, dry_run=True)["the service"].diff == ""

    control.down(ctx)
    assert daemon.was_stopped(ctx.paths) == pytest.approx(time.time(), abs=60)
    assert (daemon.pid(ctx.paths), list(manager.loaded(box.root).values())) == (None, [0])
    control.up(ctx)
    assert (is_managed(box, ctx), daemon.was_stopped(ctx.paths)) == (True, None)

    scheduler.of(ctx).daemon_file.write_text(scheduler.of(ctx).daemon_file.read_text() + "\n")
    assert not any(step.failed for step in uninstall(ctx, yes=True, purge=True))
    assert (list(box.home.iterdir()), manager.loaded(box.root)) == ([], {})
    assert not box.state.exists()


@either
def test_the_files_spare_what_the_daemon_starts_and_hold_no_secret(box, ctx, kind):
    ctx.env |= {"CODEX_HOME": "/elsewhere", "SOME_KEY": "hush", "PATH": "/bin:.:/bin"}
    ctx.env |= {"SSL_CERT_FILE": "/company.pem", "TZ": "Asia/Tokyo"}
    files = service.part(ctx).add(lambda _: "")
    jobs = [text for path, text in files.items() if path.suffix in (".service", ".plist")]
    assert len(jobs) == 2
    for text in jobs:
        assert "hush" not in text
        assert "/company.pem" in text
        assert "Asia/Tokyo" in text
        if kind is systemd.Systemd:
            wanted = ["KillMode=process", 'Environment="CODEX_HOME=/elsewhere"']
            assert {*wanted, 'Environment="PATH=/bin"'} <= set(text.splitlines())
        else:
            agent = plistlib.loads(text.encode())
            assert agent["AbandonProcessGroup"]
            assert agent["SoftResourceLimits"]["NumberOfFiles"] > 256
            assert agent["EnvironmentVariables"]["CODEX_HOME"] == "/elsewhere"


@either
@pytest.mark.parametrize("variable", ["HOME", "WATCHBILL_HOME"])
def test_a_scratch_home_neither_installs_into_the_manager_nor_controls_it(box, ctx, variable):
    for path, text in scheduler.of(ctx).files({}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert scheduler.in_charge(ctx)
    ctx.env[variable] = str(box.root / "scratch")
    ctx.paths = ctx.paths.of(ctx.env)
    step = install(ctx, dry_run=True)["the service"]
    assert (step.outcome, step.failed, "cron" in step.note) == ("not available", False, True)
    control.down(ctx)
    uninstall(ctx, yes=True)
    assert (scheduler.in_charge(ctx), manager.orders(box.root)) == (None, [])


def test_a_unit_of_the_user_s_with_that_name_is_kept(ctx):
    unit = scheduler.of(ctx).daemon_file
    unit.parent.mkdir(parents=True)
    unit.write_text("[Service]\n")
    step = install(ctx, dry_run=True)["the service"]
    assert (step.failed, str(unit) in step.note) == (True, True)


def test_without_the_manager_the_daemon_still_starts_and_is_later_taken_over(box, ctx):
    assert "enable-linger" in install(ctx)["the service"].note
    control.down(ctx)
    systemctl = box.root / "bin/systemctl"
    working = systemctl.read_text()
    systemctl.write_text("#!/bin/sh\nexit 1")
    alone = psutil.Process(control.up(ctx).daemon.pid)
    assert not is_managed(box, ctx)
    assert "does not answer" in verdict(ctx).message
    systemctl.write_text(working)
    scheduler.of(ctx).start()
    assert (is_running(alone), is_managed(box, ctx)) == (False, True)


def test_a_service_of_another_install_gives_way_and_doctor_says_so(box, ctx, monkeypatch):
    install(ctx)
    monkeypatch.setattr(systemd, "SELF", ("/another/python",))
    old, build = daemon.pid(ctx.paths), daemon.build
    monkeypatch.setattr(daemon, "build", lambda it: "old" if daemon.pid(it) == old else build(it))
    assert control.up(ctx).daemon.pid not in (old, None)
    assert (systemd.SERVICE in manager.loaded(box.root), verdict(ctx).level) == (False, "error")


@pytest.mark.parametrize(("answer", "then"), [("y", []), ("n", ["Start the daemon"])])
def test_the_wizard_asks_about_the_daemon_only_without_the_service(box, ctx, answer, then):
    asked = []

    def choose(shown, question, options):
        asked.append(question.partition(",")[0])
        return {"Install the service?": answer, "Go ahead?": "n"}.get(question, next(iter(options)))

    ctx.choose = choose
    init(ctx, no_hooks=True, no_keys=True)
    assert asked[asked.index("Install the service?") + 1 : -1] == then
    assert (list(box.home.iterdir()), manager.orders(box.root)) == ([], [])
