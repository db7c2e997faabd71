"""Two machines write without knowing of each other. The laptop's write is always the earlier."""

import pytest

from watchbill.features.ledger import book, items


@pytest.fixture
def task(fleet, laptop, desktop):
    made = laptop("task add", "Fix the login").id
    for name in ("api", "web"):
        laptop("ws add", name)
    fleet.sync()
    return made


def conflicts(fleet):
    """After a sync, and the same on each machine."""
    fleet.sync()
    first, *others = (each.entries("conflict") for each in fleet.machines)
    assert all(each == first for each in others)
    assert all(each.tables() == fleet.machines[0].tables() for each in fleet.machines)
    return first


def links(machine, item):
    return {(each.relation, each.id) for each in machine("item show", item).links}


def test_the_last_writer_of_a_field_wins_and_both_stay_in_history(fleet, laptop, desktop, task):
    for machine in (laptop, desktop):
        fleet.now += 1
        with book.writing(machine.ctx) as ledger:
            ledger.edit(ledger.get(task), title=f"By the {machine.name}")

    assert conflicts(fleet) == []
    shown = laptop("item show", task)
    assert shown.title == "By the desktop"
    assert [step.fields["title"] for step in shown.history[1:]] == ["By the laptop", shown.title]
    assert [each.id for each in desktop("item search", "laptop")] == [task]


def test_the_first_move_wins_and_an_ordinary_command_resolves_it(fleet, laptop, desktop, task):
    laptop("item move", task, "delegated")
    desktop("item move", task, "dropped", note="Not needed after all.")

    (entry,) = conflicts(fleet)
    assert desktop("item show", task).state == "delegated"
    assert "came late: it was delegated" in entry.detail
    assert "> Not needed after all." in entry.detail

    laptop("approve", entry.id)

    assert conflicts(fleet) == []
    assert desktop("item show", task).state == "dropped"


def test_leaving_a_conflict_ends_it_everywhere(fleet, laptop, desktop, task):
    laptop("item move", task, "done")
    desktop("item move", task, "dropped")
    (entry,) = conflicts(fleet)
    assert "approve" not in [each.name for each in entry.actions]

    desktop("reject", entry.id)

    assert conflicts(fleet) == []
    assert desktop("item show", task).state == "done"


@pytest.mark.parametrize(("state", "count"), [("done", 0), ("delegated", 1)])
def test_the_same_move_twice_matters_only_for_a_hand_over(fleet, task, state, count):
    for each in fleet.machines:
        each("item move", task, state)
    assert len(conflicts(fleet)) == count


@pytest.mark.parametrize(("state", "count"), [("awaiting-review", 0), ("merged", 1)])
def test_an_item_made_twice_is_one(fleet, laptop, desktop, state, count):
    pull = "mypr:acme/api#7"
    laptop("item add", pull, "Retry")
    fleet.now += 1
    with book.writing(desktop.ctx) as ledger:
        ledger.create(pull, state=state, branch="retry")

    assert len(conflicts(fleet)) == count
    shown = desktop("item show", pull)
    assert (shown.title, shown.state) == ("Retry", "awaiting-review")
    assert shown.branch == ("" if count else "retry")


def test_adding_a_link_beats_a_removal_that_did_not_see_it(fleet, laptop, desktop, task):
    desktop("item link", task, "part_of", "ws:api")
    laptop("item link", task, "part_of", "ws:api")
    laptop("item unlink", task, "part_of", "ws:api")

    assert conflicts(fleet) == []
    assert links(laptop, task) == {("part_of", "ws:api")}


def test_a_second_workstream_is_a_conflict(fleet, laptop, desktop, task):
    laptop("item link", task, "part_of", "ws:api")
    desktop("item link", task, "part_of", "ws:web")
    (entry,) = conflicts(fleet)
    assert links(desktop, task) == {("part_of", "ws:api")}

    desktop("approve", entry.id)

    assert conflicts(fleet) == []
    assert links(laptop, task) == {("part_of", "ws:web")}


def test_a_cycle_is_a_conflict(fleet, laptop, desktop, task):
    other = laptop("task add", "Other").id
    fleet.sync()
    laptop("item link", task, "blocked_by", other)
    desktop("item link", other, "blocked_by", task)

    (entry,) = conflicts(fleet)
    assert "cycle" in entry.detail
    assert links(desktop, other) == {("blocks", task)}


@pytest.mark.parametrize("prunes_first", [True, False])
def test_pruning_wins_in_either_order(fleet, laptop, desktop, task, prunes_first):
    laptop("item move", task, "done")
    fleet.sync()
    steps = [
        lambda: laptop("item prune", before="0s", yes=True),
        lambda: desktop("item note", task, "One more thing."),
    ]
    for step in steps if prunes_first else reversed(steps):
        step()

    (entry,) = conflicts(fleet)
    assert "pruned" in entry.detail
    assert task not in [each.id for each in desktop("item list", all=True)]


def test_a_fact_stated_twice_has_both_sources(fleet, laptop, desktop):
    for each in (laptop, desktop):
        each("kg add", "repo/api", "rule", "amounts are whole cents")

    assert conflicts(fleet) == []
    (fact,) = desktop("kg facts", "repo/api")
    assert (fact.status, fact.observations) == ("confirmed", 2)


def test_two_values_where_there_can_be_one_are_a_conflict(fleet, laptop, desktop):
    def current():
        return [it.value for it in laptop("kg facts", "repo/api") if it.is_current]

    laptop("kg add", "repo/api", "entry_point", "master")
    fleet.sync()
    laptop("kg add", "repo/api", "entry_point", "main")
    desktop("kg add", "repo/api", "entry_point", "trunk")
    (entry,) = conflicts(fleet)
    assert current() == ["main"]

    desktop("approve", entry.id)

    assert conflicts(fleet) == []
    assert current() == ["trunk"]


def test_rejecting_a_value_that_was_replaced_elsewhere_revives_no_other(fleet, laptop, desktop):
    laptop("kg add", "repo/api", "entry_point", "master")
    wrong = laptop("kg add", "repo/api", "entry_point", "main").fact
    fleet.sync()
    laptop("kg add", "repo/api", "entry_point", "trunk")
    desktop("kg reject", [wrong.id])

    assert conflicts(fleet) == []
    assert [it.value for it in desktop("kg facts", "repo/api") if it.is_current] == ["trunk"]


def test_what_arrives_about_a_forgotten_entity_is_forgotten_too(fleet, laptop, desktop):
    laptop("kg add", "repo/web", "depends_on", "repo/api")
    fleet.sync()
    laptop("kg forget", "repo/api", yes=True)
    desktop("kg add", "repo/api", "rule", "amounts are whole cents")
    desktop("kg add", "repo/app", "depends_on", "repo/api")
    fleet.sync()

    db = laptop.ctx.db
    assert db.execute("SELECT id FROM kg_facts").fetchall() == []
    assert sorted(db.execute("SELECT id FROM kg_entities")) == [("repo/app",), ("repo/web",)]
    assert (laptop.entries("conflict"), laptop("item validate")) == ([], [])
    assert len(desktop("kg facts", "repo/api")) == 3


def test_the_inbox_counts_the_conflicts_that_it_does_not_list(fleet, laptop, desktop, monkeypatch):
    monkeypatch.setattr(items, "IN_INBOX", 1)
    tasks = [laptop("task add", title).id for title in ("One", "Two", "Three")]
    fleet.sync()
    for machine, state in ((laptop, "done"), (desktop, "dropped")):
        for task in tasks:
            machine("item move", task, state)
    fleet.sync()

    assert [each.title for each in laptop.entries("conflict")] == [
        "Two machines disagree on: One",
        "Later conflicts that are not listed: 2",
    ]
