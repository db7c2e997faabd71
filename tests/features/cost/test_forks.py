"""A scan in several processes gives what one gives, whatever becomes of them."""

import json
import sys

import psutil
import pytest

from rig.sandbox import is_running
from rig.transcripts import FIELDS, ClaudeTranscript, Tokens
from rig.waiting import until

# In a process of its own, since pytest's has threads. `trouble` is run before each piece is read.
SCAN = """
import os, signal, sys
from watchbill.apps.cli import local
from watchbill.features.cost import forks, operations, reader, scan

operations.LONG_SCAN_BYTES, reader.PIECE_BYTES, reader.CHUNK_BYTES = 0, 1, 1000
forks.MESSAGE_BYTES = 64
parent, next_piece = os.getpid(), reader._next_piece

def troubled(file):
    is_child = os.getpid() != parent
    {trouble}
    return next_piece(file)

reader._next_piece = troubled
{before}
code, output, errors, _ = local.run((["cost", "--json"], "/", dict(os.environ), 0, b""))
sys.exit(errors.decode()) if code else print(output.decode())
"""


@pytest.fixture
def sessions(box, world):
    box.configure("[prices.own]\ninput = 1\noutput = 1\n")  # Spares the price list's import.
    made = [ClaudeTranscript(world) for _ in range(5)]
    for number, session in enumerate(made * 3):
        session.responds(Tokens(1 << number, 120), "own", blocks=2)
    return made


def scan(box, trouble="pass", before="", **options):
    return box.run(sys.executable, "-c", SCAN.format(trouble=trouble, before=before), **options)


@pytest.mark.parametrize(
    "trouble",
    ["assert is_child", "if is_child and file.cursor.offset > 5000: os.kill(os.getpid(), 9)"],
    ids=["the children read it all", "they are killed in the middle of a file"],
)
def test_totals_are_true(box, world, sessions, trouble):
    total = json.loads(scan(box, trouble).stdout)["total"]
    assert {name: total[name] for name in FIELDS} == world.total


def test_a_file_that_fails_halfway_is_named_and_costs_no_other(box, world, sessions):
    bad = sessions[1]
    trouble = f"if {bad.id!r} in file.path and file.cursor.offset: raise OSError(5, 'bad disk')"
    report = json.loads(scan(box, trouble).stdout)
    assert report["unreadable"] == [str(bad.path)]
    assert report["total"]["input"] == world.total["input"] - (1 << 6) - (1 << 11)
    assert box.json("cost")["total"]["input"] == world.total["input"]


def test_the_readers_end_when_the_writer_is_killed(box, sessions):
    endless = "return next_piece(file._replace(stamp=''))"
    dies = f"""
import psutil
def dies(*_):
    with open({str(box.root / "children")!r}, "w") as file:
        print(*(each.pid for each in psutil.Process().children()), file=file)
    os.kill(parent, 9)
scan.take_in = dies
"""
    assert scan(box, endless, dies, check=False).returncode == -9
    children = {int(each) for each in (box.root / "children").read_text().split()}
    assert children
    until(lambda: not any(is_running(it) for it in psutil.process_iter() if it.pid in children))
