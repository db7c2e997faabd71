"""Messages to the real agents at awkward moments, while the daemon is killed now and then."""

import random
import re
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from bench.crowd import Row, print_rows
from rig import talk
from rig.sandbox import Sandbox, is_running
from rig.scenarios.run import Run
from rig.waiting import until

MESSAGES = int(sys.argv[1]) if sys.argv[1:] else 200
MOMENTS = ("idle", "busy", "dialog", "draft", "copy mode")
ROUTES = {
    "Claude Code, typed": ("claude", True),
    "Codex, by socket": ("codex", True),
    "Codex `--no-daemon`, typed": ("codex --no-daemon", False),
}


class Ordeal:
    def __init__(self, run: Run) -> None:
        self.run, self.random = run, random.Random(1)
        self.texts: list[str] = []
        self.kills = self.drafts_harmed = 0

    def episode(self) -> None:
        run, moment = self.run, self.random.choice(MOMENTS)
        draft = f"draft {len(self.texts)} of mine"
        if moment == "draft":
            run.pane.press("-l", draft)
            run.pane.shows(draft)
        elif moment == "copy mode":
            run.pane.tmux("copy-mode")
        elif moment != "idle":  # The message itself brings it about, with others close behind.
            self.send("cue:slow 1" if moment == "busy" else "cue:run touch approved")
        killer = self.kill_soon(0.6) if self.random.random() < 0.25 else None
        for _ in range(min(self.random.randint(1, 5), MESSAGES - len(self.texts))):
            time.sleep(self.random.uniform(0, 0.1))
            self.send(self.random.choice(["one line", "é\nand\nmore\nlines\nstill", "word " * 900]))
        self.revive(killer)
        if moment == "draft":
            self.drafts_harmed += not re.search(rf"[❯›]\s{draft}\n─", run.pane.screen())
            run.pane.press("C-u")
        elif moment == "copy mode":
            run.pane.press("q")
        self.revive(self.kill_soon(0.8) if self.random.random() < 0.25 else None)
        until(
            self.has_drained,
            90,
            every=0.2,
            explain=lambda: f"{run.box.json('queue')}{run.report()}",
        )

    def has_drained(self) -> bool:
        run = self.run
        queued = [each for each in run.box.json("queue") if each["state"] == "queued"]
        if run.words.permission in run.pane.screen():
            run.pane.press_until_gone("Escape", run.words.permission)
        elif queued and "draft" in (queued[0]["why"] or ""):
            run.pane.press("C-c")  # What an unconfirmed message left in the box.
            time.sleep(1)
        return not queued and run.box.json("sessions")[0]["status"] == "idle"

    def send(self, body: str) -> None:
        text = f"<m{len(self.texts)}> {body}".strip() + "\nend."
        self.texts.append(text)
        while self.run.box.watchbill("send", self.run.pane.id, text, check=False).returncode:
            # The daemon died under the command. As its message says: look, then repeat.
            if any(each["text"] == text for each in self.run.box.json("queue", "--all")):
                return

    def kill_soon(self, seconds: float) -> threading.Timer:
        daemon = self.run.box.up()

        def kill() -> None:
            daemon.kill()
            until(lambda: not is_running(daemon))

        self.kills += 1
        timer = threading.Timer(self.random.uniform(0, seconds), kill)
        timer.start()
        return timer

    def revive(self, killer: threading.Timer | None) -> None:
        if killer:
            killer.join()
            self.run.box.up()

    def verdict(self, route: str) -> Row:
        states = {each["text"]: each["state"] for each in self.run.box.json("queue", "--all")}
        prompts = ["".join(prompt.split()) for prompt in talk.prompts(self.run)]
        order = [int(number) for prompt in prompts for number in re.findall(r"<m(\d+)>", prompt)]
        faults = Counter(
            {"out of order": order != sorted(order), "doubled": len(order) - len(set(order))}
        )
        for number, text in enumerate(self.texts):
            whole = any("".join(text.split()) in prompt for prompt in prompts)
            faults["cut"] += number in order and not whole
            faults["lost"] += number not in order and states[text] not in ("queued", "unconfirmed")
        faults["drafts harmed"] = self.drafts_harmed + sum("ofmine" in prompt for prompt in prompts)
        faults["approved by accident"] = (self.run.agents.repo / "approved").exists()
        told = ", ".join(
            f"{count} {state}" for state, count in Counter(states.values()).most_common()
        )
        found = (
            ", ".join(f"{int(count)} {fault}" for fault, count in (+faults).items()) or "no fault"
        )
        what = f"{route}: {len(self.texts)} messages, {self.kills} kills"
        return Row(what, f"{told}; {found}", "no fault", not +faults)


def measure(route: str) -> Row:
    with Sandbox() as box:
        way, hooks = ROUTES[route]
        run = Run(box, way, hooks=hooks)
        talk.ready(run)

        run.close()
        ordeal = Ordeal(run)
        while len(ordeal.texts) < MESSAGES:
            ordeal.episode()
        return ordeal.verdict(route)


if __name__ == "__main__":
    with ProcessPoolExecutor(len(ROUTES)) as pool:
        print_rows(list(pool.map(measure, ROUTES)))
