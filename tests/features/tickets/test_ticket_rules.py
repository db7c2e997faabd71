import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchbill.adapters.services.tracker import Transition
from watchbill.core.entries import moment
from watchbill.core.settings.services import Tracker
from watchbill.features.chores.tickets import keys, rules
from watchbill.features.chores.tickets.rules import Stage
from watchbill.features.ledger import tickets
from watchbill.features.ledger.kinds import CATEGORIES, KINDS, TICKET
from watchbill.features.ledger.model import Item

STATUSES = ("Backlog", "Doing", "In Progress", "QA", "In Review", "Done", "Won't Do", "Odd", "Rare")
offers = st.lists(
    st.builds(
        Transition,
        st.text("123", min_size=1),
        st.just("Go"),
        st.sampled_from(STATUSES),
        st.sampled_from(("", "todo", "in-progress", "done")),
        st.booleans(),
    ),
    max_size=6,
)


def item(kind, state, **fields):
    return Item(id="x", kind=kind, state=state, created_at=moment(0), moved_at=moment(0), **fields)


WORK = {
    "proposed": item("task", "proposed"),
    "accepted": item("task", "accepted"),
    "delegated": item("task", "delegated"),
    "done": item("task", "done"),
    "dropped": item("task", "dropped"),
    "draft": item("my-pr", "awaiting-review", draft=True),
    "review": item("my-pr", "changes-requested"),
    "merged": item("my-pr", "merged"),
    "closed": item("my-pr", "closed"),
}


@pytest.mark.parametrize(
    ("state", "work", "goals"),
    [
        ("todo", "proposed", ""),
        ("todo", "accepted", "in-progress"),
        ("todo", "delegated", "in-progress"),
        ("todo", "draft", "in-progress"),
        ("todo", "review", "in-review"),
        ("todo", "delegated review", "in-review in-progress"),
        ("todo", "merged", "done"),
        ("todo", "dropped closed", ""),
        ("todo", "", ""),
        ("in-progress", "delegated review", ""),
        ("in-progress", "done dropped", "done"),
        ("in-review", "merged closed", "done"),
        ("in-review", "merged proposed", ""),
        ("in-review", "merged draft", ""),
        ("cancelled", "merged", ""),
        ("done", "delegated", ""),
        ("unsynced", "merged", ""),
    ],
)
def test_mismatches(state, work, goals):
    stages = [rules.stage(WORK[name]) for name in work.split()]
    assert rules.wanted(state, stages, CATEGORIES) == goals.split()


@given(
    st.sampled_from(list(TICKET.moves)),
    st.lists(st.sampled_from(Stage)),
    st.sets(st.sampled_from(CATEGORIES)),
)
def test_a_ticket_only_goes_forward_and_one_move_settles_it(state, stages, possible):
    for goal in rules.wanted(state, stages, possible):
        assert CATEGORIES.index(goal) > CATEGORIES.index(state)
        assert goal in possible
        assert rules.wanted(goal, stages, possible) == []
        assert goal != "done" or set(stages) <= {Stage.LANDED, Stage.GIVEN_UP}


@pytest.mark.parametrize("state", ["done", "cancelled"])
def test_open_work_can_end_as_it_is_offered(state):
    for work in (each for each in WORK.values() if each.is_open):
        ending = rules.ending(item("ticket", state), work)
        assert ending in KINDS[work.kind].final & {*KINDS[work.kind].moves[work.state]}


@pytest.mark.parametrize(
    ("goals", "offered", "result"),
    [
        ("in-review", "QA, In Review, Done", "In Review"),
        ("done", "Won't Do, Shipped, Released", "Released"),
        ("done", "Won't Do, Shipped", "Shipped"),
        ("done", "Shipped, Rejected", "Any of Rejected, Shipped could mean done"),
        ("done", "Done!, Released", "The move to Done needs a form"),
        ("done", "Done!, Done", "Done"),
        ("in-review in-progress", "Doing", "Doing"),
        ("in-review", "Doing", "No transition"),
        ("done", "Done, Live", "Live"),
    ],
)
def test_choosing_a_transition(goals, offered, result):
    found = [Transition(it, it, it.rstrip("!"), "done", "!" in it) for it in offered.split(", ")]
    chosen = rules.choose("jira:A-1", goals.split(), found, {"jira:A": Tracker(done=("live",))})
    assert chosen.startswith(result) if isinstance(chosen, str) else chosen.id == result


@given(offers, st.sampled_from(CATEGORIES))
def test_a_chosen_transition_is_on_offer_needs_no_form_and_owes_nothing_to_order(found, goal):
    chosen, other = (rules.choose("jira:A-1", [goal], each, {}) for each in (found, found[::-1]))
    if isinstance(chosen, str):
        assert chosen == other
    else:
        assert chosen in found
        assert (chosen.needs_fields, chosen.status) == (False, other.status)
        assert tickets.category("jira:A-1", chosen.status, chosen.category, {}) == goal


@pytest.mark.parametrize(
    ("tracker", "project", "owned", "is_owned"),
    [
        ("jira", "API", "", True),
        ("jira", "API", "web api", True),
        ("jira", "APIS", "API", False),
        ("jira", "API", "linear:API", False),
        ("linear", "API", "linear:*", True),
        ("ghissue", "acme/api", "acme", True),
        ("ghissue", "acme/api", "API acme/web", False),
    ],
)
def test_owned_projects(tracker, project, owned, is_owned):
    assert rules.is_owned(tracker, project, owned.split()) is is_owned


@pytest.mark.parametrize(
    ("title", "branch", "found"),
    [
        ("[API-12] Fix it (WEB-3)", "api-12", "API-12 WEB-3"),
        ("Fix it", "ann/eng-7-404-page", "ENG-7"),
        ("Fix it", "fix_eng-7_login", "FIX_ENG-7 ENG-7"),
        ("Fix it", "feature-api-1234", "API-1234"),
        ("UTF-8, SHA-256, ISO-8601 and CVE-2026-1234", "utf-16", ""),
        ("Use GO-1.22 for step-2, API-0 and API-12b", "release-2027-01", ""),
        ("ÉTÉ-1 and CAFÉS-2", "", ""),
    ],
)
def test_keys_in_a_pr(title, branch, found):
    assert keys.in_pull(title, branch) == found.split()


@given(*[st.text("aA_-1 0.#/éſİ٣", max_size=20)] * 2)
def test_whatever_is_found_in_a_pr_makes_an_id(title, branch):
    found = [f"jira:{key}" for key in keys.in_pull(title, branch)]
    found += [f"ghissue:{each}" for each in keys.issues_in(title, "acme/api")]
    assert all(map(TICKET.pattern.fullmatch, found))
