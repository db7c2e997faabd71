import dataclasses
import json
from datetime import UTC, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchbill.core.entries import Entry, moment
from watchbill.core.errors import Misuse, Refused
from watchbill.core.feature import Feature
from watchbill.features.inbox import operations as inbox
from watchbill.features.inbox import rules, view
from watchbill.features.inbox.marks import Kind, Mark
from watchbill.features.sessions.operations import event


@pytest.fixture
def report(ctx):
    def send(name, kind="stuck", **fields):
        ctx.clock.now += 1
        event(ctx, json.dumps({"event": kind, "session": name, **fields}))

    for name in "abc":
        send(name, reason="permission" if name == "b" else "stopped")
    return send


def state(ctx):
    found = view.gather(ctx)
    return "".join(entry.name for entry in found.shown), found.count


def test_a_skip_hides_for_a_while_moves_to_the_back_and_still_counts(ctx, report):
    inbox.skip(ctx)
    assert state(ctx) == ("bc", 3)
    assert view.gather(ctx).changes_at == ctx.clock.now + 30
    ctx.clock.now += 30
    assert state(ctx) == ("bca", 3)


def test_a_skip_follows_the_subject_but_not_into_its_next_wait(ctx, report):
    inbox.skip(ctx, "b")
    report("b", reason="permission", detail="Something else")
    assert state(ctx) == ("ac", 3)
    report("b", "unstuck")
    report("b")
    assert state(ctx) == ("acb", 3)


def test_a_snooze_ends_at_its_time_or_when_the_entry_changes(ctx, report):
    inbox.snooze(ctx, "a", "1h")
    inbox.snooze(ctx, "b")
    assert state(ctx) == ("c", 1)
    report("b", reason="permission", detail="Something else")
    assert state(ctx) == ("bc", 2)
    ctx.clock.now += 3600
    assert state(ctx) == ("abc", 3)


def test_a_dismissed_turn_returns_only_after_a_new_one(ctx, report):
    inbox.dismiss(ctx, "a")
    report("a")
    assert state(ctx) == ("bc", 2)
    report("a", "unstuck")
    report("a")
    assert state(ctx) == ("bca", 3)


def test_a_request_cannot_be_dismissed(ctx, report):
    with pytest.raises(Refused, match="snooze or mute"):
        inbox.dismiss(ctx, "b")


def test_a_decision_applies_only_to_the_version_that_was_seen(ctx, report):
    seen = inbox.inbox(ctx)[0].id
    report("a", "unstuck")
    report("a", detail="A newer turn")
    with pytest.raises(Refused, match="has changed"):
        inbox.dismiss(ctx, seen)
    assert state(ctx) == ("bca", 3)


def test_a_busy_session_can_be_muted_and_stays_so_until_unmuted(ctx, report):
    report("a", "unstuck")
    inbox.mute(ctx, "a")
    report("a")
    ctx.clock.now += 90 * 86400
    view.forget_stale_marks(ctx)
    assert (state(ctx), [each.name for each in inbox.mute(ctx)]) == (("bc", 2), ["a"])
    inbox.unmute(ctx, "a")
    assert (state(ctx), inbox.mute(ctx)) == (("bca", 3), [])


def test_marks_on_what_is_gone_are_forgotten(ctx, report):
    inbox.mute(ctx, "a")
    report("a", "ended")
    ctx.clock.now += 8 * 86400
    view.forget_stale_marks(ctx)
    assert inbox.mute(ctx) == []


def test_a_feature_that_fails_becomes_an_alert_behind_the_sessions(ctx, report):
    broken = Feature("weather", entries=lambda _: 1 / 0)
    *sessions, alert = inbox.inbox(dataclasses.replace(ctx, features=[broken, *ctx.features]))
    assert (len(sessions), alert.type, alert.counted) == (3, "alert", True)
    assert "ZeroDivisionError" in alert.detail


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["session", "alert"]),
            st.integers(0, 50),
            st.none() | st.sampled_from(Kind),
        )
    ),
    st.randoms(),
)
def test_order_and_count_do_not_depend_on_how_entries_arrive(rows, random):
    entries, marks = [], {}
    for number, (kind, since, mark) in enumerate(rows):
        entry = Entry(
            id=f"{number}.v", type=kind, reason="", name="", title="", since=moment(since)
        )
        entries.append(entry)
        target = entry.subject if mark in (Kind.SKIPPED, Kind.MUTED) else entry.id
        marks[mark, target] = Mark(mark, target, "", 60, 200)
    arranged = rules.arrange(entries, marks, 100)
    random.shuffle(entries)
    assert rules.arrange(entries * 2, marks, 100) == arranged
    assert arranged.count == sum(mark in (None, Kind.SKIPPED) for *_, mark in rows)
    order = [(entry.type != "session", entry.since) for entry in arranged.shown]
    assert order == sorted(order)


@pytest.mark.parametrize(
    ("title", "detail", "is_repeated"),
    [("Bo: Yes.", "Yes.\n\nIn #payments", True), ("Bo: Yes.", "You asked: Now?", False)],
)
def test_a_title_that_the_detail_begins_with_is_shown_once(title, detail, is_repeated):
    fields = {"id": "a.1", "type": "notice", "reason": "mention", "name": "Bo", "since": moment(0)}
    assert rules.is_title_repeated(Entry(title=title, detail=detail, **fields)) == is_repeated


NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)  # A Monday.


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        *(("14:30", 2.5), ("9am", 21), ("2 PM", 2), ("12:00", 24), ("12am", 12), ("2h", 2)),
        *(("in 2 hours", 2), ("at 9:30 am", 21.5), ("today 5pm", 5), ("Tomorrow", 20)),
        *(("tomorrow at 14:30", 26.5), ("wed", 44), ("monday", 164), ("next week", 164)),
        *(("until sat 9am", 117), ("2027-1-6", 44), ("2027-01-06T14:30", 50.5)),
    ],
)
def test_snooze_times(text, hours):
    assert rules.wake_time(text, NOON, time(8)) == NOON.timestamp() + hours * 3600


@pytest.mark.parametrize(
    "text",
    [
        "25:00",
        "13pm",
        "9",
        "0m",
        "999999d",
        "today",
        "monday 9",
        "2026-01-01",
        "soon",
        "9999-12-31",
    ],
)
def test_bad_snooze_times(text):
    with pytest.raises(Misuse):
        rules.wake_time(text, NOON, time(8))
