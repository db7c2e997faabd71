"""What other features ask of cost, and what they tell it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.transcripts import START, ClaudeTranscript, CodexTranscript, Tokens
from watchbill.adapters.agents.reading import Reading, Status
from watchbill.core.feature import Feature
from watchbill.features.cost import jobs, reader, spend
from watchbill.features.cost.attribution import Holdings, Stint, spans
from watchbill.features.cost.operations import cost
from watchbill.features.ledger import book
from watchbill.features.sessions import table
from watchbill.features.sessions.model import Memory, Session, Source

HOUR = 3600


@pytest.mark.parametrize(
    ("agent", "kind"), [("claude", ClaudeTranscript), ("codex", CodexTranscript)]
)
def test_refresh_reads_one_conversation_and_only_when_it_gains(
    ctx, world, agent, kind, monkeypatch
):
    mine, other = kind(world), kind(world)
    mine.responds(Tokens(1))
    other.responds(Tokens(100))
    spend.refresh(ctx, agent, str(mine.path))
    world.now += 40 * 24 * HOUR
    mine.subagent().subagent().responds(Tokens(10))
    spend.refresh(ctx, agent, str(mine.path))
    spent = spend.of_conversations(ctx, [mine.id, other.id])
    assert (spent[mine.id].input, spent[other.id]) == (11, spend.Spend())
    assert spend.of_conversations(ctx, [mine.id], since=START + HOUR)[mine.id].input == 10
    assert spend.between(ctx, START, START + HOUR).input == 1
    writes = ctx.writes
    monkeypatch.delattr(reader, "read")
    spend.refresh(ctx, agent, str(mine.path))
    assert ctx.writes == writes


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "unheard-of"])
@pytest.mark.parametrize("transcript", ["", "missing.jsonl"])
def test_nothing_to_refresh(ctx, agent, transcript):
    spend.refresh(ctx, agent, transcript)
    assert spend.between(ctx, 0, 2 * START) == spend.Spend()


def test_the_context_is_the_main_threads(ctx, world):
    session, times = ClaudeTranscript(world), []
    for size in (500, 90, 300, 400):
        times.append(world.now)
        session.responds(Tokens(10, 999, 20, size - 30))
    session.subagent().responds(Tokens(5))
    cost(ctx)
    assert spend.context_size(ctx, session.id, 300) == (400, times[2])
    assert spend.context_size(ctx, session.id, 401) == (400, None)
    assert spend.context_size(ctx, "unknown", 1) == (0, None)


def test_the_quota_is_the_fullest_window_that_has_not_reset(ctx, world):
    thread = CodexTranscript(world)
    thread.reports(primary=(99, START + HOUR))
    world.now += 60
    thread.reports(primary=(85, START + HOUR), secondary=(7, START + 9 * HOUR))
    ctx.clock.now = START
    assert "plan is 85% used, and resets in 1h" in cost.show(cost(ctx), ctx)[-1]
    assert spend.quota(ctx, "claude") is None
    ctx.clock.now = START + HOUR
    assert spend.quota(ctx, "codex") == spend.Quota(7, START + 9 * HOUR)
    ctx.clock.now = START + 9 * HOUR
    assert spend.quota(ctx, "codex") is None


def test_each_response_belongs_to_one_item(ctx, world):
    worker, user = ClaudeTranscript(world), ClaudeTranscript(world)
    for hours, count in ((0, 1), (2, 10), (4, 100), (8.5, 1000), (20, 10_000)):
        world.now = START + hours * HOUR
        worker.subagent().responds(Tokens(count))
        user.responds(Tokens(output=count))

    class Held(Holdings):
        def stints(self, ctx):
            return [
                Stint(worker.id, "own", START + HOUR, START + 3 * HOUR, own=True),
                Stint(worker.id, "aside", START + 3 * HOUR, None, own=False),
                Stint(user.id, "long", START + HOUR, None, own=False),
                Stint(user.id, "brief", START + 3 * HOUR, START + 5 * HOUR, own=False),
            ]

    ctx.features = [*ctx.features, Feature("holder", extensions=[Held()])]
    report = cost(ctx, by="item")
    assert {row.key: (row.input, row.output) for row in report.rows} == {
        "own": (11_110, 0),
        "long": (0, 1010),
        "brief": (0, 100),
        "unattributed": (1, 10_001),
    }
    assert report.total == cost(ctx).total


def test_an_item_is_shown_by_its_short_id_and_title(ctx, world):
    session = ClaudeTranscript(world)
    session.responds(Tokens(5))
    with book.writing(ctx) as ledger:
        task = ledger.create("task:2026-11-03/abcdefgh", title="Fix login")

    class Held(Holdings):
        def stints(self, ctx):
            return [Stint(session.id, task.id, 0, None, own=True)]

    ctx.features = [*ctx.features, Feature("holder", extensions=[Held()])]
    (row,) = cost(ctx, by="item").rows
    assert (row.key, row.name) == (task.id, "abcdefgh Fix login")


def test_an_item_has_all_of_each_conversation_launched_for_it(ctx, world):
    workers = [ClaudeTranscript(world), ClaudeTranscript(world)]
    workers[0].responds(Tokens(1), "home-made")
    world.now += 72 * HOUR
    for each in workers:
        each.responds(Tokens(1_000_000), "claude-haiku-4-5")

    class Held(Holdings):
        def stints(self, ctx):
            return [Stint(each.id, "task", 0, None, own=True) for each in workers]

    ctx.features = [*ctx.features, Feature("holder", extensions=[Held()])]
    (row,) = cost(ctx, by="item").rows
    assert (row.key, row.input, row.usd, row.unpriced) == ("task", 2_000_001, 2, ("home-made",))
    (row,) = cost(ctx, by="item", since="2026-11-04").rows
    assert (row.input, row.unpriced) == (2_000_000, ())


MOMENTS = st.integers(0, 20 * HOUR)
STINTS = st.builds(Stint, st.just("c"), st.text("ab"), MOMENTS, st.none() | MOMENTS, st.booleans())


@given(st.lists(STINTS, max_size=6))
def test_spans_leave_no_gap_and_never_overlap(stints):
    _, starts, ends = zip(*spans(stints), strict=True)
    assert (*starts, float("inf")) == (0, *ends)


def test_the_job_reads_live_sessions_while_they_are_active(ctx, world):
    live, follower = ClaudeTranscript(world), jobs.Follower()
    ClaudeTranscript(world).responds(Tokens(1000))

    def becomes(status, at):
        reading = Reading(status=status, transcript=str(live.path))
        common = {"id": "s", "agent": "claude", "source": Source.AGENT, "name": "s", "since": at}
        table.save(ctx.db, Session(**common, reading=reading, active_at=at), Memory())

    def after_a_response():
        live.responds(Tokens(1))
        follower.run(ctx)
        return spend.between(ctx, 0, 2 * START).input

    becomes(Status.BUSY, 1)
    assert [after_a_response(), after_a_response()] == [1, 2]
    becomes(Status.IDLE, 2)
    assert [follower.run(ctx), follower.run(ctx)] == [jobs.ACTIVE_SECONDS, None]
    assert after_a_response() == 2
    becomes(Status.EXITED, 3)
    assert after_a_response() == 4
