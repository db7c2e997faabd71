"""The demo's workers. Their steps are scripted, but their commits, pushes and reports are real."""

import queue
import re
import subprocess
import sys
import time
from pathlib import Path

from watchbill.adapters.agents.interface import WorkerStandIn
from watchbill.apps.demo.cast import PRICES, STALENESS
from watchbill.core.paths import SELF

PAUSE_SECONDS = 2  # So that the user sees it work.


def play(stand_in: WorkerStandIn) -> None:
    prompts: queue.Queue[str] = queue.Queue()
    stand_in.works_for_watchbill(sys.argv[1:], prompts.put)
    brief = prompts.get()
    item = re.findall(r"task:[\d-]+/\w+", brief)[0]
    is_pricing = PRICES in brief
    if is_pricing:
        _watchbill(
            "outreach", "add", STALENESS, "--to", "ann", "--option=A minute", "--option=An hour"
        )
    stand_in.finishes("I wait for the answer.")
    while True:
        prompt = prompts.get()
        time.sleep(PAUSE_SECONDS)
        summary = _step(item, prompt) if is_pricing else "The old key is revoked, as Bo allowed."
        _watchbill("item", "report", item, summary)
        stand_in.finishes(summary)


def _step(item: str, prompt: str) -> str:
    if "A check failed" in prompt:
        _push("Forget a price when it changes", "def forget(sku):\n    _prices.pop(sku, None)\n")
        return "A changed price stayed in the cache. It is now dropped."
    if threads := re.findall(r"^## The thread (\S+)", prompt, re.MULTILINE):
        _push("Bound the cache", "MOST = 10_000\n")
        for thread in threads:
            _watchbill("pr", "reply", item, thread, "Good point. It now holds 10,000 at most.")
        return "The cache is bounded, and a reply is drafted."
    if Path("cache.py").exists():
        return "A real agent would get to work on that now."
    _push(PRICES, "SECONDS = 60\n_prices = {}\n")
    _watchbill("pr", "open", item, PRICES, "Prices are kept for a minute.")
    return "Prices are cached for a minute. A checkout now makes 3 queries, down from 41."


def _push(message: str, code: str) -> None:
    with Path("cache.py").open("a") as file:
        file.write(code)
    for command in (("add", "cache.py"), ("commit", "-m", message), ("push", "origin", "HEAD")):
        subprocess.run(["git", *command], capture_output=True, check=False)


def _watchbill(*arguments: str) -> None:
    subprocess.run([*SELF, *arguments], capture_output=True, check=False)
