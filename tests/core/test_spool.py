"""The hook script, and reading what it leaves."""

import os
import subprocess
import time

import pytest

from watchbill.core import spool
from watchbill.features.install import scripts

SHELLS = [["/bin/sh"], ["bash", "--posix"]]


@pytest.fixture(params=SHELLS, ids=" ".join)
def hook(request, ctx):
    scripts.install(ctx, start_daemon=False)

    def run(payload):
        command = [*request.param, ctx.paths.scripts / "watchbill-signal", "claude"]
        done = subprocess.run(command, input=payload, env=ctx.env, capture_output=True, timeout=60)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

    return run


def test_signals_come_back_whole_in_order_and_private(ctx, hook):
    payloads = [b"{}", b"not json \xff\x00", b"", b"x" * (1 << 20), b"\n#signal codex 1\n"] * 3
    for payload in payloads:
        hook(payload)
    signals = spool.read(ctx.paths, time.time())
    assert [signal.payload for signal in signals] == payloads
    assert {(signal.agent, signal.sender) for signal in signals} == {("claude", os.getpid())}
    assert {os.stat(signal.path).st_mode & 0o777 for signal in signals} == {0o600}


def test_a_hook_with_nowhere_to_write_is_silent(ctx, hook):
    ctx.paths.spool.rmdir()
    hook(b"x" * (1 << 20))
    assert not ctx.paths.spool.exists()


def test_a_frozen_daemon_gets_one_ring_so_its_pipe_never_fills(ctx, hook):
    os.mkfifo(ctx.paths.bell)
    bell = os.open(ctx.paths.bell, os.O_RDWR | os.O_NONBLOCK)
    for _ in range(5):
        hook(b"{}")
    assert os.read(bell, 100) == spool.SIGNALLED
    spool.read(ctx.paths, time.time())
    hook(b"{}")
    assert os.read(bell, 100) == spool.SIGNALLED
    os.close(bell)


def test_half_a_signal_is_waited_for_and_then_given_up(ctx, hook):
    (ctx.paths.spool / "123.0").write_bytes(b'{"hook_event')
    assert spool.read(ctx.paths, time.time()) == []
    (abandoned,) = spool.read(ctx.paths, time.time() + 120)
    assert abandoned.agent == ""


def test_an_endless_payload_is_cut(ctx, hook):
    hook(b"x" * (40 << 20))
    (file,) = ctx.paths.spool.glob("*.0")
    assert file.stat().st_size <= 32 << 20


def test_a_full_spool_takes_no_more_and_doctor_says_so(box, ctx, hook):
    (box.root / "bin/du").write_text("#!/bin/sh\nprintf '300000\\t%s\\n' \"$2\"\n")
    (box.root / "bin/du").chmod(0o755)
    for _ in range(3000):
        if spool.overflow_mark(ctx.paths).exists():
            break
        hook(b"{}")
    held = set(ctx.paths.spool.iterdir())
    hook(b"{}")
    assert set(ctx.paths.spool.iterdir()) == held

    box.watchbill("inbox")
    assert list(ctx.paths.spool.iterdir()) == []
    report = box.watchbill("doctor").stdout
    assert "spool filled up" in report
    assert "could not be read" in report
