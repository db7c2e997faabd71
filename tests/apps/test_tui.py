"""The terminal UI, in a real 80x24 terminal."""

import asyncio
import json
import os
import re

from rig.waiting import until
from watchbill.apps.tui.app import InboxApp
from watchbill.core import spool
from watchbill.features.watchdog import passes
from watchbill.features.watchdog.rules.model import Found


def report(crew, name, kind="stuck", **fields):
    crew.ask("event", json.dumps({"event": kind, "session": name, **fields}))


def open_ui(crew, **options):
    pane = crew.box.pane(
        "ui", "sh", "-c", "watchbill; echo left with $?; cat", size=(80, 24), **options
    )
    pane.shows("Sessions")
    return pane


def selected(pane, name):
    until(lambda: re.search(rf"▌[\d ] {re.escape(name)} ", pane.screen()), explain=pane.screen)


def test_list_detail_and_preview_follow_the_cursor_and_the_agents(crew):
    ui = open_ui(crew)
    ui.shows("No agent is running.")
    first, second = crew.waiting("first", "second")
    ui.shows("Inbox ⚠ 2")
    ui.shows("$ deploy first")
    ui.press("j")
    ui.shows("$ deploy second")
    ui.shows("Preview · second:0.0")
    ui.shows("Do you want to proceed?")
    second.do("answered")
    selected(ui, "first")
    first.do("answered")
    ui.shows("Nothing needs you.")
    ui.press("v")
    ui.shows("busy")
    ui.shows("Working…")


def test_enter_jumps_and_sends_the_agent_nothing(crew):
    (api,) = crew.waiting("api")
    ui = open_ui(crew)
    crew.box.attach("ui")
    selected(ui, "api")
    ui.press("Enter")
    until(lambda: crew.client_pane() == api.pane.id)
    crew.inbox_is("api")


def test_moving_about(crew):
    for number in range(30):
        report(crew, f"job{number}", detail="\n".join(f"line {n}" for n in range(50)))
    ui = open_ui(crew)
    selected(ui, "job0")
    for keys, name in (
        ("G", "job29"),
        ("k", "job28"),
        ("g g", "job0"),
        ("C-d", "job5"),
        ("C-u", "job0"),
    ):
        ui.press(*keys.split())
        selected(ui, name)
    ui.press(*"JJJJJ")
    ui.shows("line 15")
    ui.press("-l", "\x1b[<0;8;4M\x1b[<0;8;4m")  # A click on the third row.
    selected(ui, "job2")
    ui.tmux("resize-window", "-x", "150", "-y", "60")
    ui.shows("job29")
    ui.press("?")
    ui.shows("Half a page")
    ui.press("q")
    ui.hides("Half a page")


def test_a_small_window_shows_all_the_help_and_which_view_is_open(crew):
    crew.waiting("first")
    crew.box.watchbill("outreach", "add", "Which store?", "--to", "ada")
    ui = open_ui(crew)
    ui.tmux("resize-window", "-x", "80", "-y", "23")  # 24 lines, less tmux's own.
    ui.press("?")
    ui.shows("Down, up")
    ui.shows("this help, quit")
    ui.press("q")
    ui.shows("Inbox ⚠ ")
    ui.press("v", "v", "v")
    until(lambda: re.search(r"Inbox ⚠ \d  Waiting on \d ", ui.screen()), explain=ui.screen)
    ui.tmux("resize-window", "-x", "150")
    ui.shows("Sessions 1  Ledger  Waiting on")


def test_the_cursor_stays_in_view_when_the_list_around_it_grows(crew):
    for number in range(30):
        report(crew, f"job{number}")
    ui = open_ui(crew)
    selected(ui, "job0")
    ui.press("/", *"job29")
    selected(ui, "job29")
    ui.press("Escape")
    ui.shows("job28")
    selected(ui, "job29")


def test_marks_and_undo(crew):
    for name in ("one", "two", "three", "four"):
        report(crew, name)
    ui = open_ui(crew)
    for key, name in zip("szdM", ("one", "two", "three", "four"), strict=True):
        selected(ui, name)
        ui.press(key)
    ui.shows("4 hidden")
    hidden = {entry["name"]: entry["hidden"] for entry in crew.ask("inbox", "--all")}
    assert hidden == {"one": "skipped", "two": "snoozed", "three": "dismissed", "four": "muted"}
    ui.press("u")
    crew.inbox_is("four")


def test_the_cursor_and_half_typed_text_stay_put(crew):
    for name in ("dog-a", "cat", "dog-b"):
        report(crew, name)
    ui = open_ui(crew)
    selected(ui, "dog-a")
    ui.press("-l", "G/do")  # In one burst: the d must not dismiss anything.
    ui.hides("cat")
    report(crew, "dog-a", "ended")
    report(crew, "dog-c")
    ui.shows("dog-c")
    selected(ui, "dog-b")
    ui.shows("/ do")
    ui.press("Escape")
    ui.shows("cat")
    crew.inbox_is("cat", "dog-b", "dog-c")


def test_outside_text_is_only_text(crew):
    report(crew, "[b]x[/nope]", detail="[@click=app.quit]a[/] \x1b]0;owned\x07\x1b[2J")
    ui = open_ui(crew)
    ui.shows("[b]x[/nope] · stopped")
    ui.shows("[@click=app.quit]a[/] ␛]0;owned␇␛[2J")
    assert ui.show("pane_title") != "owned"


def test_with_the_daemon_down_it_says_so_and_comes_back(crew):
    ui = open_ui(crew)
    crew.box.watchbill("down")
    ui.shows("The daemon is not answering")
    ui.press("r")
    ui.hides("The daemon is not answering")
    report(crew, "later")
    selected(ui, "later")


def test_the_terminal_is_restored_and_colour_can_be_off(crew):
    report(crew, "job")
    ui = open_ui(crew, env={"NO_COLOR": "1"})
    selected(ui, "job")
    assert ui.show("alternate_on") == "1"
    assert not re.search(r"\x1b\[(\d+;)*([349][0-8]|10[0-7])[;m]", ui.tmux("capture-pane", "-ep"))
    ui.press("q")
    ui.shows("left with 0")
    assert [ui.show(flag) for flag in ("alternate_on", "mouse_any_flag", "cursor_flag")] == [
        "0",
        "0",
        "1",
    ]


def test_a_dumb_terminal_gets_plain_lines(crew):
    ui = crew.box.pane("ui", "watchbill", env={"TERM": "dumb"})
    ui.shows("Nothing needs you.")
    report(crew, "job")
    ui.shows("stopped")
    assert ui.show("alternate_on") == "0"


def test_a_key_right_after_the_selection_moved_by_itself_is_ignored(crew, ctx):
    report(crew, "first")
    report(crew, "second")

    async def scenario():
        app = InboxApp(ctx, once=False)

        async def cursor_on(name):
            while getattr(app.query_one("EntryList").selected, "name", None) != name:
                await asyncio.sleep(0.01)

        async with app.run_test() as pilot:
            await cursor_on("first")
            report(crew, "first", "unstuck")
            await cursor_on("second")
            await pilot.press("d")  # The clock stands still, so this is at once.
            assert "has just changed" in str(app.query_one("Foot").content)
            assert [entry["name"] for entry in crew.ask("inbox")] == ["second"]
            ctx.clock.now += 1
            await pilot.press("d")
            await cursor_on(None)

    asyncio.run(scenario())


def test_keys_typed_in_one_burst_each_go_where_they_were_meant_to(crew):
    for name in ("api", "web", "docs"):
        report(crew, name)
    ui = open_ui(crew)
    ui.shows("Inbox ⚠ 3")

    ui.press("/", "w", "x", "BSpace", "e", "b", "Enter", "z")

    ui.shows("1 hidden")
    assert [each["name"] for each in crew.ask("inbox", "--all") if each["hidden"]] == ["web"]
    assert re.search(r"^ / web *$", ui.screen(), re.MULTILINE)


def test_x_acknowledges_an_alert(crew, ctx):
    ui = open_ui(crew)
    passes.record(ctx, [Found(check="daemon-stale", episode="", name="daemon", title="It hung")])
    spool.announce_change(ctx.paths)
    selected(ui, "daemon")
    until(lambda: ui.press("x") or "1 hidden" in ui.screen(), every=0.2)
    assert [entry["hidden"] for entry in crew.ask("inbox", "--all")] == ["dismissed"]


def test_the_demo_runs_and_leaves_nothing(box):
    pane = box.pane("user", "sh", "-c", "watchbill demo; echo left with $?; cat", size=(80, 24))
    pane.shows("release-notes", 90)
    pane.press("-l", "/billing")
    pane.shows("alembic")
    pane.press("Enter")
    selected(pane, "billing-api")
    # A key can come too soon, so it is pressed until it has had its effect.
    until(
        lambda: "billing-api · stopped" in pane.screen() or pane.press("a"),
        60,
        every=1,
        explain=pane.screen,
    )
    pane.press("-l", "mThanks\r")
    pane.shows("A real agent would")
    until(lambda: pane.press("Enter") or "Tab goes back" in pane.screen(), every=1)
    pane.press("Tab")
    pane.shows("q ends the demo")
    demo = box.adopt(int(pane.show("pane_pid"))).children()[0]
    home = next(child for child in demo.children() if "tmux" in child.name()).environ()["HOME"]
    pane.press("q")
    pane.shows("left with 0")
    assert (list(box.home.iterdir()), box.state.exists(), os.path.exists(home)) == (
        [],
        False,
        False,
    )


def test_words_meant_as_a_message_never_approve(crew):
    report(crew, "tool")
    crew.waiting("api")
    ui = open_ui(crew)
    selected(ui, "tool")
    ui.press("-l", "mjust add")
    ui.shows("takes no text. Esc: just add")
    ui.press("Escape")
    ui.hides("takes no text")
    ui.press("-l", "jmadd")
    ui.shows("api · message: add")
    crew.inbox_is("tool", "api")


def test_a_message_stays_with_its_session_while_the_list_moves(crew):
    api, web = crew.start("api"), crew.start("web")
    api.finishes("One")
    crew.entry("api", "stopped")
    web.finishes("Two")
    ui = open_ui(crew)
    ui.shows("Inbox ⚠ 2")
    until(lambda: ui.press("k") or "api · stopped" in ui.screen())
    ui.press("-l", "jmadd a test")  # In one burst: none of the letters may act as a key.
    ui.shows("web · answer: add a test")
    web.do("prompted", "Busy again")
    selected(ui, "api")
    crew.box.tmux("set-buffer", "\nand docs")
    ui.tmux("paste-buffer", "-p")
    ui.press("Enter")
    ui.shows("Queued for web")
    assert [(each["name"], each["text"]) for each in crew.ask("queue")] == [
        ("web", "add a test\nand docs")
    ]


def test_the_ledger_view_lists_searches_and_decides(crew):
    box = crew.box
    box.watchbill("task", "add", "Write the notes", "--ask", "Mention the [bold]invoice[/] index.")
    lesson = box.json("item", "add", "lesson", "Lint before pushing")
    ui = open_ui(crew)
    ui.press("v", "v")
    ui.shows("Write the")
    ui.shows("Ledger")

    ui.press("/", *"invoices", "Enter")
    ui.shows("Mention the [bold]invoice[/] index.")
    ui.shows("a start")
    until(lambda: re.search(r"History(.|\n)*accepted  Write the notes", ui.screen()))
    ui.hides("Lint before")
    ui.press("Escape")
    ui.shows("Lint before")
    ui.press("g", "g")
    ui.shows("x reject")
    ui.press("x")
    until(lambda: crew.ask("item", "show", lesson["id"])["state"] == "rejected", explain=ui.screen)
