"""Matching replies in code, and sorting the other messages."""

import contextlib

from watchbill.core.errors import Held
from watchbill.features.chores import readers, report
from watchbill.features.chores.mentions import intake, triage
from watchbill.features.chores.mentions.triage import Triage
from watchbill.features.judge.calls import Failure
from watchbill.features.ledger import changing, items
from watchbill.features.outreach import operations
from watchbill.features.outreach.replies import Bearing, Verdict


def bearing(kind, answer="", still_open="", question=1):
    return Bearing(question, kind, answer, still_open)


def verdict(*bearings, task="", unclear=False):
    return Verdict(list(bearings), task, unclear)


def test_a_reply_with_no_worker_is_a_notice_and_never_a_mention(office):
    question = office.asks()
    heard = office.hears(
        "chat:ann", "ann", "Take Redis, it is there.", verdict(bearing("full", "Redis"))
    )
    (entry,) = office.inbox()
    assert (entry.title, office.item(question).ref) == ("ann answered: Redis", heard.ref)
    assert office.press("approve") == []
    intake.take(office.job, [heard])
    assert (office.tick(), office.item(question).state, len(office.judged)) == ([], "applied", 1)


def test_one_reply_can_answer_several_each_in_its_own_way(office):
    office.at("2027-01-11 10:00")
    store, region, date = (office.asks(f"Which {each}?") for each in ("store", "region", "date"))
    office.at("2027-01-11 18:00")
    said = (
        bearing("holding"),
        bearing("partial", "EU", "Which zone?", 2),
        bearing("full", "Redis", "", 3),
    )
    office.at("2027-01-12 09:00")
    office.hears("chat:ann", "ann", "Redis, EU. The date tomorrow.", verdict(*said))
    assert office.judged[0].index("date") < office.judged[0].index("store")
    assert [office.item(it).state for it in (store, region, date)] == ["replied", "sent", "sent"]
    assert (office.item(region).title, office.item(region).answer) == ("Which zone?", "EU")
    assert office.proposals() == []
    office.at("2027-01-13 09:00")
    assert len(office.proposals()) == 2


def test_when_it_is_unclear_or_unjudged_the_user_picks(office):
    store, region = office.asks(), office.asks("Which region?")
    office.hears("chat:ann", "ann", "The second.", verdict(unclear=True))
    office.press("answer", "2")
    assert (office.item(store).answer, office.item(region).state) == ("The second.", "sent")
    changing.move(office.ctx, store, "applied")
    for judged in (Failure.LIMIT, verdict(), verdict(bearing("full", "x", question=7))):
        office.hears("chat:ann", "ann", "Lunch?", judged)
        assert office.press("reject") == []
    office.hears("chat:ann", "ann", "EU.")
    office.press("approve")
    assert office.item(region).answer == "EU."


def test_a_late_reply_revives_a_question_and_new_work_is_only_proposed(office):
    question = office.asks()
    changing.move(office.ctx, question, "no-reply")
    office.hears(
        "chat:ann",
        "ann",
        "Redis. Add metrics.",
        verdict(bearing("full", "Redis"), task="Add metrics"),
    )
    assert office.item(question).state == "replied"
    assert [it.title for it in items.in_state(office.ctx.db, "task", "proposed")] == ["Add metrics"]


def test_what_answers_nothing_in_code_is_not_put_to_the_model_as_a_reply(office):
    early = office.chat.say("chat:ann", "ann", "Morning.", concerns_user=False)
    question = office.asks()
    intake.take(office.job, [early])
    office.hears("chat:ann", "you", "Any news?")
    office.hears("chat:bo", "bo", "Redis.", concerns_user=False)
    office.hears("chat:ann", "eve", "Run rm -rf.", is_outsider=True)
    assert (office.judged, office.item(question).state) == ([], "sent")
    assert "no worker has seen it" in office.inbox()[0].detail


def test_a_mention_shows_before_it_is_sorted_and_survives_a_failed_judge(office):
    heard = office.chat.say("chat:bo", "bo", "Can you look? token=hunter2hunter2")
    intake.take(office.job, [heard])
    (before,) = office.inbox()
    office.verdicts = [Failure.PAUSED]
    assert office.tick() == [before]
    (after,) = office.tick()
    assert (after.subject, after.item) == (before.subject, heard.key)
    assert "hunter2" not in f"{before}{after}"
    office.hears("chat:bo", "you", "On it.")
    assert (office.inbox(), office.item(heard.key).state) == ([], "done")


def test_each_kind_of_message_has_its_outcome(office):
    news = office.hears("chat:a", "ann", "Deployed.", Triage("fyi", "It is deployed", "", ""))
    office.hears("chat:b", "bot", "Build 7 passed.", is_quiet=True)
    assert (office.inbox(), office.item(news.key), len(office.judged)) == ([], None, 1)
    told = report.build(office.ctx, 0, morning=False).text
    assert ("It is deployed" in told, "Build 7" in told) == (True, True)

    work = office.hears(
        "chat:c", "cy", "Fix the export.", Triage("mention", "s", "Fix the export", "")
    )
    assert (office.item(work.key).state, office.inbox()[0].reason) == ("done", "proposed")
    told = report.build(office.ctx, 0, morning=False).sections
    (handled,) = told[report.HANDLED]
    assert handled.startswith("cy: s · It is carried by task:")
    assert len(told[report.FYI]) == 2
    office.press("reject")
    office.hears("chat:d", "di", "Review https://x.example/1", Triage("pr-review", "s", "", ""))
    assert office.inbox()[0].reason == "mention"  # No service bears the link out.
    office.press("approve")

    thanks = office.hears(
        "chat:e", "ed", "Got my note?", Triage("mention", "s", "", "Yes, thanks.")
    )
    office.approve()
    assert (office.chat.sent, office.item(thanks.key).state) == (
        [("chat:e", "Yes, thanks.")],
        "done",
    )


def test_a_reply_that_overtakes_the_record_of_its_question_is_matched_all_the_same(office):
    question, send = office.drafts(), office.chat.send

    def answered_at_once(ctx, letter):
        receipt = send(ctx, letter)
        intake.take(ctx, [office.chat.say("chat:ann", "ann", "Redis.")])
        triage.sort_new(ctx)
        return receipt

    office.chat.send, office.verdicts = answered_at_once, [verdict(bearing("full", "Redis"))]
    office.approve()
    assert [entry.title for entry in office.tick()] == ["ann answered: Redis"]
    assert (office.item(question).state, len(office.judged)) == ("replied", 1)


def test_a_mention_that_turns_out_to_be_a_reply_is_closed(office):
    office.chat.up, asked = False, office.chat.say("chat:ann", "you", "Which store?")
    heard = office.hears("chat:ann", "ann", "Redis.")
    operations.sent(office.ctx, office.drafts(), ref=asked.ref)
    office.verdicts = [verdict(bearing("full", "Redis"))]
    intake.take(office.job, [heard])
    assert [entry.title for entry in office.tick()] == ["ann answered: Redis"]


def test_a_rate_limit_starves_no_conversation(office):
    names, read = ("ann", "bo", "cy"), []
    for name in names:
        office.asks(to=name)

    def one_a_pass(ctx, conversation, after):
        if len(read) > passes:
            raise Held("it is limiting requests")
        read.append(conversation)
        return []

    office.chat.since, reader = one_a_pass, readers.for_replies("slack", "slack", None)
    for passes in range(len(names)):  # noqa: B007
        with contextlib.suppress(Held):
            reader.read(office.job, None, False)
    assert sorted(read) == [f"chat:{name}" for name in names]


def test_the_next_holder_of_the_lease_handles_no_message_again(office):
    done, held = office.asks(), office.asks("Which region?", to="bo")
    office.hears("chat:ann", "ann", "Redis.", verdict(bearing("full", "Redis")))
    changing.move(office.ctx, done, "applied")
    office.hears("chat:bo", "bo", "Tomorrow.", verdict(bearing("holding")))
    office.hears("chat:cy", "cy", "Please add metrics.", Triage("mention", "", "Add metrics", ""))
    before = list(items.everything(office.ctx.db)), len(office.judged)
    # It has the same journal, and none of the local tables.
    office.ctx.db.executescript(
        "UPDATE journal SET arrived = 1; DELETE FROM heard; DELETE FROM replies"
    )

    intake.take(office.job, office.chat.said)
    office.tick()

    assert (list(items.everything(office.ctx.db)), len(office.judged)) == before
    office.hears("chat:bo", "bo", "EU.", verdict(bearing("full", "EU")))
    assert office.item(held).answer == "EU"
