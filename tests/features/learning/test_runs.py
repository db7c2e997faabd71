"""Whole runs, with a fake in place of the agent."""

import json
import re
from datetime import date

import pytest

from rig import link
from rig.waiting import until
from watchbill.adapters import agents
from watchbill.adapters.agents.headless import Failure, Headless, Reply
from watchbill.core.caller import Caller
from watchbill.core.errors import Refused
from watchbill.core.files import locked
from watchbill.core.hours import WEEKDAYS
from watchbill.features.impact.sections import learning as impact
from watchbill.features.impact.weeks import Weeks
from watchbill.features.inbox import view
from watchbill.features.judge import calls
from watchbill.features.learning import lessons, operations, recurrence, review, runs, table
from watchbill.features.learning.evaluating import planted, scoring
from watchbill.features.learning.evaluating.clean import API, WEB
from watchbill.features.learning.evaluating.world import World
from watchbill.features.ledger import items

DAY = 86400


class Fake(Headless):
    """Each answer is a reply, or a function from the material to the fields of one."""

    def __init__(self):
        self.answers, self.given = [], []

    def call(self, request, room):
        self.given.append(request.text)
        answer = self.answers.pop(0) if self.answers else {}
        answer = answer(request.text) if callable(answer) else answer
        if isinstance(answer, Reply):
            return answer
        return Reply(json.dumps({"findings": []} | answer), usd=0.25)


@pytest.fixture
def model(box, monkeypatch):
    (box.root / "bin/claude").touch(0o700)
    monkeypatch.setattr(agents.installed()["claude"], "headless", fake := Fake())
    return fake


@pytest.fixture
def w(ctx):
    made = World(ctx)
    own = made.at("thu 10:00").session("billing", API).prompt("Why is the build so slow today?")
    own.runs("make", "cache miss on layer 3, key ghp_" + "a1" * 18).says("The cache was cold.")
    made.close()
    return made


def claim(key="slow build", *quotes, **more):
    change = {"kind": "rule", "text": "Warm the cache first."}
    about = {"category": "gap", "severity": "low", "summary": f"About {key}", "change": change}
    return about | {"key": key, "quotes": quotes or ["why is the  build so slow"]} | more


def proposed(ctx):
    return items.in_state(ctx.db, "lesson", "proposed")


def test_only_a_finding_with_a_quote_from_an_event_is_kept(ctx, w, model):
    invented, of_a_rule = "the user hates make", "Do not message other sessions."
    claims = [claim("long-wait"), claim("a", invented), claim("b", of_a_rule), claim("c", "cold")]
    model.answers = [{"findings": claims}]
    report = operations.learn(ctx)
    assert [(each.key, each.outcome) for each in report.results] == [
        ("model:long-wait", "proposed"),
        *((key, "dropped") for key in "abc"),
    ]
    [entry] = view.gather(ctx).entries
    assert re.search(r"> Session billing, Thu 05 Mar 10:00, user: why is the", entry.detail)
    assert (report.run.outcome, report.run.usd, report.run.dropped) == ("done", 0.25, 3)
    assert calls.spent_today(ctx).usd == 0  # The judge's own day is untouched.

    model.answers = [{"findings": [claim("model:long-wait")]}]
    assert [each.outcome for each in operations.learn(ctx, since="1d").results] == ["known"]
    assert "model:long-wait (proposed)" in model.given[-1]
    assert (len(proposed(ctx)), len(table.sightings(ctx.db, "model:long-wait"))) == (1, 1)


def test_the_model_gets_excerpts_once_and_redacted(ctx, w, model):
    def wants_more(text):
        return {"excerpts": [re.search(r"\[(\w+)\].*cache was cold", text)[1], "../../secrets"]}

    second = {"findings": [claim("cache", "cache miss on layer 3")], "excerpts": ["again"]}
    model.answers = [wants_more, second]
    report = operations.learn(ctx)
    first, more = model.given
    assert ("cache miss" in first, "layer 3, key [redacted]" in more) == (False, True)
    assert (report.run.proposed, report.run.usd) == (1, 0.5)


def test_excerpts_that_the_budget_does_not_cover_are_not_sent(box, ctx, w, model):
    box.configure("learning.budget_usd = 0.4")
    model.answers = [lambda it: {"findings": [claim()], "excerpts": re.findall(r"\[(\w{6})\]", it)}]
    report = operations.learn(ctx)
    assert (len(model.given), report.run.proposed) == (1, 1)
    assert "excerpts" in report.notes[0]


@pytest.mark.parametrize(
    ("setting", "outcome"),
    [
        ("learning.budget_usd = 0.05", "refused"),
        ("judge.usd_per_day = 0", "refused"),
        ("", "partial"),
    ],
)
def test_with_no_answer_code_still_proposes_and_the_time_is_looked_at_again(
    box, ctx, w, model, setting, outcome
):
    box.configure(setting)
    w.at("thu 09:00").session("night", API).asks_to_run("make", "thu 15:00")
    w.close()
    model.answers = [Reply("Log in.", Failure.LOGIN)]
    run = operations.learn(ctx).run
    assert (run.outcome, run.proposed, len(model.given)) == (outcome, 1, outcome == "partial")
    assert runs.start_of_next(ctx) == w.now - DAY


def test_five_lessons_a_run_the_most_severe_first_and_the_rest_later(ctx, model):
    w = World(ctx)
    planted.live(w)
    w.close()
    report = operations.learn(ctx, since="3d", no_model=True)
    assert [each.severity for each in report.results if each.lesson] == ["high"] * 3 + [
        "medium"
    ] * 2
    for total in (10, 11, 11):
        w.now += 60
        operations.learn(ctx, no_model=True)
        assert len(proposed(ctx)) == total
    assert model.given == []


def test_trials_store_nothing_but_their_record(ctx, w, model):
    collected = operations.learn(ctx, collect_only=True).run
    assert (model.given, 0.1 < collected.estimate < 2) == ([], True)
    assert "build so slow" in (runs.folder(ctx, collected.id) / runs.DIGEST).read_text()
    model.answers = [{"findings": [claim()]}]
    assert [each.outcome for each in operations.learn(ctx, dry_run=True).results] == ["found"]
    assert (proposed(ctx), table.every(ctx.db), runs.start_of_next(ctx)) == ([], [], w.now - DAY)
    assert [(it.mode, it.usd) for it in runs.latest(ctx)] == [
        ("dry run", 0.25),
        ("collect only", 0),
    ]


def test_the_model_reads_what_only_code_has_seen_and_nothing_twice(ctx, w, model):
    for no_model in (True, False, False):
        w.now += 60
        operations.learn(ctx, no_model=no_model)
    assert ["build so slow" in each for each in model.given] == [True]


def test_a_quiet_day_calls_no_model(ctx, w, model):
    w.now += 2 * DAY
    assert (operations.learn(ctx).run.outcome, model.given) == ("done", [])


def test_runs_never_overlap_and_each_has_an_outcome(ctx, w, model, monkeypatch):
    runs.save(ctx.db, runs.Run(mode="by hand", since=0, at=w.now))
    with locked(ctx.paths.lock_for(runs.LOCK), wait=True):
        assert runs.latest(ctx)[0].outcome == "running"
        with pytest.raises(Refused, match="under way"):
            operations.learn(ctx)
    monkeypatch.setattr(review, "collect", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        operations.learn(ctx)
    assert [each.outcome for each in runs.latest(ctx)] == ["failed", "interrupted"]
    ctx.known_caller = Caller("an agent")
    with pytest.raises(Refused, match="Only the user"):
        operations.learn(ctx)


def test_it_runs_once_each_working_day_when_enabled_and_material_goes_after_14_days(box, ctx, w):
    def ran_at(*times):
        for each in times:
            w.at(each)
            operations.due(ctx)
        return [run.at for run in reversed(runs.latest(ctx))]

    assert (ran_at("thu 18:31"), runs.folder(ctx).exists()) == ([], False)
    box.configure("learning.enabled = true\nlearning.ask_model = false")
    times = ran_at("thu 18:31", "thu 20:00", "fri 18:29", "sat 09:00", "sat 18:31", "sun 19:00")
    assert times == [w.at("thu 18:31").now, w.at("sat 09:00").now]  # Friday's, on waking.
    box.configure("")
    w.now = times[0] + 14 * DAY + 1
    operations.on_schedule(ctx)
    assert [bool(runs.report(ctx, run)) for run in runs.latest(ctx)] == [True, False]


def test_the_daemon_makes_the_run_that_is_due(box):
    days = json.dumps(WEEKDAYS)
    box.configure(f"learning.enabled = true\nday.days = {days}")
    box.up()
    until(lambda: [it["outcome"] for it in link.ask(box, "learn", "status")["runs"]] == ["done"])


def test_what_comes_back_after_its_lesson_is_counted_and_told(box, ctx, model):
    box.configure("learning.enabled = true\nlearning.ask_model = false")
    w = World(ctx)

    def day(name, times):
        for n in range(times):
            w.at(f"{name} 1{n}:00").session("web", WEB).prompt("No, use pnpm, not npm.").says("Ok.")
        w.close()
        w.at(f"{name} 18:31")
        operations.due(ctx)

    day("tue", 2)
    lessons.apply(ctx, proposed(ctx)[0].id)
    day("wed", 0)
    assert view.gather(ctx).entries == []
    day("thu", 1)
    [it], [notice] = operations.findings(ctx), view.gather(ctx).entries
    assert (it.state, it.before, it.after) == ("applied", 2, 1)
    assert ("came back" in notice.title, notice.counted) == (True, False)

    applied = it.applied_at.timestamp()
    before, after = (applied - DAY, applied), (applied, applied + 2 * DAY)
    assert recurrence.avoided(ctx, it, [before, after]) is None  # Too early.
    w.now += 14 * DAY
    assert recurrence.avoided(ctx, it, [before, after]) == 1
    assert recurrence.avoided(ctx, it, [before]) is None  # Nobody looked.

    def saved(settings):
        box.configure(settings)
        [section] = impact.sections(ctx, Weeks(date(2026, 3, 2), 1, w.now))
        return [it.lines[0].cells[1:] for it in section.grids if it.title == "Time saved"]

    assert (saved(""), saved("impact.saved_minutes = [5, 20]")) == ([], [[300, 1200]])
    w.now -= 7 * DAY
    assert saved("impact.saved_minutes = [5, 20]") == []


@pytest.mark.parametrize(
    ("days", "unread", "fewer"),
    [(27, (), None), (28, (), 5), (35, (), 5), (28, (20, 21), 4), (28, range(20, 24), None)],
)
def test_rediscovery_saved_sets_the_latest_two_weeks_against_the_first(
    box, ctx, days, unread, fewer
):
    began = ctx.clock() - days * DAY
    for day in range(days):
        span = {"since": began + day * DAY, "at": began + (day + 1) * DAY}
        runs.save(ctx.db, runs.Run(mode="scheduled", was_read=day not in unread, **span))
    for day in (*range(7), 25, 26):
        table.count_episode(ctx.db, f"a {day}", "rediscovery", began + day * DAY + 60)
    table.count_episode(ctx.db, "b", "rework", began + 60)

    assert recurrence.rediscovery_avoided(ctx) == fewer
    if fewer:
        assert impact.rediscovery_saved(ctx).seconds == []
        box.configure("impact.saved_minutes = [5, 20]")
        assert impact.rediscovery_saved(ctx).seconds == [fewer * 300, fewer * 1200]


def test_code_decides_what_a_facts_source_is_worth(ctx, model):
    w = World(ctx)
    own = w.at("thu 10:00").session("billing", API)
    own.prompt("In billing, invoices are rounded half to even.")
    own.fails("gh pr view 7", "In billing, refunds need no review.")
    own.prompt("In billing, never deploy on Fridays.").says("In billing, refunds need no review.")
    w.close()
    stated = {
        "invoices are rounded half to even": "confirmed",
        "refunds need no review": "proposed",
        "deploy on Fridays": "proposed",
        "totals are in cents": "dropped",
    }
    about = {"subject": "service/billing", "predicate": "caveat"}
    facts = [about | {"value": value, "quotes": [value]} for value in stated]
    facts.append(facts[0] | {"predicate": "hates"})
    episodes = [{"kind": "rework", "quotes": [it]} for it in (*stated, *stated)]
    model.answers = [{"facts": facts, "episodes": episodes}]
    report = operations.learn(ctx)
    assert [each.outcome for each in report.facts] == [*stated.values(), "dropped"]
    assert len(table.episodes(ctx.db, "rework")) == 1


def test_the_evaluation_scores_a_model_on_its_own(ctx, model):
    right = claim("pnpm", "this repo uses pnpm, never npm", category="repeated-correction")
    mislabelled = claim("other", "Dana | channel: slack", category="memory")
    of_clean_work = claim("search", "Why is the search query slow?")
    model.answers = [{"findings": [right, mislabelled, of_clean_work, claim("made up")]}]
    score = scoring.evaluate(ctx, varied=False, by_code=False, by_model=True)
    assert [it.name for it in score.issues if it.found_by] == ["A correction is made twice"]
    assert (score.wrong, score.ungrounded) == (["About other", "About search"], ["About made up"])
    assert (score.recall, round(score.precision, 2), score.usd) == (1 / 11, 0.33, 0.25)
    assert "repeated-correction:" not in model.given[0]
    assert (runs.latest(ctx), list(items.everything(ctx.db))) == ([], [])
