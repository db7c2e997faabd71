"""Plays one scene of the demo in a pane, and answers the user's keys."""

import os
import select
import sys
import time
import tty

from watchbill.adapters import agents
from watchbill.adapters.agents.interface import StandIn, WorkerStandIn
from watchbill.apps.demo import worker
from watchbill.apps.demo.cast import CAST, Scene
from watchbill.core.caller import WORKER_VARIABLE
from watchbill.core.text import without_controls

ESCAPE, ENTER, BACKSPACE = b"\x1b", b"\n", b"\x7f"
REPLY = "Understood. A real agent would get to work on that now."
SECONDS_AFTER_ANSWER = 4


def main() -> None:
    """Run as a script with the agent's name, so that it is found as the real one would be."""
    agent = agents.installed()[os.path.basename(sys.argv[0])]
    become = agent.stand_in()
    assert become
    stand_in = become(dict(os.environ))
    if WORKER_VARIABLE in os.environ and isinstance(stand_in, WorkerStandIn):
        worker.play(stand_in)
    tty.setcbreak(0)
    scene = CAST[sys.argv[1]]
    while True:
        _play(stand_in, scene)
        typed = _read_prompt(stand_in)
        scene = Scene(typed, REPLY) if typed else CAST[sys.argv[1]]
        scene = scene._replace(seconds=SECONDS_AFTER_ANSWER)


def _read_prompt(stand_in: StandIn) -> str:
    draft = ""
    while (key := _key()) != ENTER:
        if key == BACKSPACE:
            draft = draft[:-1]
        elif not key.startswith(ESCAPE):
            draft += without_controls(key.decode(errors="replace")).replace("\n", " ")
        stand_in.drafts(draft)
    return draft.strip()


def _play(stand_in: StandIn, scene: Scene) -> None:
    stand_in.prompted(scene.prompt)
    going = _work(scene.seconds)
    if going and (scene.command or scene.question):
        if scene.command:
            stand_in.requests(scene.command)
        else:
            stand_in.asks(scene.question, scene.options)
        accepted = b"123\n" if scene.question else b"1y\n"
        while (key := _key()) not in accepted + b"2n" + ESCAPE:
            pass
        if going := key in accepted:
            stand_in.answered()
            going = _work(SECONDS_AFTER_ANSWER)
    if not going:
        stand_in.is_interrupted()
    elif scene.reply:
        stand_in.finishes(scene.reply)
    else:
        stand_in.hits_limit()


def _work(seconds: float) -> bool:
    """False if the user interrupts."""
    deadline = time.monotonic() + seconds
    while select.select([0], [], [], max(0, deadline - time.monotonic()))[0]:
        if _key() == ESCAPE:
            return False
    return True


def _key() -> bytes:
    return os.read(0, 4096) or sys.exit()
