import os
from datetime import datetime

import pytest

from watchbill.adapters.host import power, processes
from watchbill.core import secrets_file
from watchbill.core.caller import WATCHBILL
from watchbill.features.inbox.operations import inbox
from watchbill.features.judge import calls
from watchbill.features.ledger import book, reports
from watchbill.features.watchdog import passes, table
from watchbill.features.watchdog.day import awake, digesting, digests, morning, mornings
from watchbill.features.watchdog.rules.model import Found
from watchbill.features.workers import table as worker_table
from watchbill.features.workers.model import Assignment, Phase, Worker
from watchbill.features.workers.operations import adding


def set_clock(ctx, text):
    """In a week in which the 3rd is a Monday."""
    ctx.clock.now = datetime.fromisoformat(f"2031-03-{text}").timestamp()


@pytest.fixture
def day(ctx, monkeypatch):
    monkeypatch.setattr(power, "is_online", lambda env: True)
    ctx.known_caller = WATCHBILL
    set_clock(ctx, "03T12:00")
    table.set_fact(ctx.db, "installed", ctx.clock())
    worker_table.put_worker(ctx.db, Worker(id="w", name="w", agent="claude", server="/none"))
    return ctx


def digests_built(ctx, *times):
    built = []
    for text in times:
        set_clock(ctx, text)
        digesting.build_if_due(ctx)
        built += [text] * bool((last := digests.latest(ctx)) and last.at == ctx.clock())
    return built


def test_one_digest_for_each_working_day_and_after_a_night_with_work(day):
    week = ("03T13:00", "04T07:59", "04T08:00", "04T15:00", "07T11:00", "08T09:00", "08T23:00")
    assert digests_built(day, *week) == ["04T08:00", "07T11:00"]
    with book.writing(day) as ledger:
        reports.record(ledger, ledger.create("mypr:acme/api#1", title="Night work"), "Done.")
    assert digests_built(day, "09T08:00") == ["09T08:00"]


def test_the_digest_tells_what_happened_and_calls_no_model(box, day):
    box.configure('day.digest_at = "7am"')
    set_clock(day, "04T02:00")
    task = adding.add(day, "Tidy the imports")
    with book.writing(day) as ledger:
        reports.record(
            ledger, ledger.create("mypr:acme/api#1", title="Fix login"), "It was a race."
        )
    death = Found(
        check="worker-dead", episode="", name="login", title="Its worker exited.", item=task.id
    )
    passes.record(
        day, [death, Found(check="item-stuck", episode="", name="slow", title="No report")]
    )
    table.note(day.db, table.Deed(day.clock(), "replace", "login", "Its worker was dead."))
    passes.record(day, [])
    digests_built(day, "04T07:00")

    notice = inbox(day)[-1]
    assert (notice.title, notice.counted) == ("1 finished, 1 waiting for you, 1 death", False)
    sections = digests.latest(day).sections
    assert "Tidy the imports" in sections["Needs you"][0]
    assert "It was a race." in sections["Finished"][0]
    assert len(sections["Deaths, replacements and nudges"]) == 2
    assert sections["Alerts that were held"] == ["Tue 02:00 slow: No report"]
    assert calls.calls_since(day, 0) == 0


def test_a_sorted_message_is_no_finished_work(day):
    set_clock(day, "04T02:00")
    with book.writing(day) as ledger:
        ledger.move(ledger.create("slack:C1/1.1", title="Thanks!"), "done", note="Needs nothing.")
        reports.record(ledger, ledger.create("mypr:acme/api#1", title="Fix login"), "A race.")
    digests_built(day, "04T08:00")
    (finished,) = digests.latest(day).sections["Finished"]
    assert "Fix login" in finished


def test_the_digest_says_whom_you_wait_on_and_on_monday_drafts_the_stand_up(day):
    set_clock(day, "07T10:00")
    with book.writing(day) as ledger:
        stream = ledger.create("ws:billing", title="Billing")
        pull = ledger.create("mypr:acme/api#1", title="Fix invoices", to="ann")
        ledger.link(pull, "part_of", stream)

    digests_built(day, "07T11:00")
    assert "Stand-up drafts" not in digests.latest(day).sections
    digests_built(day, "10T08:00")
    sections = digests.latest(day).sections
    assert sections["Still waiting on"][0].startswith("ann, for 2d")
    assert any("Fix invoices" in line for line in sections["Stand-up drafts"])


def test_a_user_with_no_workers_gets_no_notice_and_no_morning_run(ctx):
    ctx.known_caller = WATCHBILL
    assert digests_built(ctx, "04T09:00")
    morning.run_if_due(ctx)
    assert (inbox(ctx), mornings.latest(ctx), awake.is_wanted(ctx)) == ([], None, False)


def test_the_first_worker_brings_no_morning_run_in_mid_afternoon(ctx):
    set_clock(ctx, "04T15:00")
    morning.run_if_due(ctx)
    worker_table.put_worker(ctx.db, Worker(id="w", name="w", agent="claude", server="/none"))
    assert not mornings.is_due(ctx)
    set_clock(ctx, "05T08:00")
    assert mornings.is_due(ctx)


def test_the_digest_follows_the_morning_and_a_clock_that_was_fast_stops_neither(day):
    for text in ("28T09:00", "04T09:00"):
        set_clock(day, text)
        assert digesting.build_after_the_morning(day) == 5
        morning.run_if_due(day)
        digesting.build_after_the_morning(day)
        assert mornings.latest(day).began == digests.latest(day).at == day.clock()


AWS = """#!/bin/sh
[ "$1" = sts ] && { echo "Token has expired" >&2; exit 255; }
printf 'Open\\nhttps://sso.example/device\\nand enter\\nABCD-EFGH\\n'
exit %d
"""


@pytest.mark.parametrize("code", [0, 1], ids=["signed on", "left"])
def test_a_sign_on_is_sent_to_the_sinks_and_the_morning_goes_on(box, day, webhook, code):
    (box.root / "bin/aws").write_text(AWS % code)
    (box.root / "bin/aws").chmod(0o755)
    box.configure('day = { aws_profiles = ["dev"], setup = ["echo ran > ran"] }')
    secrets_file.put(day.paths, "apprise", {"address": f"json://{webhook.address}/one"})
    set_clock(day, "04T08:00")
    morning.run_if_due(day)

    assert webhook.messages("/one") == ["Open https://sso.example/device and enter ABCD-EFGH"]
    assert (len(mornings.latest(day).failed), (box.home / "ran").exists()) == (code, True)
    assert inbox(day) == []


def test_a_missed_morning_runs_once_and_a_failed_step_is_named_while_the_rest_go_on(box, day):
    box.configure('day.setup = ["echo no vpn; exit 3", "echo ran >> ran"]')
    for text in ("03T19:00", "06T10:00", "06T10:01"):
        set_clock(day, text)
        morning.run_if_due(day)
    passes.run(day)

    assert (box.home / "ran").read_text() == "ran\n"
    (entry,) = inbox(day)
    assert entry.title == "The morning run failed: echo no vpn; exit 3: It exited with 3. no vpn"
    assert calls.calls_since(day, 0) == 0


@pytest.mark.parametrize(("mains", "at_night"), [(True, True), (None, True), (False, False)])
def test_work_keeps_the_machine_awake_past_the_day_only_on_mains(day, monkeypatch, mains, at_night):
    monkeypatch.setattr(power, "on_mains", lambda env: mains)
    assert not awake.is_wanted(day)
    worker_table.put(
        day.db, Assignment(item="task:x", worker="w", type="new-work", phase=Phase.QUEUED, since=0)
    )
    assert awake.is_wanted(day)
    set_clock(day, "03T23:00")
    assert awake.is_wanted(day) == at_night


def test_the_morning_run_keeps_the_machine_awake_with_no_worker(day):
    for ended, is_wanted in ((0, True), (day.clock(), False)):
        run = mornings.Run(day.clock(), os.getpid(), processes.birth(os.getpid()), ended=ended)
        table.set_fact(day.db, mornings.FACT, run)
        assert awake.is_wanted(day) == is_wanted


def test_a_bad_day_is_refused_by_its_key(box):
    box.configure('day.start = "soon"')
    refused = box.watchbill("watchdog", "run", check=False)
    assert (refused.returncode, "Bad value for day" in refused.stderr) == (1, True)
