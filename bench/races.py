"""A rejection from the inbox races a key in the pane, with a newer request right behind."""

import random
import sys
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from bench.crowd import Row, print_rows
from rig import talk
from rig.sandbox import Sandbox
from rig.scenarios.run import Run
from rig.waiting import until
from watchbill import client

RACES = int(sys.argv[1]) if sys.argv[1:] else 40
KEY_OFFSET_SECONDS = (-0.05, 0.12)  # The key's time, counted from the start of the rejection.
WRONG = "hit something else"


def race(run: Run, by_key: bool, offset: float) -> str:
    names = [f"f{uuid.uuid4().hex[:6]}" for _ in range(2)]
    run.say(f"cue:both touch {names[0]} ;; touch {names[1]}")
    until(lambda: any(name in run.pane.dialog() for name in names), explain=run.report)
    time.sleep(1)  # Settled.
    first, second = sorted(names, key=lambda name: name not in run.pane.dialog())
    entry = talk.entry(run, "permission", first)
    key = threading.Timer(max(0, offset), run.pane.press, [run.words.allow])
    key.start()
    time.sleep(max(0, -offset))
    client.ask_daemon((["reject", entry["id"]], "/", run.box.env, 0, b""))
    key.join()
    time.sleep(1)
    # A stray rejection can stop the approved command before it has made its file.
    started = [row for row in talk.transcript(run).split("\n") if '"call-started"' in row]
    key_won = (run.agents.repo / first).exists() or any(first in row for row in started)
    key_won |= by_key and f"approved codex to run touch {first}" in run.pane.screen()
    outcome = "the inbox won"
    if key_won:
        outcome = "the key won" if second in run.pane.dialog() else WRONG
    if run.words.permission in run.pane.screen():
        run.pane.press_until_gone("Escape", run.words.permission)
    until(lambda: run.session()["status"] in ("idle", "shell"), explain=run.report)
    run.pane.press("C-u")  # A key that lost is now a draft.
    time.sleep(0.2)
    return outcome


def measure(route: str) -> Row:
    by_key, offsets = route.endswith("key"), random.Random(1)
    with Sandbox() as box:
        way, hooks = talk.ROUTES[route]
        run = Run(box, way, hooks=hooks)
        talk.ready(run)
        outcomes = Counter({WRONG: 0})
        outcomes.update(
            race(run, by_key, offsets.uniform(*KEY_OFFSET_SECONDS)) for _ in range(RACES)
        )
        run.close()
    measured = ", ".join(
        f"{outcome} {count}" for outcome, count in sorted(outcomes.items(), reverse=True)
    )
    goal = "published" if by_key else "never something else"
    return Row(f"{route}: {RACES} races", measured, goal, by_key or not outcomes[WRONG])


if __name__ == "__main__":
    with ProcessPoolExecutor(len(talk.ROUTES)) as pool:
        print_rows(list(pool.map(measure, talk.ROUTES)))
