"""Each expected value is worked out by hand from the few records above it."""

from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from rig.transcripts import ClaudeTranscript, CodexTranscript, Tokens
from tests.features.impact.conftest import HOUR, NOW, costing, on
from watchbill.adapters.agents import reading
from watchbill.adapters.agents.reading import Reading, Reason, Status
from watchbill.adapters.agents.usage import Origin
from watchbill.core.caller import Caller
from watchbill.features.cost.attribution import Stint
from watchbill.features.impact import behind, classes
from watchbill.features.impact.collecting import transcripts
from watchbill.features.judge import records as judge
from watchbill.features.mate import table as mate_table
from watchbill.features.mate import wording
from watchbill.features.mate.model import QUEUED, SKIPPED, Mate
from watchbill.features.sessions import rules, table
from watchbill.features.sessions.model import Memory, Session, Source
from watchbill.features.watchdog.acting import GO_ON
from watchbill.features.workers.briefing import briefs
from watchbill.features.workers.spending import stints

approx = pytest.approx
HAND_OVER = "[watchbill] You are the worker on it."


def works(study, log, start, minutes, prompt="Do it"):
    """A response every five minutes, each for a dollar."""
    study.at(start)
    if prompt:
        log.is_prompted(prompt)
    for minute in range(0, minutes + 1, 5):
        study.at(start + minute * 60)
        log.responds(*costing(1))


def turn(study, log, moment, usd, prompt="Do it", *origin):
    study.at(moment)
    log.is_prompted(prompt, *origin)
    log.responds(*costing(usd))


def test_busy_time_touch_time_and_leverage(study):
    old, claude = ClaudeTranscript(study.world), ClaudeTranscript(study.world)
    works(study, old, on(4), 10)
    works(study, claude, on(12), 30)
    works(study, claude.subagent(), on(12), 15, "From its parent")
    works(study, claude, on(12, 9, 30) + 301, 15)  # That gap is a second too long.
    codex = CodexTranscript(study.at(on(19)).world)
    works(study, codex, on(19), 60)
    works(study, codex.subagent(), on(19), 30, "From its parent")
    works(study, ClaudeTranscript(study.world), on(19), 30, HAND_OVER)
    works(study, claude, on(26), 60)
    claude.fork()
    codex.fork(replay=True)

    figures = study.figures()

    assert study.series("Agents busy") == {"Busy": [None, approx(1 / 6), 1, 2, 1]}
    assert (figures["busy"].value, figures["touch"].value) == (1.5, approx(3 / 60))
    leverage = figures["leverage"]
    assert (leverage.value, leverage.range, leverage.sample) == (approx(30), approx((15, 60)), 2)
    assert (leverage.baseline.value, leverage.baseline.weeks) == (approx(5), 1)
    assert "2 minutes" in leverage.assumption
    assert not figures["busy"].assumption


def test_only_what_the_user_typed_is_touch_time(study):
    log = ClaudeTranscript(study.at(on(11)).world)
    log.opens()
    log.is_prompted("Typed")
    log.is_prompted("Typed into an older release", "")
    log.is_told_in_mid_turn("Typed while it works")
    log.is_told_in_mid_turn("<task-notification>", "task-notification")
    log.gets_result(10)
    log.is_prompted("Scheduled", "", isMeta=True, scheduledTaskId="1")
    log.is_prompted("A summary", "", isCompactSummary=True)
    for text in ("<command-name>/model", "<local-command-stdout>", "[Request interrupted by user]"):
        log.is_prompted(text, "")

    assert study.series("Your touch time")["Touch time"][2] == approx(3 * 2 / 60)


def test_a_transcript_that_grows_or_is_deleted_counts_as_if_read_at_once(study):
    log = ClaudeTranscript(study.world)
    works(study, log, on(11), 30)
    study.report(on(11, 9, 31))
    works(study, log, on(11, 9, 35), 25, prompt="")
    report = study.report()
    log.path.unlink()

    assert (report.figures["busy"].value, report.figures["total"].value) == (0.5, 13)
    assert study.report() == report


def test_cost_by_week_by_pr_and_by_item_adds_up(study):
    study.connect()
    for day in (12, 19, 20, 21, 26):
        study.merged(on(day))
    study.at(on(12))
    shipped, dropped, looked = (
        study.task("Shipped"),
        study.task("Dropped"),
        study.task("Looked", type="investigate"),
    )
    study("item report", shipped, "Done", result=["acme/api#1"])
    study.service_shows("mypr:acme/api#1", "merged")
    study("item move", dropped, "dropped")
    worker, shared = ClaudeTranscript(study.world), CodexTranscript(study.world)
    turn(study, worker, on(4), 100)
    turn(study, worker, on(12), 6, HAND_OVER)
    worker.subagent().responds(*costing(2))
    for hour, usd in ((8, 1), (10, 3), (12, 5), (21, 7)):
        turn(study, shared, on(19, hour), usd)
    stints.add(study.ctx.db, Stint(worker.id, shipped, 0, None, own=True))
    stints.add(study.ctx.db, Stint(shared.id, dropped, on(19, 9), on(19, 11), own=False))
    stints.add(study.ctx.db, Stint(shared.id, looked, on(19, 11), None, own=False))

    figures = study.figures()

    values = {key: each.value for key, each in figures.items()}
    assert (values["cost"], values["cost-per-pr"], figures["cost"].baseline.value) == (12, 6, 100)
    assert (values["attributed"], values["unattributed"], values["total"]) == (16, 8, 24)
    assert values["total"] == study("cost", since="2027-01-11").total.usd
    assert values["cost-per-item"] == 5
    assert study.lines("By outcome") == [
        ["merged", 1, 8, 0.25, 8],
        ["open", 1, 5, 0, 5],
        ["dropped", 1, 3, 0, 3],
    ]
    assert study.lines("By kind") == [["task", 3, 5, 0.125, 16]]
    assert ["investigate", 1, 5, 0, 5] in study.lines("By task type")
    assert study.lines("The dearest items")[0] == ["Shipped", "merged", "acme/api#1", 0.25, 8]


@pytest.mark.parametrize("agent", [ClaudeTranscript, CodexTranscript])
def test_a_subagent_stays_with_the_item_that_started_it(study, agent):
    first, second = study.at(on(12, 8)).task("First"), study.task("Second")
    log = agent(study.world)
    stints.add(study.ctx.db, Stint(log.id, first, on(12, 8), on(12, 9, 10), own=False))
    stints.add(study.ctx.db, Stint(log.id, second, on(12, 9, 10), None, own=False))
    study.at(on(12))
    helper = log.subagent()
    works(study, helper, on(12), 0, "")
    study.report(on(12, 9, 1))
    works(study, helper, on(12, 9, 5), 30, "")
    turn(study, log, on(12, 9, 20), 3)

    assert [(it[0], it[-1]) for it in study.lines("The dearest items")] == [
        ("First", 8),
        ("Second", 3),
    ]
    by_item = study("cost", by="item", since="2027-01-12T09:16").rows
    assert {row.key: row.usd for row in by_item} == {first: 4, second: 3}


def test_turns_before_a_report_belong_to_its_item_for_eight_hours(study):
    task, log = study.at(on(12, 0)).task(), ClaudeTranscript(study.world)
    for hour, usd in ((1, 1), (9, 2), (15, 4), (17, 8)):
        turn(study, log, on(12, hour), usd)
    seen = Reading(status=Status.BUSY, conversation=log.id)
    own = Session(id="s1", agent="claude", source=Source.AGENT, name="own", since=0, reading=seen)
    table.save(study.ctx.db, own, Memory())
    study.ctx.known_caller = Caller("claude", "s1")
    study.then(on(12, 16), "item report", task, "Done")

    figures = study.figures()

    assert (figures["attributed"].value, figures["unattributed"].value) == (6, 9)


def test_a_model_with_no_price_is_named_and_priced_once_it_has_one(study):
    log = ClaudeTranscript(study.at(on(4)).world)
    log.responds(Tokens(1), "mystery")
    study.at(on(12))
    log.responds(Tokens(1_000_000), "mystery")

    figures = study.figures()
    assert (figures["total"].value, figures["cost"].value) == (None, None)
    assert ("mystery" in figures["total"].missing, figures["tokens"].value) == (True, 1_000_000)

    study.at(on(12, 10))
    log.responds(*costing(2))
    assert "At least: no price is known for mystery" in study.figures()["total"].assumption
    assert "At least" not in study.figures(on(13))["overhead"].assumption  # A share could fall.
    cost, (week,) = study.figures()["cost"], study("impact", week="2027-01-12")
    assert (cost.value, cost.baseline, week.figures[-1].before) == (1, None, None)
    study.configure("prices.mystery.input = 3")
    assert study.figures()["total"].value == 5


def test_overhead_and_the_context_of_a_turn(study):
    log, ours = ClaudeTranscript(study.world), "[From watchbill, not from the user] [watchbill]"
    turn(study, log, on(15), 3)
    turn(study, log, on(15, 10), 3, f"{ours} Check-in, about no one item.")
    turn(study, log, on(25), 12)
    log.subagent().responds(*costing(2))
    turn(study, log, on(25, 10), 1, f"{ours} 3 events. Tell the user.")
    turn(study, log, on(25, 11), 2, "<task-notification>", "task-notification")
    log.responds(Tokens(500_000), "flat")
    turn(study, log, on(25, 12), 2, "Hello", "peer")
    judge.add(study.at(on(26)).ctx, "triage", "claude", judge.RUNNING, 0.5)

    figures = study.figures()

    assert (figures["overhead"].value, figures["overhead"].before) == (6 / 20, 0.5)
    assert (figures["overhead-turn"].value, figures["overhead-turn"].sample) == (1.5, 4)
    assert {name: weeks[-1] for name, weeks in study.series("Overhead by class").items()} == {
        classes.SUMMARY: 1,
        classes.NOTIFICATION: 2.5,
        classes.MESSAGE: 2,
        classes.JUDGEMENT: 0.5,
    }
    turns = study.then(NOW, "impact", change="2027-01-21")[0].figures
    assert [(it.value, it.before) for it in turns] == [*[(100_000, 100_000)] * 2, (0.3, 0.5)]
    assert turns[0].sample == 4
    records = study("impact", change="2027-01-21", behind="context").lines
    assert [line.cells[-1] for line in records] == [100_000] * 4


def test_a_tally_of_the_mate_opens_its_records(study):
    for day, count in ((19, 1), (25, 2), (26, 4)):
        mate_table.log(study.ctx.db, on(day), {QUEUED: count, SKIPPED: 8})

    records = study.then(NOW, "impact", internals=True, behind="events-queued")

    assert [line.cells for line in records.lines] == [[on(26), 4], [on(25), 2]]


def test_a_repo_and_a_kind_open_only_their_own_records(study):
    task, (worker, other) = study.at(on(25)).task(), (ClaudeTranscript(study.world) for _ in "ab")
    study("item report", task, "Done", result=["acme/api#1"])
    stints.add(study.ctx.db, Stint(worker.id, "mypr:acme/api#1", 0, None, own=True))
    works(study, worker, on(25), 30)
    works(study, other, on(25), 10)

    def opened(sections, title, row):
        grid = next(it for each in sections for it in each.grids if it.title == title)
        link = next(line.link for line in grid.lines if line.cells[0] == row)
        return behind.of(study.ctx, link).lines

    (session,) = opened(study.report().sections, "Busy time by repo", "acme/api")
    assert session.cells == [worker.id, on(25), 1800]
    assert [line.link for line in opened(study("stats"), "By kind", "task")] == [task]
    assert len(study("stats", behind="opened").lines) == 2


def test_each_of_watchbills_own_prompts_has_its_class(ctx):
    worker, lead = SimpleNamespace(is_ours=True), "[From watchbill, not from the user] "
    prompts = {
        briefs.update("task:1", "More"): classes.HAND_OVER,
        briefs.report_request(worker, "task:1"): classes.HAND_OVER,
        briefs.go_on("task:1"): classes.RESUME,
        wording.check_in(ctx, [], 0, [], 0): classes.CHECK_IN,
        wording.opening(ctx, Mate(opened_at=NOW)): classes.CHECK_IN,
        wording.summary(ctx, [], NOW): classes.SUMMARY,
        lead + GO_ON: classes.RESUME,
    }
    for text, name in prompts.items():
        assert classes.of(Origin.TYPED, text) == name
        assert text.startswith(lead) or classes.of(Origin.PEER, lead + text) == name
    other = "[From the codex session api, not from the user] [watchbill] Check-in"
    assert classes.of(Origin.TYPED, other) == classes.MESSAGE
    assert classes.of(Origin.TYPED, f"{GO_ON} What is [watchbill] for?") == classes.TYPED


def test_the_time_that_agents_waited_for_the_user_by_reason(study):
    log = ClaudeTranscript(study.world)
    session = Session(id="s1", agent="claude", source=Source.AGENT, name="api", since=on(11, 0))
    busy = Reading(status=Status.BUSY, conversation=log.id)

    def waiting(reason, title):
        return replace(busy, status=Status.WAITING, need=reading.need(reason, title))

    finished = replace(busy, status=Status.IDLE, need=reading.finished("Done"))
    limited = replace(busy, status=Status.FAILED, need=reading.failed(Reason.LIMIT, "Limit"))
    for moment, seen in [
        (on(11, 9), waiting(Reason.PERMISSION, "One")),
        (on(11, 9, 10), waiting(Reason.PERMISSION, "Two")),
        (on(11, 9, 30), busy),
        (on(11, 19), waiting(Reason.QUESTION, "Overnight")),
        (on(12, 9), busy),
        (on(12, 10), finished),
        (on(12, 11), busy),  # The user's next prompt.
        (on(12, 12), finished),
        (on(12, 15), busy),  # One of watchbill's.
        (on(12, 16), limited),
        (on(12, 18), busy),
        (on(13, 9), waiting(Reason.DIALOG, "Still open")),
    ]:
        session = rules.advance(session, seen, moment)
        for _ in range(2):
            table.save(study.ctx.db, session, Memory())
    turn(study, log, on(12, 11), 1)
    turn(study, log, on(12, 15), 1, HAND_OVER)

    assert study.lines("By reason") == [
        ["Question", 1, 14 * HOUR, 14, 2],
        ["Finished turn", 1, HOUR, 1, 1],
        ["Permission", 2, 900, 0.5, 0.5],
    ]
    figures = study.figures()
    assert (figures["waiting"].value, figures["waiting"].sample) == (approx(3.5), 1)
    assert figures["wait"].value == 2400
    study.configure('day.start = "09:15"')
    assert ["Permission", 2, 900, 0.5, 0.25] in study.lines("By reason")


def test_busy_time_over_sunday_midnight_falls_in_both_weeks(study):
    works(study, ClaudeTranscript(study.world), on(11, 0), 0)
    works(study, ClaudeTranscript(study.world), on(17, 23, 45), 45)

    assert study.series("Agents busy") == {"Busy": [None, None, 0.25, 0.5, 0]}


def test_every_batch_of_conversations_is_shared_out(study, monkeypatch):
    monkeypatch.setattr(transcripts, "AT_A_TIME", 2)
    for usd in (1, 2, 4, 8, 16):
        turn(study, ClaudeTranscript(study.world), on(12, usd), usd)

    assert study.figures()["total"].value == 31
