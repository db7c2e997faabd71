"""Starting a review that a teammate has open."""

import contextlib

import pytest

from rig.dock import docked
from rig.github import Hub
from rig.harbour import REPO
from tests.features.chores.atlassian.conftest import site  # noqa: F401
from tests.features.chores.atlassian.test_design_reviews import me  # noqa: F401
from tests.features.team.conftest import Member
from watchbill.features.workers.operations import handing

REVIEW = f"review:{REPO}#1"
AUTO = 'auto = ["review"]\n'
NOTICE = "bo (delegated) has this review open."


@pytest.fixture
def dock(box, team):
    """The user's, with a teammate."""
    with Hub() as hub, docked(box, hub) as dock:
        dock.connect()
        hub.teams = ["acme/core"]
        team.clock.now = dock.now  # Or its boards could be a week old, and stale, at the dock.
        (dock.bo,) = team.of("bo")
        with contextlib.closing(dock.context_for(box.env, str(dock.repo))) as ctx:
            ctx.clock = team.clock
            team.add(Member(ctx, "you"))
        yield dock


def begins(dock, *, claims=True):
    dock.bo.add(REVIEW)
    if claims:
        dock.bo("item claim", REVIEW, yes=True)
    dock.bo("team")
    dock.now = max(dock.now, dock.bo.ctx.clock.now) + 20


def test_chores_ask_first_and_one_key_starts_it(dock):
    dock.configure(AUTO)
    dock.pull("ann", reviewers=["acme/core"])
    begins(dock)
    dock.polls(2)

    entry = dock.inbox()["review"]
    assert (entry["counted"], dock.workers()) == (True, {})
    assert entry["detail"].startswith(f"{NOTICE} So it waits for your word.")
    dock.decide("approve", "review")
    assert list(dock.workers()) == [REVIEW]


@pytest.mark.parametrize(
    ("reviewers", "claims", "starts"),
    [
        (["you", "bo"], True, True),
        (["acme/core"], False, True),
        (["you"], True, False),
        (["acme/core", "bo"], True, False),
    ],
)
def test_nobody_is_asked_when_both_were_requested(dock, reviewers, claims, starts):
    dock.configure(AUTO)
    dock.pull("ann", reviewers=reviewers)
    begins(dock, claims=claims)
    dock.polls()
    assert bool(dock.workers()) == starts


def test_a_members_login_can_differ_from_their_name_and_their_review_ends_no_request(dock):
    dock.configure(f'{AUTO}[people.bo]\ngithub = "Bo-Ek"\n')
    dock.pull("ann", reviewers=["you", "bo-ek"]).review("bo-ek", "commented", "Hm.")
    begins(dock)
    dock.polls()
    assert list(dock.workers()) == [REVIEW]


def test_a_key_on_an_entry_from_before_the_teammate_began_asks_again(dock):
    dock.pull("ann", reviewers=["acme/core"])
    dock.polls()
    entry = dock.inbox()["review"]
    begins(dock)

    assert NOTICE in dock.refusal("approve", entry["id"])
    dock.run_jobs()
    assert NOTICE in dock.decide("approve", "review")["detail"]
    assert list(dock.workers()) == [REVIEW]


@pytest.mark.in_turn
@pytest.mark.parametrize("command", ["pr start", "task start", "item claim"])
def test_by_hand_it_asks_and_never_forbids(dock, command):
    dock.pull("ann", reviewers=["acme/core"])
    dock.polls()
    begins(dock)
    words = (*command.split(), REVIEW, *["--detach"] * (command == "task start"))

    assert f"{NOTICE}\nTo start it all the same, add --yes." in dock.refusal(*words)
    assert dock.workers() == {}
    dock.do(*words, "--yes")
    assert list(dock.workers()) == [REVIEW]


def test_in_a_terminal_it_is_a_question_and_one_who_was_not_asked_gets_it_sooner(dock, box):
    dock.do("item", "add", REVIEW)
    begins(dock, claims=False)
    asked = []
    with contextlib.closing(dock.context_for(box.env, str(dock.repo))) as ctx:
        ctx.confirm = lambda shown, question, default: asked.append((shown, default)) or True
        handing.start(ctx, REVIEW, detach=True)
    assert asked[0] == (["bo (requested) has this review open."], False)
    assert list(dock.workers()) == [REVIEW]


def test_a_design_review_is_drafted_only_on_the_users_word(team, me):  # noqa: F811
    (bo,) = team.of("bo")
    team.add(Member(me.ctx, "you"))
    bo("item move", bo.add(me.id), "prepared")
    bo("team")
    team.clock.now += 20
    me.asked()

    assert me.drafts == []
    assert me.entry.detail.startswith("bo (prepared) has this review open.")
    me.press("approve")
    assert me.item.state == "prepared"
