"""Dialogues between hooks, the other signals and the clock."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from watchbill.adapters.agents import reading, requests
from watchbill.adapters.agents.reading import Need, Reading, Reason, Status
from watchbill.features.sessions import rules, weighing
from watchbill.features.sessions.entries import entry_of
from watchbill.features.sessions.model import Memory, Session, Source
from watchbill.features.sessions.rules import Visit


def busy(turn="t1", **more):
    return Reading(status=Status.BUSY, conversation="c", turn=turn, **more)


def asks(command, turn="t1", call=""):
    need = replace(requests.command(command), call=call)
    return Reading(status=Status.WAITING, need=need, conversation="c", turn=turn)


def done(turn="t1", status=Status.IDLE):
    return Reading(status=status, need=reading.finished("Done"), conversation="c", turn=turn)


class Story:
    def __init__(self):
        self.now = 100.0
        self.session = Session(id="s", agent="a", source=Source.AGENT, name="api", since=0)
        self.memory, self.observed = Memory(), Reading(status=Status.IDLE, conversation="c")

    def sees(self, observed):
        self.now += 0.1
        self.observed = replace(observed, at=observed.at or self.now)
        return self.waits(0)

    def hears(self, foreseen):
        self.now += 0.1
        self.memory = weighing.hear(self.memory, "Hook", self.now, foreseen, self.observed.blind)
        return self.waits(0)

    def waits(self, seconds):
        self.now += seconds
        self.memory, shown = weighing.weigh(self.memory, self.observed, self.now)
        if shown:
            self.session = rules.advance(self.session, shown, self.now)
        return self.entry

    @property
    def entry(self):
        return entry_of(self.session, first_run=50)


@pytest.fixture
def story():
    began = Story()
    began.sees(busy())
    return began


def test_a_hook_shows_at_once_and_keeps_its_id_when_the_rest_catch_up(story):
    early = story.hears(asks("ls"))
    late = story.sees(asks("ls", call="1"))
    assert (early.id, early.since, early.detail) == (late.id, late.since, "ls")


def test_an_answer_by_key_needs_no_hook(story):
    story.hears(asks("ls"))
    assert story.sees(busy()) is None


def test_a_hook_that_nothing_confirms_lapses(story):
    assert story.hears(asks("ls"))
    assert story.waits(weighing.LEAD_SECONDS) is None


def test_where_only_hooks_can_tell_one_holds_until_the_transcript_advances(story):
    story.sees(busy(blind=True))
    story.hears(asks("ls"))
    assert story.waits(3600)
    assert story.sees(busy(blind=True)) is None


def test_a_prompt_queued_behind_a_dialog_does_not_hide_it(story):
    entry = story.sees(asks("ls"))
    assert story.hears(busy()) == entry


def test_the_same_command_asked_again_is_another_entry_in_the_same_wait(story):
    first, second = story.sees(asks("ls", call="1")), story.sees(asks("ls", call="2"))
    assert first.id != second.id
    assert first.since == second.since


def test_a_finished_turn_stays_itself_through_background_work_and_menus(story):
    entry = story.hears(done(status=Status.SHELL))
    ended = replace(done(), at=story.now - 0.05)
    assert story.sees(ended).id == entry.id
    story.sees(Reading(status=Status.WAITING, need=Need(Reason.DIALOG, "Menu"), conversation="c"))
    story.sees(busy())  # A slash command.
    again = story.sees(ended)
    assert (again.id, again.since) == (entry.id, entry.since)


def test_a_turn_recorded_after_its_hook_stays_itself_through_a_flicker_of_work(story):
    entry = story.hears(done())
    recorded = replace(done(), at=story.now + 0.05)
    story.sees(recorded)
    story.sees(busy())
    assert story.sees(recorded).id == entry.id


def test_a_whole_turn_between_two_looks_is_a_new_entry(story):
    first, second = story.sees(done("t1")), story.sees(done("t2"))
    assert (first.id != second.id, first.since < second.since) == (True, True)


def test_signals_that_disagree_change_nothing_until_they_have_lasted(story):
    assert story.sees(replace(done(), doubtful=True)) is None
    first = story.waits(weighing.DOUBT_SECONDS + 0.01)
    assert first
    assert story.sees(replace(done("t2"), doubtful=True)) == first  # Each must last by itself.


def test_a_turn_from_before_the_first_run_is_listed_but_not_counted(story):
    assert story.sees(replace(done(), at=10)).counted is False
    assert story.sees(replace(asks("ls", "t2"), at=20)).counted is True


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=3), min_size=1, max_size=5), st.data())
def test_no_late_or_repeated_hook_revives_anything(turns, data):
    story, fired = Story(), []
    for number, commands in enumerate(turns):
        turn = f"t{number}"
        steps = [
            busy(turn),
            *(s for c in commands for s in (asks(c, turn), busy(turn))),
            done(turn),
        ]
        for step in steps:
            if data.draw(st.booleans()):
                story.hears(step)
            entry = story.sees(step)
            assert (entry and entry.title) == (step.need and step.need.title)
            fired += [step] if step.need else []
            if fired:
                assert story.hears(data.draw(st.sampled_from(fired))) == entry


@pytest.mark.parametrize(
    ("visit", "cleared"),
    [
        (Visit(since=201, arrived=True, last_key=0), True),
        (Visit(since=208, arrived=True, last_key=208), False),  # Not for long enough.
        (Visit(since=150, arrived=True, last_key=190), False),  # Left resting there.
        (Visit(since=201, arrived=False, last_key=0), False),  # There when the daemon started.
        (Visit(since=150, arrived=True, last_key=202), True),  # There, and at the keyboard.
    ],
)
def test_a_finished_turn_is_cleared_by_a_real_visit(story, visit, cleared):
    story.now = 199.9
    story.sees(done())
    assert (entry_of(rules.visited(story.session, visit, 3, 210), 0) is None) == cleared


def test_a_visit_never_clears_a_request(story):
    story.sees(done())
    story.sees(asks("ls", "t2"))
    assert entry_of(rules.visited(story.session, Visit(200, True, 200), 3, 300), 0)
