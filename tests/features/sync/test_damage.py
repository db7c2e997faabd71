"""The store is not trusted."""

import shutil

import msgspec
import pytest

from rig.machines import Machine
from watchbill.adapters import sealing
from watchbill.adapters.stores.folder import FolderStore
from watchbill.core import journal, lease, replication
from watchbill.core.errors import Refused
from watchbill.features.ledger import book, tables
from watchbill.features.sync import keys, leftovers, packing, reading, table
from watchbill.features.sync.model import Claim, Segment, file_of


def written(machine, title):
    """The file in which a new task has gone out."""
    machine("task add", title)
    machine("sync now")
    state = table.state(machine.ctx.db)
    return machine.fleet.remote / file_of(state.log, state.logs[state.log].number)


def titles(machine):
    return sorted(each.title for each in machine("item list"))


def forge(file):
    name, empty = f"{file.parent.name}/{file.name}", Segment(1, 0, Claim(), {}, [])
    key = sealing.Key.new()
    file.write_bytes(sealing.seal(name, msgspec.msgpack.encode(empty), key, [key.recipient]))


HARMS = {
    "is signed by a key that is not trusted": forge,
    "is damaged or forged": lambda file: file.write_bytes(file.read_bytes()[:-9]),
    "is cut short": lambda file: file.write_bytes(b""),
    "its signature does not fit": lambda file: shutil.copy(file.with_name("1"), file),
    "is missing": lambda file: file.unlink(),
}


@pytest.mark.parametrize("said", HARMS)
def test_a_harmed_segment_is_reported_changes_nothing_and_can_be_mended(laptop, desktop, said):
    harmed, _ = written(laptop, "One"), written(laptop, "Two")
    before = desktop("sync verify").hash
    HARMS[said](harmed)

    done = desktop("sync now")

    assert (done.received, done.is_whole, titles(desktop)) == (0, False, [])
    assert desktop("sync verify").hash == before
    (alert,) = desktop.entries("alert")
    assert f"/{harmed.name} " in alert.detail
    assert said in alert.detail
    assert len(laptop("sync verify").problems) == 1

    laptop("sync repair")

    assert desktop("sync now").is_whole
    assert (titles(desktop), desktop.entries("alert")) == (["One", "Two"], [])


def test_a_missing_last_segment_holds_back_what_builds_on_it(fleet, laptop, desktop):
    third = fleet.add("third")
    harmed = written(laptop, "One")
    desktop("sync now")
    written(desktop, "Two")
    harmed.unlink()

    assert "is missing" in third("sync now").problems[0]
    assert "is missing" in laptop("sync now").problems[0]
    assert titles(third) == []

    desktop("sync repair")
    third("sync now")
    assert titles(third) == ["One", "Two"]


def test_a_file_that_nobody_has_any_more_can_be_given_up(fleet, laptop):
    harmed, _ = written(laptop, "One"), written(laptop, "Two")
    harmed.write_bytes(b"rot")
    new = Machine(fleet, "new")
    assert not new.enrol("restore").is_whole
    with pytest.raises(Refused, match="Nothing waits"):
        new("sync now", without="another/1")

    assert new("sync now", without=f"{harmed.parent.name}/{harmed.name}").is_whole

    assert titles(new) == ["Two"]
    assert new("sync now").is_whole
    assert journal.gaps(new.ctx.db) == []


def test_a_transaction_over_several_segments_applies_whole(laptop, desktop, monkeypatch):
    monkeypatch.setattr(packing, "SEGMENT_BYTES", 100)
    with book.writing(laptop.ctx) as ledger:
        for number in range(4):
            ledger.create(f"td:{number}", title="Page")
    last = written(laptop, "After")
    last.unlink()
    last.with_name(str(int(last.name) - 1)).unlink()

    assert (desktop("sync now").is_whole, titles(desktop)) == (False, [])

    laptop("sync repair")
    assert desktop("sync now").received == 5


def test_strangers_files_are_ignored_and_reported(fleet, laptop, desktop):
    for name in (file_of(f"{'a' * 12}.{'b' * 16}", 1), "roster/999999-x", "notes/today"):
        (fleet.remote / name).parent.mkdir(exist_ok=True)
        forge(fleet.remote / name)
    written(laptop, "One")

    done = desktop("sync now")

    assert (done.is_whole, titles(desktop)) == (True, ["One"])
    assert len(desktop.entries("alert")[0].detail.splitlines()) == 4


def test_an_empty_store_is_not_filled_by_mistake_and_work_goes_on(fleet, laptop, desktop):
    away = fleet.remote.rename(fleet.remote.with_name("away"))
    laptop("task add", "Offline")
    with pytest.raises(Refused, match="does not hold this sync"):
        laptop("sync now")
    assert not fleet.remote.exists()
    assert "does not hold" in laptop("sync status").problems[0]

    away.rename(fleet.remote)
    fleet.sync()
    assert (titles(desktop), laptop("sync status").problems) == (["Offline"], [])


def test_a_send_that_fails_is_made_again(fleet, laptop, desktop, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    laptop("task add", "One")
    with monkeypatch.context() as patch:
        patch.setattr("watchbill.adapters.stores.folder.FolderStore.write", fail)
        with pytest.raises(OSError, match="No space"):
            laptop("sync now")

    assert laptop("sync now").is_whole
    assert desktop("sync now").received == 1


def test_a_newer_format_stops_the_sending_but_not_the_work(laptop, desktop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(packing, "FORMAT", 2)
        written(laptop, "From the future")
    desktop("task add", "Local")

    done = desktop("sync now")

    assert (done.sent, done.is_whole, titles(desktop)) == (0, False, ["Local"])
    assert "watchbill update" in desktop.entries("alert")[0].detail

    monkeypatch.setattr(keys, "FORMAT", 2)
    assert desktop("sync now").sent == 1
    assert titles(desktop) == ["From the future", "Local"]


def test_an_unknown_operation_is_kept_until_a_release_knows_it(laptop, desktop, monkeypatch):
    task = laptop("task add", "One").id
    laptop("item move", task, "dropped")
    laptop("sync now")
    with monkeypatch.context() as patch:
        patch.delitem(tables.APPLIERS, tables.MOVE)
        assert desktop("sync now").received == 2
        assert desktop("item show", task).state == "accepted"

    desktop("sync now")

    assert desktop("item show", task).state == "dropped"


def test_a_database_put_back_from_a_backup_catches_up(fleet, laptop, desktop):
    written(laptop, "Before")
    laptop("task add", "Unsent")
    laptop.ctx.close()
    backup = laptop.ctx.paths.database.read_bytes()
    written(laptop, "After")
    laptop.ctx.close()
    laptop.ctx.paths.database.write_bytes(backup)

    laptop("task add", "Anew")
    fleet.sync()

    assert titles(laptop) == titles(desktop) == ["After", "Anew", "Before", "Unsent"]
    assert replication.rows(desktop.ctx.db) == replication.rows(laptop.ctx.db)
    assert journal.gaps(laptop.ctx.db) == []
    assert (lease.elsewhere(laptop.ctx), laptop("sync status").problems) == ("", [])


def test_finished_folders_are_not_listed_again(laptop, desktop, monkeypatch):
    monkeypatch.setattr(packing, "SEGMENT_BYTES", 0)
    with book.writing(laptop.ctx) as ledger:
        for number in range(300):
            ledger.create(f"td:{number}")
    first_folder = written(laptop, "One").parent.name.removesuffix("1") + "0"

    assert desktop("sync now").received == 301
    assert reading.finished(table.state(desktop.ctx.db)) == {first_folder}
    written(laptop, "Two")
    assert desktop("sync now").received == 1


def test_changes_whose_upload_failed_are_unsent_and_hold_up_a_purge(laptop, monkeypatch):
    def is_needed():
        return any(each.needs_data for each in leftovers.traces(laptop.ctx))

    def refuse(*arguments):
        raise OSError("The share is full.")

    with monkeypatch.context() as patch:
        patch.setattr(FolderStore, "write", refuse)
        for title in ("One", "Two"):
            laptop("task add", title)
            with pytest.raises(OSError, match="full"):
                laptop("sync now")
    laptop("task add", "Three")
    made = journal.end(laptop.ctx.db)
    assert (laptop("sync status").unsent, is_needed()) == (made, True)

    assert laptop("sync now").sent == made
    assert (laptop("sync status").unsent, is_needed()) == (0, False)
