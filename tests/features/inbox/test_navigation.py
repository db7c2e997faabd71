"""Jumps, keys, the popup, the dashboard and the segment, with a real client attached."""

import signal

import pytest

from rig.waiting import until
from watchbill.core import pulse
from watchbill.features.inbox.operations import next_


@pytest.fixture
def terminal(crew):
    crew.box.pane("home", "sh")
    return crew.box.attach("home")


def lands_on(crew, pane):
    until(lambda: crew.client_pane() == pane.id, explain=crew.client_pane)


def test_next_goes_to_the_oldest_passes_over_here_and_resolves_nothing(crew, terminal):
    home = crew.client_pane()
    assert crew.box.watchbill("next").stdout == "Nothing needs you.\n"
    first, second = crew.waiting("first", "second")
    assert crew.client_pane() == home  # Only the user moves the focus.
    first.pane.tmux("split-window", "cat")
    crew.box.tmux("new-window", "-t", "=first:", "cat")
    crew.ask("next")
    assert crew.client_pane() == first.pane.id
    crew.ask("next")
    assert crew.client_pane() == second.pane.id
    crew.inbox_is("first", "second")


def test_a_pane_that_is_gone_is_passed_over_before_the_daemon_knows(crew, ctx, terminal):
    gone, there = crew.waiting("gone", "there")
    crew.box.watchbill("down")
    gone.pane.tmux("kill-pane")
    assert next_(ctx).message == "Jumped to there."
    assert crew.client_pane() == there.pane.id


def test_a_pane_on_another_server_gives_the_attach_command(crew, terminal):
    crew.waiting("far", server="other")
    terminal.press("watchbill next", "Enter")
    terminal.shows("To reach far, run: tmux -S")


def test_outside_tmux_next_attaches(crew):
    (api,) = crew.waiting("api")
    crew.box.pane(
        "bare", "env", "-u", "TMUX", "-u", "TMUX_PANE", "watchbill", "next", server="terminal"
    )
    lands_on(crew, api.pane)


class TestKeys:
    @pytest.fixture(autouse=True)
    def installed(self, crew, terminal):
        crew.box.watchbill("init", "--yes", "--no-hooks")

    def test_next_and_skip(self, crew, terminal):
        terminal.press("C-b", "Tab")
        terminal.shows("Nothing needs you.")
        first, second = crew.waiting("first", "second")
        terminal.press("C-b", "Tab")
        lands_on(crew, first.pane)
        terminal.press("C-b", "S")
        lands_on(crew, second.pane)
        crew.inbox_is("second")
        terminal.shows("⚠ 2")

    def test_the_popup_closes_on_a_jump(self, crew, terminal):
        _, second = crew.waiting("first", "second")
        terminal.press("C-b", "g")
        terminal.shows("deploy first")
        terminal.press("2")
        lands_on(crew, second.pane)
        terminal.hides("Sessions 2")

    def test_next_opens_the_inbox_when_nothing_has_a_pane(self, crew, terminal):
        crew.ask("event", '{"event": "stuck", "session": "faraway"}')
        terminal.press("C-b", "Tab")
        terminal.shows("faraway · stopped")

    def test_the_dashboard_is_made_once(self, crew, terminal):
        crew.waiting("api")
        terminal.press("C-b", "B")
        terminal.shows("Do you want to proceed?")
        panes = crew.box.tmux("list-panes", "-a", "-F", "#{pane_id}")
        crew.box.watchbill("dashboard")
        assert crew.box.tmux("list-panes", "-a", "-F", "#{pane_id}") == panes

    def test_a_name_in_a_message_is_only_text(self, crew, terminal):
        (far,) = crew.waiting("far", server="other")
        far.pane.tmux("rename-window", "##(touch ~/ran)%d")
        crew.inbox_is("#(touch ~/ran)%d")
        terminal.press("C-b", "Tab")
        terminal.shows("To reach #(touch ~/ran)%d")


def test_the_dashboard_starts_daemon_and_server_and_exports_no_setting(box):
    box.watchbill("dashboard", env=box.env | {"WATCHBILL_INBOX_SKIP_SECONDS": "5"})
    box.adopt(int(box.tmux("display-message", "-p", "#{pid}")))
    assert box.json("status")["daemon"]["pid"]
    assert "SKIP_SECONDS" not in box.tmux("show-environment", "-g")


def test_the_segment_never_looks_calm_when_it_does_not_know(crew, ctx):
    def shows(text):
        until(lambda: crew.box.watchbill("segment").stdout == text)

    shows("")
    crew.waiting("api")
    shows("⚠ 1\n")
    crew.ask("snooze", "api", "3s")
    shows("")
    shows("⚠ 1\n")
    crew.daemon.send_signal(signal.SIGSTOP)
    pulse.write(
        ctx.paths, pulse.Pulse(crew.daemon.pid, ctx.clock() - pulse.STALE_SECONDS - 2, 0, ())
    )
    shows("✗ watchbill\n")
    pulse.write(ctx.paths, pulse.Pulse(crew.daemon.pid, ctx.clock() + 600, 0, ()))
    crew.daemon.kill()
    shows("✗ watchbill\n")
