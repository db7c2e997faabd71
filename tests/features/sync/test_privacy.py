"""What the store can see, and what never gets there."""

import subprocess

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig import machines
from watchbill.adapters import sealing
from watchbill.core import journal_writer
from watchbill.core.privacy import FIELDS, Class
from watchbill.core.replication import Row
from watchbill.features.ledger import book, tables
from watchbill.features.sync import gate, keys


def decrypted(fleet, files):
    """With nothing but the recovery key."""
    member = keys.read_recovery(fleet.recovery)
    rosters = {name: data for name, data in files.items() if name.startswith("roster/")}
    roster = keys.trust(rosters, member.signer, member).roster
    signers = [member.signer, *(each.signer for each in roster.machines.values())]
    readers = [member, *map(sealing.Key, roster.keys)]
    return b"".join(sealing.unseal(name, data, signers, readers) for name, data in files.items())


def test_git_holds_no_plain_text_and_nothing_local_even_encrypted():
    with machines.fleet("git") as fleet:
        laptop = fleet.add("secretbox")
        task = laptop("task add", "Sealedtitle", ask="Sealedask").id
        laptop("kg add", "repo/sealedrepo", "rule", "sealedrule")
        laptop("kg add", "person/localperson", "role", "localrole")
        laptop("sync now")
        local = {name: f"local{name}" for name, kind in FIELDS.items() if kind is Class.LOCAL}
        with journal_writer.writing(laptop.ctx) as writer:
            writer.record(tables.NOTE, task, about="said", unlisted="localunlisted", **local)
        laptop("sync now")

        def git(*arguments):
            command = ["git", "-C", fleet.remote, *arguments]
            return subprocess.run(
                command, capture_output=True, check=True, env=fleet.box.env
            ).stdout

        history = git("cat-file", "--batch-all-objects", "--batch")
        names = git("ls-tree", "-r", "--name-only", "watchbill-data").decode().split()
        plain = decrypted(fleet, {it: git("show", f"watchbill-data:{it}") for it in names})

    for word in (b"Sealedtitle", b"Sealedask", b"sealedrepo", b"sealedrule", b"secretbox"):
        assert word in plain
        assert word not in history
    assert task.encode() not in history
    assert b"local" not in plain.lower()


def test_what_is_local_stays_after_a_merge_has_remade_its_item(fleet, laptop, desktop):
    task = laptop("task add", "Fix it").id
    with book.writing(laptop.ctx) as ledger:
        ledger.edit(ledger.get(task), via="my own words")
    fleet.sync()
    desktop("item move", task, "dropped")
    fleet.sync()

    assert [each("item show", task).via for each in (laptop, desktop)] == ["my own words", ""]


def test_the_gate_holds_a_secret_back_and_the_rest_flows(fleet, laptop, desktop):
    task = laptop("task add", "Refund 4111 1111 1111 1111 today").id
    token = "ghp_" + "MadeUp0" * 6
    with journal_writer.writing(laptop.ctx) as writer:  # Past the ledger's own scrubbing.
        writer.record(tables.EDIT, task, ask=f"Use\n{token}.")
    fleet.sync()

    there = desktop("item show", task)
    assert (there.title, there.ask) == ("Refund [held back] today", "Use\n[held back].")
    assert "4111" in laptop("item show", task).title
    assert task in laptop.entries("warning")[0].detail
    assert desktop.entries("warning") == []
    assert laptop("sync verify").hash == desktop("sync verify").hash


def through_the_gate(text):
    row = Row("r", 1, 1, 1, 1, "", 1, 1, "", "", 0, 0, None, msgspec.json.encode({"a": [text]}))
    return msgspec.json.decode(gate.passed(row).sealed)["a"][0]


@pytest.mark.parametrize(
    "text",
    ["4111-1111-1111-1111", "3782 822463 10005", "GB82 WEST 1234 5698 7654 32", "078-05-1120"],
)
def test_personal_ids_are_held(text):
    assert through_the_gate(f"It is {text}.") == "It is [held back]."


@pytest.mark.parametrize(
    "text",
    [
        *("4111 1111 1111 1112", "2024 2025 2026 2027", "GB00WEST12345698765432", "2027-01-04"),
        *("https://acme.test/archives/C1/p4111111111111111", "fix/078-05-1120", "[redacted]"),
    ],
)
def test_look_alikes_pass(text):
    assert through_the_gate(text) == text


@given(st.text("0123456789 -GBgh_", max_size=60))
def test_what_has_passed_passes_again(text):
    once = through_the_gate(text)
    assert through_the_gate(once) == once
