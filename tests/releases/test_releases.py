"""What a release has stored opens whole. The files beside this are never edited.

`0.2.0.db.xz` is the fictional demo's database, as commit bf3b4d8 left it after a sync.
"""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from watchbill.apps import assembly
from watchbill.core import journal, store
from watchbill.core.caller import Caller
from watchbill.features.sync import table as sync_table
from watchbill.features.workers import table as worker_table

HERE = Path(__file__).parent


def first(path):
    with closing(sqlite3.connect(path)) as old:
        old.executescript((HERE / "0.1.0.sql").read_text())


def second(path):
    path.write_bytes(lzma.decompress((HERE / "0.2.0.db.xz").read_bytes()))


def layout(db):
    names = db.execute("SELECT name FROM sqlite_master WHERE tbl_name != 'versions'").fetchall()
    return {name: db.execute(f"PRAGMA table_info({name})").fetchall() for (name,) in names}


@pytest.fixture
def do(ctx):
    ctx.paths.prepare()
    ctx.known_caller, ctx.rehearsal = Caller(), True
    return lambda name, *arguments: assembly.OPERATIONS[name](ctx, *arguments)


@pytest.mark.parametrize("release", [first, second])
def test_no_row_is_lost_and_the_tables_are_those_of_a_new_database(ctx, do, release):
    release(ctx.paths.database)
    with closing(sqlite3.connect(ctx.paths.database)) as old:
        columns = {name: [it[1] for it in found] for name, found in layout(old).items() if found}
        queries = [
            f"SELECT {', '.join(map('[{}]'.format, it))} FROM {n}" for n, it in columns.items()
        ]
        before = [set(old.execute(each)) for each in queries]
        is_migrated = bool(store.pending(old, ctx.schema))
    assert sum(map(bool, before)) >= 7

    assert [set(ctx.db.execute(each)) for each in queries] == before
    with closing(store.in_memory(ctx.schema)) as fresh:
        assert layout(ctx.db) == layout(fresh)
    assert len(list(ctx.paths.backups.glob("migration-*.db"))) == is_migrated
    task = do("task add", "A new task")
    assert task.id in [each.id for each in do("item list")]
    assert [each for each in do("item validate") if each.level == "error"] == []


def test_the_records_of_the_second_release_are_read(ctx, do):
    second(ctx.paths.database)
    ctx.clock.now = 1_799_092_348

    assert len(list(journal.after(ctx.db, 0))) == 24
    assert "Rotate the keys" in [each.title for each in do("item list")]
    assert "whole cents" in str(do("kg lookup", "api"))
    assert len(do("proposal list")) == 2
    assert len(do("sessions")) == 10
    assert len(worker_table.workers(ctx.db)) == 2
    assert list(sync_table.state(ctx.db).machines.values()) == ["laptop"]
    assert {each.type for each in do("inbox")} >= {"session", "decision", "proposal"}
    assert [each.title for each in do("inbox") if each.type == "alert"] == []
