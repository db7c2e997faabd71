"""Recording answers by hand, placing those that code could not, and answering a mention."""

from typing import Annotated

from watchbill.core.context import Context
from watchbill.core.errors import Misuse, Refused
from watchbill.core.operations import FROM_STDIN, operation
from watchbill.features.ledger import book, changing, names, views
from watchbill.features.ledger.kinds import DESIGN_REVIEW, MENTION, OUTREACH
from watchbill.features.ledger.moves import Evidence
from watchbill.features.ledger.views import At, ItemName, View, show_one
from watchbill.features.outreach import channels, handing, proposing, replies, rules, table
from watchbill.features.outreach.operations import Ref
from watchbill.features.outreach.rules import GROUP
from watchbill.features.proposals import operations as proposals


@operation("outreach replied", group=GROUP, show=show_one, current=False, outward=True)
def replied(
    ctx: Context,
    item: ItemName,
    answer: Annotated[str, "The answer in one line, or -.", FROM_STDIN],
    *,
    ref: Ref,
    at: At = "",
    open: Annotated[str, "The part of the question that it leaves open."] = "",
    holding: Annotated[bool, "It only promises an answer, so the wait starts again."] = False,
) -> View:
    """Record the reply. It goes to the worker that waits for it."""
    found, seen = channels.locate(ctx, ref), channels.witness(ctx, ref)
    if seen and seen.is_mine:
        raise Refused("That message is your own.", remedy="Give the link of the reply.")
    when = changing.when(ctx, at) or (seen and seen.at) or (found and found[1].at) or None
    if not answer.strip():
        raise Misuse("A reply needs its answer.", remedy="Give it in one line.")
    with book.writing(ctx) as ledger:
        question = ledger.writable(item, OUTREACH)
        if holding and not ctx.caller.worker:
            question = replies.hold(ledger, question, answer, when)
        else:
            words = answer if "\n" in answer.strip() or len(answer) > 500 else ""
            evidence = Evidence(when, ref, confirmed=bool(seen))
            question = replies.answer(
                ledger, question, answer, evidence, words=words, still_open=open
            )
            is_own_word = ctx.caller.is_user and ref == rules.BY_HAND
            if is_own_word and question.state == "replied" and not handing.holder_of(ctx, question):
                question = ledger.move(question, "applied", "You gave the answer yourself.")
    return views.written(ledger, question)


@operation("outreach place", group=None, current=False, user_only=True)
def place(
    ctx: Context,
    key: Annotated[str, "The reply."],
    numbers: Annotated[str, "The questions that it answers, by their numbers. 0 for none."],
) -> str:
    """Say which questions a reply answers."""
    with book.writing(ctx) as ledger:
        reply = next((r for r in table.replies(ctx.db, table.UNCLEAR) if r.heard.key == key), None)
        if reply is None:
            raise Refused("That reply has been placed.", remedy="Look at the inbox again.")
        by_number = {str(number): item for number, item in enumerate(reply.candidates, 1)}
        chosen = [word for word in dict.fromkeys(numbers.replace(",", " ").split()) if word != "0"]
        if not numbers.strip() or not set(chosen) <= by_number.keys():
            raise Misuse(f"{numbers[:40]!r} names no question.", remedy="Give its number, or 0.")
        placed = [
            replies.answer_with(ledger, ledger.get(by_number[n]), reply.heard) for n in chosen
        ]
        table.put_reply(ctx.db, reply, table.PLACED)
    return f"It answers {', '.join(each.short for each in placed) or 'nothing'}."


@operation("item reply", group=GROUP, show=proposals.show_one, current=False, outward=True)
def reply(
    ctx: Context, item: ItemName, text: Annotated[str, "The reply, or -.", FROM_STDIN]
) -> proposals.View:
    """Draft the reply to a mention or a design review. It is sent once the user approves."""
    found = names.meant(ctx, item)
    if (
        ctx.caller.worker
        or found.kind not in (MENTION.name, DESIGN_REVIEW.name)
        or not text.strip()
    ):
        raise Misuse(
            "A reply needs its text, and a mention or design review of the user's.",
            remedy="For anything else: watchbill outreach add",
        )
    return proposals.view(ctx, proposing.reply(ctx, found, text))


ALL = (replied, place, reply)
