"""Token totals equal the truth, however the transcripts are written, copied or cut."""

import json
import os
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.transcripts import FIELDS, ClaudeTranscript, CodexTranscript, Tokens, Transcripts
from watchbill.apps import assembly
from watchbill.core import store
from watchbill.features.cost import reader, spend, tables
from watchbill.features.cost.operations import cost


def tokens(amount):
    return Tokens(*(getattr(amount, name) for name in FIELDS))


def total(ctx):
    return tokens(cost(ctx).total)


def sessions(ctx):
    return {row.key: tokens(row) for row in cost(ctx, by="session").rows}


def truth(world):
    return {conversation: Tokens(**counts) for conversation, counts in world.truth.items()}


def test_the_rows_of_one_response_count_once_even_if_read_apart(ctx, world):
    session = ClaudeTranscript(world)
    session.responds(Tokens(10, 120, 30, 40), blocks=3)
    whole = session.path.read_bytes()
    session.path.write_bytes(whole.splitlines(keepends=True)[0])
    assert total(ctx) == (10, 4, 30, 40)
    session.path.write_bytes(whole)
    assert total(ctx) == (10, 120, 30, 40)


@pytest.mark.parametrize("kind", [ClaudeTranscript, CodexTranscript])
def test_subagents_count_for_their_parent(ctx, world, kind):
    parent = kind(world)
    parent.responds(Tokens(1, 1))
    parent.subagent().responds(Tokens(10, 10))
    assert sessions(ctx) == {parent.id: (11, 11, 0, 0)}


def test_copied_rows_stay_with_their_origin_though_the_fork_is_read_first(ctx, world):
    parent = ClaudeTranscript(world)
    parent.responds(Tokens(100))
    fork = parent.fork()
    fork.responds(Tokens(50))
    os.utime(fork.path, (0, 0))
    assert sessions(ctx) == {parent.id: (100, 0, 0, 0), fork.id: (50, 0, 0, 0)}


def test_an_advisor_counts_under_its_own_model(ctx, world):
    own = {"type": "message", "input_tokens": 1, "output_tokens": 2}
    advice = {"type": "advisor_message", "model": "wise", "input_tokens": 70, "output_tokens": 7}
    ClaudeTranscript(world).responds(Tokens(1, 2), "claude-haiku-4-5", iterations=[own, advice])
    rows = {row.key: tokens(row) for row in cost(ctx, by="model").rows}
    assert rows == {"claude-haiku-4-5": (1, 2, 0, 0), "wise": (70, 7, 0, 0)}


def test_an_api_failure_is_no_model(ctx, world):
    ClaudeTranscript(world).responds(Tokens(), "<synthetic>")
    assert cost(ctx, by="model").rows == []


def test_running_totals_that_repeat_or_start_again(ctx, world):
    thread = CodexTranscript(world, records=False)
    thread.responds(Tokens(100))
    thread.reports()
    thread.responds(Tokens(150))
    assert total(ctx).input == 250
    thread.resets_its_counter()
    thread.responds(Tokens(100))
    assert total(ctx).input == 350


@pytest.mark.parametrize("records", [True, False])
def test_cached_and_reasoning_tokens_are_not_added_again(ctx, world, records):
    CodexTranscript(world, records=records).responds(Tokens(400, 50, 0, 600))
    assert total(ctx) == (400, 50, 0, 600)


@pytest.mark.parametrize("records", [True, False])
@pytest.mark.parametrize(("replay", "restamp"), [(False, False), (True, False), (True, True)])
def test_a_codex_fork_counts_only_what_it_adds(ctx, world, records, replay, restamp):
    parent = CodexTranscript(world, records=records)
    parent.responds(Tokens(100))
    forks = [parent.fork(replay=replay, restamp=restamp) for _ in range(2)]
    for fork in forks:
        fork.reports()
        fork.responds(Tokens(50))
        os.utime(fork.path, (0, 0))
    assert sessions(ctx) == {parent.id: (100, 0, 0, 0)} | {f.id: (50, 0, 0, 0) for f in forks}


def test_a_fork_of_a_deleted_thread_does_not_count_it_again(ctx, world):
    parent = CodexTranscript(world, records=False)
    parent.responds(Tokens(100))
    cost(ctx)
    parent.fork(replay=True).responds(Tokens(50))
    parent.path.unlink()
    assert total(ctx).input == 150


def test_other_homes_and_archived_threads_are_read(ctx, world):
    ClaudeTranscript(world).responds(Tokens(1))
    thread = CodexTranscript(world, records=False)
    thread.responds(Tokens(10))
    for name, variable in ((".claude", "CLAUDE_CONFIG_DIR"), (".codex", "CODEX_HOME")):
        ctx.env[variable] = str((world.home / name).rename(world.home / variable))
    assert total(ctx).input == 11
    home = world.home / "CODEX_HOME"
    (home / "sessions").rename(home / "archived_sessions")
    assert total(ctx).input == 11
    ctx.db.executescript("DELETE FROM cost_responses; DELETE FROM cost_files")
    assert total(ctx).input == 11


def test_a_response_has_its_most_output_at_its_first_time(ctx, world):
    session = ClaudeTranscript(world)
    session.responds(Tokens(1, 120), blocks=2)
    first, last = session.path.read_bytes().splitlines(keepends=True)
    session.path.write_bytes(first + last.replace(b"2026-11-02", b"2026-11-09") + first)
    assert total(ctx) == Tokens(1, 120)
    assert cost(ctx, since="2026-11-06").rows == []


def test_a_file_that_shrinks_is_rewritten_or_goes(ctx, world):
    session = ClaudeTranscript(world)
    session.responds(Tokens(1))
    first = session.path.read_bytes()
    session.responds(Tokens(10))
    assert total(ctx).input == 11
    session.path.write_bytes(first)
    assert total(ctx).input == 11
    session.path.write_bytes(b"")
    session.responds(Tokens(100), length=5000)
    assert total(ctx).input == 111
    session.path.unlink()
    assert total(ctx).input == 111


def test_damaged_lines_cost_only_themselves(ctx, world):
    session = ClaudeTranscript(world)
    session.responds(Tokens(1))
    row = session.path.read_bytes()
    junk = [b"\xff\x00", b"[]", b"null", b"{", b"", b'{"a":' * 100_000, row[:200]]
    absurd = row.replace(b"msg_", b"msg_a").replace(b'"input_tokens":1', b'"input_tokens":-5')
    far_off = row.replace(b"msg_", b"msg_d").replace(b"2026-11-02", b"9999-12-31")
    cut_emoji = row.replace(b"msg_", b"msg_b").replace(b"The test", b"\\ud83d")
    spaced = json.dumps(json.loads(row.replace(b"msg_", b"msg_c")), sort_keys=True).encode()
    session.path.write_bytes(b"\n".join([*junk, absurd, far_off, cut_emoji, row, spaced]))
    os.mkfifo(session.path.with_name("pipe.jsonl"))
    assert total(ctx).input == 3


def test_a_15_mb_line_and_a_long_file_in_bounded_memory(ctx, world, monkeypatch):
    monkeypatch.setattr(reader, "PIECE_BYTES", 1 << 20)
    monkeypatch.setattr(tables, "ROWS_PER_WRITE", 3)
    session = ClaudeTranscript(world)
    session.responds(Tokens(5), length=15_000_000)
    assert total(ctx).input == 5
    for _ in range(200):
        session.responds(Tokens(1), length=100_000)
    tracemalloc.start()
    assert total(ctx).input == 205
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_scans_at_the_same_time(box, ctx, world):
    world.fill(3_000_000)

    def scan(_):
        own = assembly.context(box.env)
        try:
            return total(own)
        finally:
            own.close()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(scan, range(4))) == {Tokens(**world.total)}


def test_what_no_transcript_lists_is_outside_the_totals(ctx, world):
    parent = ClaudeTranscript(world)
    parent.responds(Tokens(1_000_000))
    parent.exits(unlisted=Tokens(250_000), usd=5)
    fork = parent.fork()
    fork.responds(Tokens(1_000_000))
    fork.exits(unlisted=Tokens(), usd=9)
    fork.responds(Tokens(7))  # Resumed.
    report = cost(ctx)
    assert (report.total.input, report.unlisted.input) == (2_000_007, 250_000)
    assert report.unlisted.usd == pytest.approx(1)
    assert cost(ctx, since="2026-11-01").unlisted == report.unlisted
    assert cost(ctx, since="2026-11-04").unlisted.input == 0


COUNTS = st.builds(Tokens, st.integers(1, 9999), *[st.integers(0, 9999)] * 3)
MOVES = ["claude", "codex", "old codex", "respond", "respond", "subagent", "fork", "scan", "torn"]


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from(MOVES), st.integers(0, 99), COUNTS), min_size=12, max_size=30
    )
)
def test_any_history_read_at_any_moments(steps):
    with tempfile.TemporaryDirectory() as home:
        world, ctx = Transcripts(Path(home)), assembly.context({"HOME": home})
        ctx.connection = store.in_memory(ctx.schema)
        files = [ClaudeTranscript(world)]
        files[0].responds(Tokens(1))
        for move, number, counts in steps:
            file = files[number % len(files)]
            agent = "claude" if isinstance(file, ClaudeTranscript) else "codex"
            if move == "scan":
                assert sessions(ctx) == truth(world)
                continue
            if move == "claude":
                file = ClaudeTranscript(world)
            elif move.endswith("codex"):
                file = CodexTranscript(world, records=move == "codex")
            elif move == "subagent":
                file = file.subagent()
            elif move == "fork":
                file = file.fork(**{} if agent == "claude" else {"replay": number % 3 > 0})
            file.responds(counts)
            files.append(file)
            if move == "torn":
                whole = file.path.read_bytes()
                file.path.write_bytes(whole[: -1 - number * 5])
                spend.refresh(ctx, agent, str(file.path))
                file.path.write_bytes(whole)
        assert sessions(ctx) == truth(world)
        ctx.close()


def test_the_kept_sums_of_a_past_day_follow_late_rows_and_new_prices(box, ctx, world):
    ctx.clock = lambda: world.now + 3 * 86400
    session = ClaudeTranscript(world)
    session.responds(Tokens(10, 120), blocks=3)
    whole = session.path.read_bytes()
    session.path.write_bytes(whole.splitlines(keepends=True)[0])
    assert total(ctx) == (10, 4, 0, 0)
    assert ctx.db.execute("SELECT count(*) FROM cost_days").fetchone() == (1,)
    session.path.write_bytes(whole)
    assert total(ctx) == (10, 120, 0, 0)
    session.responds(Tokens(5, 5))
    assert total(ctx) == (15, 125, 0, 0)
    (model,) = (row.key for row in cost(ctx, by="model").rows)
    box.configure(f'[prices."{model}"]\ninput = 1000\noutput = 1000\n')
    assert cost(ctx).total.usd == 0.14
