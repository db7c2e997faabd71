"""`watchbill demo`: stand-in agents in a private tmux, under the real daemon and UI."""

import signal
import subprocess
import sys

from watchbill.apps.demo.stage import Demo
from watchbill.core.context import Context
from watchbill.core.errors import Misuse


def run(ctx: Context) -> None:
    if not ctx.terminal:
        raise Misuse("The demo needs a terminal.", remedy="Run it in one.")
    for number in (signal.SIGTERM, signal.SIGHUP):  # So that it still cleans up.
        signal.signal(number, lambda *_: sys.exit(1))
    print("Starting the demo…", file=sys.stderr)
    with Demo(ctx.env) as demo:
        subprocess.run(demo.attach_command(), env=demo.env, check=False)
    print("The demo is over, and has left nothing behind.", file=sys.stderr)
