"""Each expected value is worked out by hand from the few records above it."""

from unittest import mock

import pytest

from rig.slack import Office
from tests.features.impact.conftest import HOUR, NOW, on
from watchbill.adapters.host import daemon
from watchbill.adapters.services.github.stand_in.records import Deployment
from watchbill.features.impact.collecting import pulls
from watchbill.features.impact.model import Baseline
from watchbill.features.ledger import book, spawning

# The day of each merge, and the hours since its opening.
MERGES = [(-2, 48), (5, 10), (6, 20), (7, 30), (12, 2), (13, 4)]
MERGES += [(18, 6), (19, 8), (20, 10), (24, 12), (26, 100)]


@pytest.fixture
def connected(study):
    study.connect()
    return study


def test_throughput_and_time_to_merge_against_the_baseline(connected):
    for day, hours in MERGES:
        connected.merged(on(day), hours)
    connected.merged(on(13), author="ann")
    connected.opened(on(13)).close()

    figures = connected.figures()

    merged, to_merge = figures["merged"], figures["time-to-merge"]
    assert (merged.value, merged.sample, merged.baseline) == (3, 2, Baseline(2, 1.5, 2.5, 2))
    assert (to_merge.value, to_merge.sample) == (8 * HOUR, 7)
    assert to_merge.baseline == Baseline(25 * HOUR, 27 * HOUR, 41 * HOUR, 2)
    assert connected.series("PRs merged") == {"PRs merged": [1, 3, 2, 4, 1]}
    assert len(connected("impact", behind="merged").lines) == 6
    assert connected.report().is_early
    assert not connected.report(on(39)).is_early


def test_a_pr_counts_as_one_review_a_day(connected):
    first, second = (connected.opened(on(12), author="ann") for _ in range(2))
    own = connected.opened(on(12))
    for pull, moment in (
        (first, on(12, 11)),
        (first, on(12, 15)),
        (first, on(13)),
        (second, on(12, 13)),
    ):
        connected.at(moment)
        pull.review("you", "commented")
    second.review("bob", "approved")
    own.review("you", "commented")

    figures = connected.figures()

    assert (figures["reviews"].value, figures["reviews"].baseline.value) == (1.5, 0)
    assert (figures["time-to-review"].value, figures["time-to-review"].sample) == (3 * HOUR, 2)


def test_quality(connected):
    reworked, clean, unchecked, slow = (connected.opened(on(11)) for _ in range(4))
    reworked.check("tests", "red")
    reworked.review("ann", "changes_requested")
    reworked.review("bob", "commented")
    reworked.push()
    reworked.check("tests", "green")
    reworked.review("ann", "approved")
    for pull in (clean, slow):
        pull.check("tests", "green")
        pull.review("ann", "approved")
    unchecked.review("lint", "commented", bot=True)
    for pull in (reworked, clean, unchecked, slow):
        pull.merge()
    connected.report(on(12))
    reworked.referrers.append(connected.merged(on(14), title='Revert "A change"', author="ann"))
    clean.referrers.append(connected.merged(on(24), title="fix: an edge", author="ann"))
    unchecked.referrers.append(connected.merged(on(14), title="Add a prefix", author="ann"))
    slow.referrers.append(connected.merged(on(26), title="Fix it at last", author="ann"))

    figures = connected.figures()

    assert [figures[key].value for key in ("rounds", "passed", "reverted", "fixed")] == [
        *(1, 2 / 3, 1 / 4, 1 / 4)
    ]
    assert figures["passed"].sample == 3
    (week,) = connected.then(NOW, "impact", week="2027-01-11")
    assert [each.value for each in week.figures[2:6]] == [1, 2 / 3, 1 / 4, 1 / 4]
    assert len(connected("impact", week="2027-01-11", behind="passed").lines) == 4


def test_quality_stands_beside_speed_and_says_what_may_still_change(connected):
    old, _ = connected.merged(on(12)), connected.merged(on(14))
    old.referrers.append(connected.merged(on(15), title="Follow-up to the change", author="ann"))

    report = connected.report()

    delivery, quality, *_ = report.sections
    assert (delivery.key, quality.key, report.figures["fixed"].value) == (
        "delivery",
        "quality",
        0.5,
    )
    assert "may still come for 1 PR " in quality.notes[-1]
    assert "may still come" not in " ".join(connected.report(on(29)).sections[1].notes)


def test_lead_time_runs_to_the_first_deploy_that_holds_the_change(connected):
    connected.configure('impact.deploys = "github"')
    first, second, _ = (connected.merged(moment) for moment in (on(12), on(12, 10), on(26)))
    first.repo.deployments += [
        Deployment("staging", second.merge_commit, int(on(12, 11))),
        Deployment("production", second.merge_commit, int(on(12, 12)), succeeded=False),
        Deployment("production", first.merge_commit, int(on(12, 13))),
        Deployment("production", second.merge_commit, int(on(12, 18))),
        Deployment("production", second.merge_commit, int(on(19))),
    ]

    figures = connected.figures()

    assert (figures["lead-time"].value, figures["lead-time"].sample) == (6 * HOUR, 2)
    assert (figures["deploys"].value, figures["unmatched"].value) == (1.5, 1)
    assert len(connected("impact", behind="unmatched").lines) == 1


def test_deploys_can_be_announcements_in_a_channel(connected):
    first, second = connected.merged(on(12)), connected.merged(on(12, 10))
    said = {
        on(12, 11): f"Deployed api at {first.merge_commit[:8]}",
        on(12, 12): "Deployed web",
        on(12, 13): "Lunch?",
        on(12, 14): "Deployed api",
    }
    with Office() as slack, mock.patch.object(daemon, "start"):
        slack.clock = connected.ctx.clock
        for moment, text in said.items():
            connected.at(moment)
            slack.say("deploys", "ann", text)
        pattern = r"Deployed (?P<repo>\w+)(?: at (?P<commit>\w+))?"
        connected.configure(f"impact.deploys = '#deploys'\nimpact.deploy_pattern = '{pattern}'")
        connected.configure(f"slack.url = '{slack.url}'")
        connected("connect slack", token=slack.user_token)
        report = connected.report()

    assert second.merge_commit != first.merge_commit
    assert (report.figures["lead-time"].value, report.figures["deploys"].value) == (3 * HOUR, 1)
    assert (
        "names no commit" in next(it for it in report.sections if it.key == "production").notes[0]
    )


def test_the_funnel(connected):
    connected.configure('impact.deploys = "github"')
    ask = connected.then(on(12, 8), "item add", "slack:C1/1.1", "Could you?").id
    shipped = connected.then(on(12, 10), "task add", "Shipped", from_=ask).id
    stuck = connected.then(on(13), "task add", "Stuck").id
    connected.as_agent()
    connected.then(on(14), "task add", "Only proposed")
    connected.as_user()
    pull = connected.merged(on(12, 16), 3)
    pull.repo.deployments.append(Deployment("production", pull.merge_commit, int(on(12, 17))))
    connected.then(on(12, 13), "item report", shipped, "Done", result=["acme/api#1"])
    connected.at(on(12, 16) - 1).service_shows("mypr:acme/api#1", "merged")
    connected.then(on(13, 14), "item report", stuck, "Done", result=["acme/api#2"])

    assert connected.lines("Tasks since the start") == [
        ["Asked", None, 3],
        ["Task", 1 * HOUR, 2],
        ["PR", 4 * HOUR, 2],
        ["Merged", 3 * HOUR, 1],
        ["In production", 1 * HOUR, 1],
    ]


def test_what_was_not_read_is_unknown_and_never_zero(study):
    figures = study.figures()
    assert {each.value for each in figures.values()} == {None}
    assert all(each.missing for each in figures.values())
    assert "connect github" in figures["merged"].missing

    study.connect()
    study.merged(on(12))
    study.merged(on(19))
    study.report(on(20))
    study.hub.fail("partial", times=100)
    report = study.report()

    assert "acme/api is missing since 2027-01-20" in report.problems[0]
    assert study.series("PRs merged") == {"PRs merged": [0, 0, 1, None, None]}
    assert (report.figures["merged"].value, report.figures["merged"].sample) == (1, 1)


def test_one_repo_that_fails_does_not_pass_for_a_quiet_one(connected):
    connected.hub.repo("acme/web")
    connected.settings = connected.settings.replace('"Acme/API"', '"acme/api", "acme/web"')
    connected.configure()
    connected.merged(on(12))
    connected.report(on(18))
    connected.merged(on(19))
    connected.hub.broken_repos.add("acme/api")

    (week,) = connected.then(NOW, "impact", week="2027-01-19")

    assert connected.series("PRs merged") == {"PRs merged": [0, 0, 1, None, None]}
    assert (week.figures[0].value, week.figures[0].before) == (None, 1)
    assert "acme/api is missing" in week.notes[0]


def test_a_repo_with_no_server_is_not_looked_for_on_github(study):
    with book.writing(study.ctx) as ledger:
        for repo in ("acme/api", "local/diary"):
            spawning.task(ledger, f"Tidy {repo}", None, blocks=False, repo=repo)
    study.report()
    assert pulls.repos(study.ctx) == ["acme/api"]


def test_a_second_collection_changes_nothing_and_a_dry_run_stores_nothing(connected):
    def stored():
        return list(connected.ctx.db.iterdump())

    for day, hours in MERGES:
        connected.merged(on(day), hours)
    before = stored()
    assert "acme/api: 11 merged" in connected.then(NOW, "impact", dry_run=True)
    assert stored() == before

    first, after = connected.report(), stored()
    assert "acme/api: 6 merged" in connected.then(NOW, "impact", dry_run=True)
    assert connected.report() == first
    assert sorted(stored()) == sorted(after)
    assert connected.hub.writes == []


def test_more_prs_than_one_search_gives(connected):
    for number in range(1030):
        connected.merged(on(12) + number)

    assert connected.figures()["time-to-merge"].sample == 1030


def test_a_week_and_a_month_in_sum(connected):
    for day, hours in MERGES:
        connected.merged(on(day), hours, "<b>Bold</b> | [x](javascript:1)")

    (week,) = connected.then(NOW, "impact", week="2027/1/20")
    month = connected.then(NOW, "impact", month="2027-1")

    merged, to_merge = week.figures[:2]
    assert (week.title, merged.value, merged.before) == ("The week of 2027-01-18", 4, 2)
    assert (to_merge.value, to_merge.before) == (9 * HOUR, 3 * HOUR)
    assert "## January 2027\n\n- PRs merged: 10 (10 PRs)" in month
    assert r"| \<b\>Bold\</b\> \| \[x\](javascript:1) |" in month
    assert "Collected up to Wed 27 Jan" in month
    assert "PRs merged: 4 (before 2; 4 PRs)" in report_on_monday(connected)


def report_on_monday(study):
    from watchbill.features.chores import report

    return report.build(study.at(on(25)).ctx, on(24), morning=True).sections["Last week"]
