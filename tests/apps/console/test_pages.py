"""Every page in Chromium: full and empty, light and dark, wide and narrow."""

import html
import os
import re

import psutil
import pytest
from playwright.sync_api import expect

from rig.console import NARROW, WIDE, Console, settled
from rig.sandbox import Sandbox
from rig.waiting import until

pytestmark = pytest.mark.xdist_group("pages")
# What each shows in the demo, and with nothing at all.
PAGES = {
    "/": ("alembic", "Start an agent in tmux"),
    "/ledger": ("Waiting on someone", "The ledger is empty"),
    "/sessions": ("billing-api", "No agent is running"),
    "/health": ("github", "No service is connected"),
    "/stats?days=30": ("Median review turnaround", "Nothing happened"),
    "/impact": ("The dearest items", "nothing to compare"),
    "/impact/week": ("Agents busy", "connect github"),
    "/impact/internals": ("Check-ins skipped", "No transcript"),
    "/behind/pulls": ("acme/api#", "nothing behind it"),
    "/improvements": ("came back", "Nothing has been learnt"),
    "/config": ("impact.deploys", "Task type review"),
    "/config/overlay?name=rules": ("Built in", "Built in"),
}


@pytest.fixture(scope="module")
def demo():
    with Sandbox() as box, Console(box, "demo", "--console") as console:
        with console.client() as client:
            until(lambda: "To Ann Lee" in client.get("/").text, 120)
        server = next(
            it for it in psutil.Process(console.process.pid).open_files() if ".db" in it.path
        )
        yield console
        assert "left nothing behind" in console.stop()
        assert (os.path.exists(server.path), list(box.home.iterdir())) == (False, [])


@pytest.mark.parametrize(
    "shape", [(WIDE, "light"), pytest.param((NARROW, "dark"), marks=pytest.mark.slow)], ids=str
)
def test_full(demo, open_tab, shape):
    tab = open_tab(demo, *shape)
    for path, (words, _) in PAGES.items():
        tab.page.goto(path)
        expect(tab.page.locator("main")).to_contain_text(words)
        expect(tab.page.locator("#count")).to_contain_text(re.compile(r"\d+ need you"))
        assert (path, tab.faults()) == (path, [])
    tab.page.goto("/ledger?kind=task&person=cleo&group=closed")
    tab.page.locator("[data-row]").first.click()
    expect(tab.page.locator("main")).to_contain_text("Lineage")
    assert tab.faults() == []


def test_empty(box, open_tab):
    with Console(box) as console:
        tab = open_tab(console, WIDE, "dark")
        for path, (_, words) in PAGES.items():
            tab.page.goto(path)
            expect(tab.page.locator("main")).to_contain_text(words)
            assert (path, tab.faults()) == (path, [])
        tab.page.goto("about:blank")


def test_each_figure_is_known_opens_its_records_and_equals_the_terminals(demo):
    with demo.client() as client:
        page = client.get("/impact").text
        tiles = re.findall(
            r'data-figure="([\w-]+)".*?"value (\w*)">(.+?)<.*?href="(.+?)"', page, re.S
        )
        behind = {key: client.get(html.unescape(link)).text for key, _, _, link in tiles}
        assert "of rediscovery fewer in two weeks" in client.get("/knowledge").text
    home = next(it.path for it in psutil.Process(demo.process.pid).open_files() if ".db" in it.path)
    with Sandbox() as box:
        env = box.env | {"WATCHBILL_HOME": os.path.dirname(home)}
        printed = box.watchbill("impact", env=env).stdout

    assert len(tiles) == page.count("data-figure") > 20
    assert {unknown for _, unknown, _, _ in tiles} == {""}
    assert [key for key, text in behind.items() if "<td" not in text and key != "unmatched"] == []
    values = {key: value for key, _, value, _ in tiles}
    for key, label in {
        "merged": "PRs merged a week",
        "leverage": "Leverage",
        "cost": "Cost a week",
    }.items():
        assert re.search(rf"{label} +{re.escape(values[key])} ", printed)
    assert page.count('role="img"') == page.count("<summary>Highest") > 8


def test_a_lesson_is_read_in_its_runs_report_and_applied_from_its_page(demo, open_tab):
    page = open_tab(demo).page
    page.goto("/improvements")
    page.locator("#runs [data-row]").first.click()
    expect(page.locator(".lesson")).to_contain_text("staging needs make seed first")
    page.goto("/improvements")
    page.locator(".lesson", has_text="make seed").get_by_role("button", name="Apply").click()
    expect(page.locator("#findings")).to_contain_text("how staging is seeded")
    page.goto("/config")
    expect(page.locator("#notes")).to_contain_text("- Run `make seed` before")


def test_filters_live_in_the_address_and_keys_lead_everywhere(demo, open_tab):
    page = open_tab(demo).page
    page.keyboard.type("gl")
    page.wait_for_url("**/ledger")
    page.get_by_label("Kind").select_option("task")
    page.get_by_label("Workstream").select_option("ws:billing")
    page.get_by_label("Order").select_option("title")
    page.get_by_label("Order").blur()
    page.keyboard.type("/refund\n")
    expect(page).to_have_url("/ledger?q=refund&kind=task&workstream=ws%3Abilling&sort=title")
    others = page.locator(".row .name").filter(has_not_text="refund")
    expect(others).to_have_count(0)
    page.reload()
    expect(page.get_by_label("Workstream")).to_have_value("ws:billing")
    title = page.locator(".row .name").nth(1).inner_text()
    page.keyboard.type("jj\n")
    expect(page.locator(".title")).to_have_text(title)
    page.wait_for_load_state()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Show all").last.click()
    page.get_by_role("link", name="Next page").click()
    page.wait_for_url(re.compile("page=2"))
    expect(page.locator("[data-row]")).to_have_count(60)
    page.keyboard.type("v")
    expect(page).to_have_url("/sessions")

    page.goto("/stats")
    page.get_by_role("link", name="90 days").click()
    page.wait_for_url(re.compile("days=90"))
    page.get_by_label("Workstream").select_option("ws:search")
    settled(page)
    page.locator("summary").first.click()
    page.locator("details a").first.click()
    expect(page.locator(".lead")).to_contain_text("only ws:search")
    page.goto("/impact/internals")
    page.get_by_label("Date of a change").fill("2020-02-02")
    expect(page.locator(".lead")).to_contain_text("from 2020-02-02")
    page.get_by_role("link", name="Month").click()
    with page.expect_download() as export:
        page.get_by_role("link", name="Export as Markdown").click()
    assert "- PRs merged: " in export.value.path().read_text()


def decide(page, words, keys, answer):
    page.goto("/")
    page.locator("[data-row]", has_text=words).first.click(timeout=90_000)
    expect(page.locator("[data-row][aria-current]")).to_contain_text(words)
    page.reload()
    page.keyboard.type(keys)
    expect(page.locator("#toast")).to_contain_text(answer)


def test_requests_are_approved_answered_and_rejected(demo, open_tab):
    page = open_tab(demo).page
    decide(page, "alembic", "a", "Answered billing-api")
    decide(page, "What should happen to carts", "m2\n", "Answered checkout-web")
    decide(page, "git push origin release", "x", "Answered release-notes")
    for reply in ("The index is in place", "The cart now lives", "Interrupted"):
        expect(page.locator("main")).to_contain_text(reply)


@pytest.mark.slow
def test_a_question_its_nudge_and_a_prs_whole_life_take_only_approvals(demo, open_tab):
    page = open_tab(demo).page
    for words in (
        "Nudge Bo",
        "To Ann Lee",
        "Mark acme/shop#1",
        "Ask ann",
        "Reply to",
        "#1 again",
        "Merge",
    ):
        decide(page, words, "a", "Goes out")
    page.goto("/ledger?q=price+lookup&group=closed")
    expect(page.locator(".row .state")).to_have_count(2, timeout=90_000)
    assert set(page.locator(".row .state").all_inner_texts()) == {"done", "merged"}
    page.goto("/")
    expect(page.locator("main")).not_to_contain_text("Its budget is spent")
