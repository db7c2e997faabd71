"""What a hook, a signal and a command cost, each beside its floor or its peer in the same run."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import BinaryIO

from bench.crowd import Row, crowd, print_rows
from rig import link
from rig.sandbox import SCRIPTS, Sandbox
from rig.waiting import until

ROUNDS = 200
CURL_HOOK = """#!/usr/bin/env bash
payload=$(cat)
curl -s -X POST -H 'Content-Type: application/json' --data-binary "$payload" {url} >/dev/null
"""


class Sink(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def race(
    box: Sandbox, commands: dict[str, list[str]], *, rounds: int = ROUNDS, stdin: bytes = b""
) -> dict[str, float]:
    """Median milliseconds of each command. They take turns, so that all meet the same noise."""
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            began = time.perf_counter()
            subprocess.run(command, input=stdin, env=box.env, stdout=subprocess.DEVNULL, check=True)
            times[name].append((time.perf_counter() - began) * 1000)
            time.sleep(0.005)  # What the daemon does after one is not charged to the next.
    return {name: statistics.median(each) for name, each in times.items()}


def hook_cost() -> Iterator[Row]:
    with Sandbox() as box, ThreadingHTTPServer(("127.0.0.1", 0), Sink) as sink:
        threading.Thread(target=sink.serve_forever, daemon=True).start()
        crowd(box, 1)
        settings = json.loads((box.home / ".claude/settings.json").read_text())
        ours = settings["hooks"]["Stop"][0]["hooks"][0]["command"]
        peer = box.root / "curl-hook"
        peer.write_text(CURL_HOOK.format(url=f"http://127.0.0.1:{sink.server_port}/"))
        peer.chmod(0o755)
        payload = json.dumps({"hook_event_name": "Stop", "last_assistant_message": "word " * 200})
        commands = {"ours": ["sh", "-c", ours], "peer": ["sh", "-c", f"exec {peer}"]}
        took = race(box, commands, stdin=payload.encode())
        ratio = took["ours"] / took["peer"]
        measured = f"{ratio:.2f} ({took['ours']:.1f} ms against {took['peer']:.1f})"
        yield Row("Signal hook ÷ bash and curl", measured, "≤ 0.33", ratio <= 0.33)
        sink.shutdown()


def signal_delay() -> Iterator[Row]:
    """From the moment before the hook's process starts."""
    with Sandbox() as box:
        puppet = crowd(box, 20, waiting=False)[0]
        changes: list[float] = []
        watch = link.Watch(box, changes.append)
        to_inbox, to_screen = [], []
        for with_ui in (False, True):
            if with_ui:
                drawn = _open_ui(box)
            for number in range(60):
                command = f"job{with_ui}{number}x"
                puppet.do("prompted", "Do the work")
                until(lambda: not link.ask(box, "inbox"))
                time.sleep(0.3)
                changes.clear()
                if with_ui:
                    drawn.seek(0, os.SEEK_END)
                # Only the hook: no status file changes, so nothing else could tell.
                began = puppet.do("timed", "PermissionRequest", _bash(command))
                if with_ui:
                    _read_until(drawn, command)
                    to_screen.append((time.monotonic() - began) * 1000)
                else:
                    until(lambda: changes)
                    assert [entry["detail"] for entry in link.ask(box, "inbox")] == [command]
                    to_inbox.append((changes[0] - began) * 1000)
        watch.stop()
    for what, times, limit in (("inbox", to_inbox, 10), ("the open UI", to_screen, 100)):
        median = statistics.median(times)
        measured = f"median {median:.1f} ms, slowest {max(times):.0f}"
        yield Row(f"Signal to {what}", measured, f"< {limit} ms", median < limit)


def _bash(command: str) -> dict[str, object]:
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def _read_until(stream: BinaryIO, text: str) -> None:
    seen = bytearray()

    def arrived() -> bool:
        seen.extend(stream.read())
        return text.encode() in seen

    until(arrived, every=0.001)


def _open_ui(box: Sandbox) -> BinaryIO:
    """Returns the stream of what the UI writes to its terminal."""
    pane = box.pane("ui", "watchbill")
    pane.shows("Inbox")
    output = box.root / "ui-output"
    output.touch()
    pane.tmux("pipe-pane", f"cat >> {output}")
    return output.open("rb", buffering=0)


def command_cost(sessions: int) -> Iterator[Row]:
    with Sandbox() as box:
        puppets = crowd(box, sessions)
        box.attach(puppets[-1].name)
        watchbill = str(SCRIPTS / "watchbill")
        words = ("inbox --json", "next", "inbox", "sessions --json", "status", "skip")
        box.configure("inbox.skip_seconds = 0")
        commands = {each: [watchbill, *each.split()] for each in words}
        took = race(box, {"bare": [sys.executable, "-c", "pass"], **commands}, rounds=60)
        for each in words:
            ratio = took[each] / took["bare"]
            measured = f"{ratio:.2f} ({took[each]:.1f} ms against {took['bare']:.1f})"
            yield Row(
                f"`{each}` ÷ bare Python, {sessions} sessions", measured, "≤ 2.5", ratio <= 2.5
            )


if __name__ == "__main__":
    assert shutil.which("curl", path="/usr/bin:/bin"), "The comparison needs curl."
    print_rows([*hook_cost(), *signal_delay(), *command_cost(5), *command_cost(200)])
