"""The four views of the knowledge base, in Chromium. All that they show is fictional."""

import re
import time
from contextlib import closing
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from rig import writers
from rig.console import NARROW, WIDE, Console
from rig.sandbox import Sandbox
from rig.waiting import until
from watchbill.apps.demo import lore
from watchbill.features.knowledge import base, batches, changing, facts

pytestmark = pytest.mark.xdist_group("knowledge views")
MARKUP = "<img src=x onerror=alert(1)>"
ACCOUNT = "U0FICTIONAL"
# What each shows when full, and with nothing at all.
VIEWS = {
    "/knowledge": ("Rediscovery saved", "watchbill kg add repo/api"),
    "/knowledge/constellation": ("Most connected", "watchbill kg add repo/api"),
    "/knowledge/metro": ("Key rotation", "has_step"),
    "/knowledge/raw": ("Ann Lee", "watchbill kg add repo/api"),
}
ENTITY = "/knowledge/entity?id="


@pytest.fixture(scope="module")
def home():
    with Sandbox() as box, closing(writers.user_context(box)) as ctx:
        lore.learn(ctx)
        changing.add(ctx, "process/odd", "has_step", MARKUP, quote=MARKUP, source="javascript:1")
        changing.add(ctx, "process/odd", "part_of", MARKUP)
        changing.edit(ctx, "process/odd", name=MARKUP, summary=MARKUP, alias=[MARKUP])
        with base.writing(ctx) as knowledge:
            knowledge.describe("person/ann-lee", accounts={"slack": ACCOUNT})
        box.watchbill("task", "add", "Speed up the checks", "--area", "release")
        with Console(box) as console:
            yield ctx, console


@pytest.fixture
def tab(home, open_tab):
    return open_tab(home[1])


@pytest.mark.parametrize(
    "shape",
    [(NARROW, "dark"), pytest.param((WIDE, "light"), marks=pytest.mark.slow)],
    ids=str,
)
def test_each_view_is_accessible_and_fits(home, open_tab, shape):
    tab = open_tab(home[1], *shape)
    for path, (words, _) in {**VIEWS, f"{ENTITY}repo/acme/api": ("Backlinks", "")}.items():
        tab.page.goto(path)
        expect(tab.page.locator("main")).to_contain_text(words)
        assert (path, tab.faults()) == (path, [])


@pytest.mark.slow
def test_each_view_says_how_to_begin_and_then_follows(box, open_tab):
    with Console(box) as console:
        tab = open_tab(console)
        for path, (_, words) in VIEWS.items():
            tab.page.goto(path)
            expect(tab.page.locator("main")).to_contain_text(words)
            assert (path, tab.faults()) == (path, [])
        tab.page.goto("/knowledge/constellation")
        box.watchbill("kg", "add", "person/Ann Lee", "owns", "repo/api")
        expect(tab.page.locator("#sky-count")).to_have_text("2 entities, 1 connection")
        box.watchbill("kg", "forget", "person/ann-lee", "--yes")
        expect(tab.page.locator("#sky-count")).to_have_text("1 entity, 0 connections")
        assert "Ann" not in tab.page.content()
        tab.page.goto("about:blank")


def test_markup_stays_text_and_no_account_id_is_sent(home):
    paths = [*VIEWS, f"{ENTITY}process/odd", f"{ENTITY}person/ann-lee", "/knowledge/metro.svg"]
    paths += ["/knowledge/constellation?id=process/odd", f"/knowledge/raw?q={MARKUP}"]
    with home[1].client() as client:
        for path in paths:
            text = client.get(path).raise_for_status().text
            assert "&lt;img src=x" in text or "ann-lee" in path or path == "/knowledge/raw"
            assert not re.search(f'<img src=x|href="javascript|{ACCOUNT}', text), path
        assert ACCOUNT not in client.get("/knowledge/constellation.json").text
        assert client.get(f"{ENTITY}repo/none").status_code == 404
        assert client.get("/knowledge/constellation?at=soon").status_code == 400


def test_the_review_by_keys_and_by_dragging_and_undone(home, tab):
    page, db = tab.page, home[0].db
    ids = [each.fact.id for each in batches.today(db, time.time()).open]

    def standings():
        still_open = [each.fact.id for each in batches.today(db, time.time()).open]
        return [(facts.get(db, it).status, it in still_open) for it in ids[:4]]

    page.goto("/knowledge")
    for key in "yNs":
        page.keyboard.press(key)
    card = page.locator(f"#card-{ids[3]} .claim").bounding_box()
    left, top = card["x"] + card["width"] - 5, card["y"] + 5
    page.mouse.move(left, top)
    page.mouse.down()
    page.mouse.move(left - 200, top, steps=2)
    page.mouse.up()
    decided = [(it, False) for it in ("confirmed", "rejected", "proposed", "rejected")]
    until(lambda: standings() == decided)
    expect(page.locator("#review .head")).to_contain_text(f"{len(ids) - 4} of {len(ids)} left")
    for _ in range(4):
        page.keyboard.press("z")
    until(lambda: standings() == [("proposed", True)] * 4)
    expect(page.locator(".slip:visible")).to_have_id(f"card-{ids[0]}")


def test_the_inbox_confirms_no_fact_that_is_out_of_view(home, open_tab):
    page = open_tab(home[1], (WIDE[0], 360)).page
    page.keyboard.press("a")
    expect(page.locator("#toast")).to_contain_text("There is more of it")
    assert facts.waiting(home[0].db) == len(lore.PROPOSED.strip().splitlines())


def test_the_constellation_filters_goes_back_in_time_and_opens_facts(tab):
    page = tab.page
    page.goto("/knowledge/constellation")
    count, panel = page.locator("#sky-count"), page.locator("#panel")
    expect(count).to_contain_text("entities")
    for card in ("Process", "Product", "Systems"):
        page.get_by_role("checkbox", name=card).uncheck()
    expect(count).to_have_text("8 entities, 4 connections")
    page.get_by_role("checkbox", name="Product").check()
    page.fill("#search", "wallet")
    expect(page).to_have_url(re.compile("q=wallet"))
    page.locator("canvas").press("ArrowRight")
    expect(page.locator("#sky-tip")).to_contain_text("Wallet payment")
    page.keyboard.press("Enter")
    expect(panel).to_contain_text("live for everyone")
    page.fill("#as-of", "-2")
    expect(panel).to_contain_text("in beta")
    expect(panel).not_to_contain_text("live for everyone")
    page.fill("#as-of", page.get_attribute("#as-of", "min"))
    expect(count).to_have_text("0 entities, 0 connections")


def test_a_click_is_not_lost_to_a_warning_that_comes_while_the_button_is_down(tab):
    page = tab.page
    page.goto("/knowledge/constellation")
    people = page.get_by_role("checkbox", name="People")
    people.hover()
    page.mouse.down()
    page.evaluate("""() => {
        const parse = DOMParser.prototype.parseFromString;
        DOMParser.prototype.parseFromString = function (text, type) {
            window.isFetched = true;
            return parse.call(this, text.replace('"warnings">', '$&<p class="notice">Down'), type);
        };
        import("/static/live.js").then(it => void it.refresh());
    }""")
    until(lambda: page.evaluate("window.isFetched"))
    page.mouse.up()
    expect(page.locator("#warnings")).to_contain_text("Down")
    assert not people.is_checked()


def test_the_metro_map_by_area_and_as_a_file(tab):
    page = tab.page
    page.goto("/knowledge/metro")
    boxes = "[...document.querySelectorAll('.metro .label')].map(it => it.getBBox())"
    meet = "a.x < b.x + b.width && b.x < a.x + a.width && Math.abs(a.y - b.y) < 20"
    assert (
        page.evaluate(f"(all => all.some(a => all.some(b => a !== b && {meet})))({boxes})") is False
    )
    page.select_option("#by-area", "Operations")
    expect(page.locator(".metro .line")).to_have_text([re.compile("Incident|Key rotation")] * 2)
    saved = page.request.get(page.get_attribute("a[download]", "href")).text()
    assert "Revoke the old key" in "".join(ElementTree.fromstring(saved).itertext())
    assert "prefers-color-scheme" in saved
    assert not re.search("href|url\\(|Hotfix", saved)


def test_a_search_leads_to_an_entity_with_its_flow_items_and_history(tab):
    page = tab.page
    page.goto("/knowledge/raw")
    page.fill("#search", "twice a wee")
    expect(page.locator("[data-row]")).to_have_count(1)
    page.locator("[data-row]").click()
    expect(page.locator(".flow li > a")).to_have_text(lore.PROCESSES["Release"].split(", "))
    expect(page.locator(".related")).to_contain_text("Speed up the checks")
    expect(page.locator("#hops svg")).to_contain_text("Hotfix")
    page.goto(f"{ENTITY}feature/wallet-payment")
    expect(page.locator("#history-list")).to_contain_text(re.compile(r"in beta\s+replaced"))
