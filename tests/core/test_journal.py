import shutil
import sqlite3
from contextlib import closing

import pytest

from watchbill.apps import assembly
from watchbill.core import journal, journal_writer, store
from watchbill.core.feature import Feature


def keep(db, change):
    db.execute("INSERT INTO kept VALUES (?)", [change.subject])


@pytest.fixture(autouse=True)
def a_feature(ctx):
    ctx.features = (*ctx.features, Feature("test", ["CREATE TABLE kept (a)"], appliers={"k": keep}))


def write(ctx, *subjects, **fields):
    with journal_writer.writing(ctx) as writer:
        for subject in subjects:
            writer.record("k", subject, **fields)


def column(db, name, table="journal"):
    return [row[0] for row in db.execute(f"SELECT {name} FROM {table} ORDER BY rowid")]


def replayed(ctx):
    with closing(store.in_memory(ctx.schema)) as target:
        journal.replay(ctx.db, target, journal.appliers(ctx))
        return column(target, "a", "kept")


def test_a_change_carries_its_sequence_transaction_command_and_versions(ctx):
    ctx.command = "a command"
    write(ctx, "a")
    ctx.close()
    write(ctx, "b", "c")

    rows = ctx.db.execute("SELECT sequence, first, last, command, format, rules FROM journal")

    assert list(rows) == [(*row, "a command", 1, 1) for row in ((1, 1, 1), (2, 2, 3), (3, 2, 3))]
    assert len(set(column(ctx.db, "replica"))) == 1


def test_a_failed_transaction_leaves_nothing_not_even_a_gap(ctx):
    write(ctx, "a")
    with pytest.raises(sqlite3.Error):
        write(ctx, "b", object())
    write(ctx, "c")
    assert column(ctx.db, "a", "kept") == column(ctx.db, "subject") == ["a", "c"]
    assert column(ctx.db, "sequence") == [1, 2]


def test_the_clock_only_goes_forward_whatever_the_time_does(ctx):
    for subject, step in (("a", 0), ("b", 0), ("c", -3600), ("d", 7200)):
        ctx.clock.now += step
        write(ctx, subject)
    clocks = column(ctx.db, "clock")
    assert clocks == sorted(set(clocks))
    assert clocks[-1] >> journal_writer.COUNTER_BITS == int(ctx.clock.now * 1000)


def test_each_field_goes_in_the_body_of_its_class_and_an_unlisted_one_stays_local(ctx):
    write(ctx, "a", state="new", title="Text", words="Said", unheard_of=1)
    assert ctx.db.execute("SELECT private, sealed, local FROM journal").fetchone() == (
        b'{"state":"new"}',
        b'{"title":"Text"}',
        b'{"words":"Said","unheard_of":1}',
    )


def test_replay_goes_by_clock_and_replica_however_the_changes_arrived(ctx):
    write(ctx, "a", "b", "c")
    ctx.db.execute("UPDATE journal SET position = -position")
    ctx.db.execute("UPDATE journal SET clock = 1, replica = 'z' WHERE subject = 'b'")
    ctx.db.execute("UPDATE journal SET clock = 1, replica = 'y' WHERE subject = 'c'")
    assert replayed(ctx) == ["c", "b", "a"]


@pytest.mark.parametrize(
    "unknown",
    ["operation = 'later'", "format = 2, private = x'ff'", "operation = '', subject = ''"],
)
def test_a_change_from_a_later_release_or_a_placeholder_is_kept_with_no_effect(ctx, unknown):
    write(ctx, "a", "b", "c")
    ctx.db.execute(f"UPDATE journal SET {unknown} WHERE subject = 'b'")
    assert (replayed(ctx), journal.gaps(ctx.db)) == (["a", "c"], [])


@pytest.mark.parametrize("sequence", [1, 2, 3, 4])
def test_any_missing_change_is_a_gap(ctx, sequence):
    write(ctx, "a", "b", "c")
    write(ctx, "d")
    ctx.db.execute("DELETE FROM journal WHERE sequence = ?", [sequence])
    assert len(journal.gaps(ctx.db)) == 1


@pytest.mark.parametrize("how", ["backup", "file", "folder"])
def test_a_database_put_back_in_place_counts_under_a_new_id(ctx, box, how):
    write(ctx, "kept")
    backup = store.back_up(ctx.db, ctx.paths, "daily", "x", 1)
    ctx.close()
    copy = shutil.copytree(box.state, box.root / "copy")
    write(ctx, "lost")
    ctx.close()

    if how == "folder":
        shutil.copytree(copy, box.state, dirs_exist_ok=True)
    else:
        shutil.copy(backup if how == "backup" else copy / "watchbill.db", ctx.paths.database)
    write(ctx, "new")

    assert column(ctx.db, "subject") == replayed(ctx) == ["kept", "new"]
    assert column(ctx.db, "sequence") == [1, 1]


def test_a_copy_elsewhere_gets_a_new_id_and_the_original_keeps_its_own(ctx, box):
    write(ctx, "a")
    ctx.close()
    copy = shutil.copytree(box.state, box.root / "copy")
    with closing(assembly.context(box.env | {"WATCHBILL_HOME": str(copy)})) as other:
        other.features = ctx.features
        write(other, "b")
        write(ctx, "b")
        assert len(set(column(other.db, "replica"))) == 2
        assert len(set(column(ctx.db, "replica"))) == 1
