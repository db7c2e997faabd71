import os
import time

import pytest
from hypothesis import settings

from rig import link, puppets, waiting
from rig.puppets import Puppet
from rig.releases import installer_env
from rig.sandbox import Sandbox
from rig.waiting import until
from watchbill.apps import assembly

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
waiting.longest_pause = 0.2


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Also the slow tests, and every case.")


def pytest_configure(config):
    """A zone where it is midday: no morning run, evening or midnight falls within a test."""
    if not hasattr(config, "workerinput"):  # Workers inherit it.
        os.environ["TZ"] = f"Etc/GMT{time.gmtime().tm_hour - 12:+d}"
        time.tzset()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """All of it would take a small machine over a quarter of an hour."""
    if config.getoption("--all"):
        return
    cases, left_out = {}, {each for each in items if each.get_closest_marker("slow")}
    for each in items:
        if each.get_closest_marker("in_turn"):
            cases.setdefault(each.function, []).append(each)
    for turn, own in enumerate(cases.values()):
        left_out |= set(own) - {own[turn % len(own)]}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [each for each in items if each not in left_out]


@pytest.fixture
def box():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def installer(box):
    """Runs with what it takes to reach the index, and a home of its own."""
    env = box.env | installer_env(box)
    return lambda *command: box.run(*map(str, command), env=env, timeout=220)


class Clock:
    def __init__(self, now):
        self.now = now

    def __call__(self):
        return self.now


@pytest.fixture
def ctx(box):
    """Calls operations in this process, on the sandbox's home, with a clock that tests move."""
    context = assembly.context(box.env, str(box.root))
    context.clock = Clock(context.clock())
    yield context
    context.close()


class Crew:
    """Stand-in agents under a real daemon, in a real tmux."""

    def __init__(self, box):
        self.box = box
        box.configure("sessions.poll_seconds = 0.2\n")
        self.daemon = box.up()

    def with_hooks(self):
        for agent in ("claude", "codex"):
            puppets.command(self.box, agent)
        self.box.watchbill("init", "--yes", "--no-keys")

    def start(self, name, agent="claude", **options):
        puppet = Puppet(self.box, name, agent, **options)
        pid = puppet.do("pid")
        until(lambda: any(self.ask("explain", s["id"])["pid"] == pid for s in self.ask("sessions")))
        return puppet

    def waiting(self, *names, **options):
        """Sessions that ask for permission, in this order."""
        started = []
        for name in names:
            started.append(self.start(name, **options))
            count = len(self.ask("inbox"))
            started[-1].requests(f"deploy {name}")
            until(lambda: len(self.ask("inbox")) > count)  # noqa: B023
        return started

    def ask(self, *arguments):
        return link.ask(self.box, *arguments)

    def entry(self, name, reason):
        def found():
            inbox = self.ask("inbox")
            return next((e for e in inbox if (e["name"], e["reason"]) == (name, reason)), None)

        return until(found, explain=lambda: self.ask("sessions"))

    def inbox_is(self, *names):
        until(
            lambda: tuple(entry["name"] for entry in self.ask("inbox")) == names,
            explain=lambda: self.ask("inbox"),
        )

    def status_is(self, name, status):
        until(
            lambda: self.ask("explain", name)["status"] == status,
            explain=lambda: self.ask("explain", name),
        )

    def after_a_look(self):
        """Returns once the daemon has looked at everything again: it has noticed a new session."""
        probe = self.start("probe")
        probe.pane.tmux("kill-pane")
        until(lambda: all(s["pane"] != probe.pane.id for s in self.ask("sessions")))

    def client_pane(self):
        return self.box.tmux("list-clients", "-F", "#{pane_id}")


@pytest.fixture
def crew(box):
    return Crew(box)
