"""Working days, and when a nudge is proposed."""

from datetime import date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from watchbill.core.errors import Refused
from watchbill.core.settings.watching import Day
from watchbill.core.working_days import Calendar
from watchbill.features.ledger import changing
from watchbill.features.outreach import answering, operations, waiting
from watchbill.features.proposals import operations as proposals

ZONES = ("America/Los_Angeles", "Europe/Berlin", "Pacific/Auckland")


@pytest.mark.parametrize(
    ("place", "settings_text", "asked", "due"),
    [
        *((each, "", "2027-01-12 23:50", "2027-01-13") for each in ZONES),
        *((each, "", "2027-01-15 00:10", "2027-01-18") for each in ZONES),  # Over a weekend.
        # Over the clock's changes, both ways, and a holiday that follows.
        ("America/Los_Angeles", "", "2027-03-12 23:30", "2027-03-15"),
        ("America/Los_Angeles", "", "2027-11-05 23:30", "2027-11-08"),
        ("America/Los_Angeles", 'day.country = "US"', "2027-01-15 17:00", "2027-01-19"),
        ("Europe/Berlin", 'day.country = "de-by"', "2027-03-25 23:30", "2027-03-30"),
        ("Europe/Berlin", "day.holidays = [2027-11-01]", "2027-10-29 00:30", "2027-11-02"),
        ("Pacific/Auckland", "", "2027-04-02 23:30", "2027-04-05"),
        ("Pacific/Auckland", 'day.holidays = ["2027-09-27"]', "2027-09-24 00:30", "2027-09-28"),
        ("Pacific/Auckland", 'day.days = ["sun", "thu"]', "2027-09-23 12:00", "2027-09-26"),
    ],
)
def test_the_nudge_comes_on_the_right_working_day(office, zone, place, settings_text, asked, due):
    zone(place)
    office.configure(settings_text)
    office.at(asked)
    office.asks()
    eve = date.fromisoformat(due) - timedelta(1)
    assert office.at(f"{eve} 23:59") == []
    (entry,) = office.at(f"{due} 00:01")
    assert entry.title.startswith("Nudge ann")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(ZONES),
    st.datetimes(datetime(2027, 1, 1), datetime(2028, 1, 1)),  # noqa: DTZ001
    st.integers(0, 52),
)
def test_whole_weeks_count_five_days_at_any_hour_in_any_zone(zone, place, start, weeks):
    zone(place)
    for hour in (0, 23):
        end = (start + timedelta(weeks=weeks)).replace(hour=hour)
        assert Calendar(Day()).count(start.timestamp(), end.timestamp()) == 5 * weeks


def test_an_unknown_country_is_named():
    with pytest.raises(Refused, match="Narnia"):
        Calendar(Day(country="Narnia")).is_working(date(2027, 1, 4))


def test_after_two_nudges_the_user_gives_up_or_asks_someone_else(office):
    office.at("2027-01-11 10:00")
    task = office.task()
    question = office.asks(parent=task)
    office.asks("And the region?", parent=task)  # An addition is no nudge.
    for day in (12, 13):
        office.at(f"2027-01-{day} 10:00")
        assert office.approve().state == "done"
        assert office.inbox() == []
    assert {room for room, _ in office.chat.sent} == {"chat:ann"}
    (person,) = waiting.waiting(office.ctx)
    assert [(it.working_days, it.nudges) for it in person.waits] == [(2, 2)]

    (entry,) = office.at("2027-01-14 10:00")
    assert "after 2 nudges" in entry.title
    (entry,) = office.press("answer", "bo")
    assert (office.item(question).state, entry.title[:5]) == ("no-reply", "To bo")
    assert "And the region?" in entry.detail


@pytest.mark.parametrize("day", ["2027/1/12", "tomorrow", "Tue"])
def test_a_date_that_passes_brings_one_early_nudge(office, day):
    office.configure("outreach.nudge_days = 5")
    office.at("2027-01-11 10:00")
    office.asks(expect_by=day)
    assert "by Tuesday 12 January" in office.chat.sent[0][1]
    assert office.at("2027-01-12 23:00") == []
    office.at("2027-01-13 09:00")
    office.approve()
    assert office.at("2027-01-19 09:00") == []
    assert len(office.at("2027-01-20 09:00")) == 1


def test_a_nudge_does_not_follow_a_reply_that_had_not_been_read_yet(office):
    office.at("2027-01-11 10:00")
    office.asks()
    office.at("2027-01-12 10:00")
    office.chat.say("chat:ann", "ann", "Redis.")
    assert office.approve().state == "stale"
    assert len(office.chat.sent) == 1


def test_a_rejected_nudge_returns_only_with_new_facts(office):
    office.at("2027-01-11 10:00")
    question = office.asks()
    office.at("2027-01-12 10:00")
    proposals.reject(office.ctx, office.proposals()[0].id)
    assert office.at("2027-01-13 10:00") == []
    answering.replied(office.ctx, question, "Tomorrow.", ref="in the lift", holding=True)
    assert office.tick() == []
    assert len(office.at("2027-01-14 10:00")) == 1


def test_nobody_is_nudged_for_work_that_has_ended(office):
    office.at("2027-01-11 10:00")
    task = office.task()
    office.asks(parent=task)
    office.at("2027-01-12 10:00")
    changing.move(office.ctx, task, "dropped", force="It is off.")
    assert office.approve().state == "stale"
    assert "overdue" in [entry.reason for entry in office.inbox()]


def test_with_no_connection_the_user_sends_and_records_each_message(office):
    office.chat.up = False
    office.at("2027-01-11 10:00")
    question = office.drafts(option=["Redis", "Postgres"])
    (entry,) = office.inbox()
    assert ("You send this" in entry.title, "2. Postgres" in entry.detail) == (True, True)
    assert office.press("sent") == []
    for day in (12, 13):
        assert "You send this nudge" in office.at(f"2027-01-{day} 10:00")[0].title
        assert office.press("sent") == []
    assert [each.type for each in office.item(question).messages] == ["first", "nudge", "nudge"]
    office.at("2027-01-14 10:00")
    office.press("approve")
    assert office.item(question).state == "no-reply"


def test_a_messages_time_is_the_given_one_or_its_own_and_can_be_corrected(office):
    office.chat.up = False
    office.at("2027-01-11 10:00")
    message = office.chat.say("chat:ann", "you", "Two things.")
    office.at("2027-01-12 10:00")
    one, two = office.drafts("One?"), office.drafts("Two?")
    operations.sent(office.ctx, one, [two], ref=message.ref)
    assert [office.item(it).messages[0].at.timestamp() for it in (one, two)] == [message.at] * 2
    operations.sent(office.ctx, one, ref=message.ref, at="2027-01-12 09:00")
    assert len(office.item(one).messages) == 1
    assert [entry.item for entry in office.tick()] == [two]
    with pytest.raises(Refused, match="future"):
        operations.sent(office.ctx, one, ref="later", at="2027-02-01")
