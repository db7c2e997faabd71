"""What the console's pages take, on a small home and on one with a year of heavy use.

Usage: scripts/bench console [ITEMS]. Its people, repos and usage are fictional.
"""

import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from bench import ledger
from bench.crowd import Row, crowd, print_rows
from rig import link, writers
from rig.console import Console, Tab, chromium
from rig.puppets import Puppet
from rig.sandbox import Sandbox
from watchbill.adapters.services.github.history import Merged
from watchbill.apps.demo import usage
from watchbill.core import store
from watchbill.features.impact import classes
from watchbill.features.impact.collecting import pulls
from watchbill.features.ledger import items

YEAR, ROUNDS, SESSIONS = 365 * 86400, 15, 20
PAGES = (
    *("/", "/ledger", "/ledger?kind=review&sort=title", "/ledger?person=nobody"),
    *("/ledger?workstream=billing&person=Ada&sort=newest", "/ledger?q=invoice"),
    *("/ledger?group=closed&page=500", "/item?id={task}", "/item?id=ws:billing", "/sessions"),
    *("/health", "/config", "/stats?days=7", "/stats?days=90", "/stats?days=90&workstream=billing"),
    *("/impact", "/impact/week", "/impact/month", "/impact/internals"),
    *("/behind/closed", "/behind/items", "/behind/usage", "/behind/waits", "/behind/funnel"),
    *("/behind/contexts", "/behind/repo?only=acme/api"),
)


def use(box: Sandbox) -> int:
    """A conversation for each task, and GitHub's record of each PR. Counts the responses."""
    box.configure(usage.SETTINGS + ledger.RULES)
    with closing(writers.user_context(box)) as ctx, store.transaction(ctx.db):
        talk, merged = usage.Conversations(ctx, random.Random(1)), dict[str, list[Merged]]()
        for item in list(items.everything(ctx.db)):
            at = item.created_at.timestamp()
            if item.kind == "task":
                turns = [classes.HAND_OVER, classes.TYPED, classes.NOTIFICATION]
                talk.hold(at, item.repo, turns, 16, item=item.id, wait=300)
            elif item.state == "merged":
                number, facts = int(item.id.partition("#")[2]), ("", 9, 2, 1, True, False, False)
                made = Merged(number, item.title, "https://github.example", at - 9000, at, *facts)
                merged.setdefault(item.repo, []).append(made)
        for repo, found in merged.items():
            pulls.save(ctx, repo, pulls.Cursor("you", 0, ctx.clock()), found, [])
        store_size: int = ctx.db.execute("SELECT count(*) FROM cost_responses").fetchone()[0]
    return store_size


def seconds(do: Callable[[], object]) -> float:
    began = time.perf_counter()
    do()
    return time.perf_counter() - began


def pages(console: Console, task: str, size: str) -> Iterator[Row]:
    with console.client() as client:

        def median(path: str) -> float:
            get = lambda: client.get(path).raise_for_status()  # noqa: E731
            return statistics.median(seconds(get) for _ in range(ROUNDS)) * 1000

        floor = median("/static/icon.svg")
        for path in PAGES:
            took = median(path.format(task=task))
            limit = 300 if path.startswith(("/impact", "/behind")) else 100
            measured = f"{took:.0f} ms, {took / floor:.0f} times a static file"
            yield Row(f"`{path}`, {size}", measured, f"< {limit} ms", took < limit)


def changes(box: Sandbox, console: Console, agent: Puppet, size: str) -> Iterator[Row]:
    ways: dict[str, tuple[str, Callable[[str], object]]] = {
        "A request to the open inbox": ("/", agent.requests),
        "A new task to the open ledger": ("/ledger", partial(link.ask, box, "task", "add")),
    }
    with chromium() as browser:
        page = Tab(browser, console).page
        for what, (path, change) in ways.items():
            page.goto(path)
            times = []
            for number in range(ROUNDS):
                shown = page.locator("[data-row]", has_text=(words := f"Change {number} of"))
                began = time.perf_counter()
                change(f"{words} many")
                shown.wait_for()
                times.append((time.perf_counter() - began) * 1000)
            measured = f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f}"
            yield Row(f"{what}, {size}", measured, "< 1 s", max(times) < 1000)


def measure(count: int) -> Iterator[Row]:
    with Sandbox() as box:
        task = ledger.fill(box, count, YEAR).id
        size = f"{count:,} items"
        what = f"`impact`, {size} and {use(box):,} responses"
        first, again = (seconds(partial(box.watchbill, "impact", timeout=900)) for _ in range(2))
        yield Row(what, f"{first:.1f} s at first, then {again:.1f} s", "none", True)
        took = seconds(partial(box.watchbill, "stats", "--days", "90"))
        yield Row(f"`stats --days 90`, {size}", f"{took:.2f} s", "none", True)
        with closing(writers.user_context(box)) as ctx:
            store.back_up(ctx.db, ctx.paths, "daily", time.strftime("%F", time.gmtime()), 1)
        agent, *others = crowd(box, SESSIONS, waiting=False)
        for each in others:
            each.requests("make deploy")
        with Console(box) as console:
            yield from pages(console, task, size)
            yield from changes(box, console, agent, size)


if __name__ == "__main__":
    sizes = [int(each) for each in sys.argv[1:]] or [ledger.SMALL, ledger.LARGE]
    print_rows([row for count in sizes for row in measure(count)])
