"""What is odd about the workstreams."""

from collections import Counter
from collections.abc import Iterator

from watchbill.core.context import Context
from watchbill.core.dates import local_day
from watchbill.core.text import plural
from watchbill.features.ledger import items, links
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.validation import Problem
from watchbill.features.ledger.workstreams.membership import INHERITED, OWN, Members

WEEK_SECONDS = 7 * 86400
FEW_ROOTS = 3


def problems(ctx: Context, members: Members) -> Iterator[Problem]:
    now = ctx.clock()
    for name, why in members.unusable.items():
        yield Problem("warning", f"rules.{name}", why)
    open_items = list(items.listed(ctx.db)) if members.workstreams else []
    has_ended = not all(each.is_open for each in members.workstreams.values())
    counts = members.count(open_items if has_ended else ())
    epics = Counter(each.epic for each in members.workstreams.values() if each.epic)
    for each in members.workstreams.values():
        if epics[each.epic] > 1:
            yield Problem("warning", each.id, f"Its epic {each.epic} is another's too.")
        if each.is_open and each.target and each.target < local_day(now):
            yield Problem("warning", each.id, f"Its target, {each.target}, has passed.")
        if not each.is_open and (left := counts[each.id]):
            yield Problem("warning", each.id, f"It is done, with {plural(left, 'open item')}.")
    for item in open_items:
        yield from _of_item(members, item)
    if members.workstreams:
        yield from _growth(ctx, members, now - WEEK_SECONDS)


def _of_item(members: Members, item: Item) -> Iterator[Problem]:
    weaker = members.evidence(item)
    if (first := next(weaker, None)) is None:
        return
    if first.workstream is None:
        yield Problem("warning", item.id, f"Its evidence conflicts: {first.words}.")
        return
    related = {first.workstream, members.outer.get(first.workstream)}
    related |= {inner for inner, outer in members.outer.items() if outer == first.workstream}
    for other in weaker:
        is_tagged_child = (first.basis, other.basis) == (OWN, INHERITED)
        if is_tagged_child and other.candidates == first.candidates:
            yield Problem("note", item.id, "Its link is redundant: it inherits that workstream.")
        elif related.isdisjoint(other.candidates):
            what = "It is tagged unlike its parent" if is_tagged_child else "Its evidence conflicts"
            others = " or ".join(other.candidates)
            yield Problem("warning", item.id, f"{what}: {first.words}, {others} ({other.basis}).")


def _growth(ctx: Context, members: Members, week_ago: float) -> Iterator[Problem]:
    recent = items.listed(ctx.db, week_ago)
    roots = [i for i in recent if members.is_in(i, None) and not links.origins(ctx.db, i)]
    now = sum(item.is_open for item in roots)
    before = sum(item.created_at.timestamp() <= week_ago for item in roots)
    if now >= FEW_ROOTS and now > before:
        message = f"{now} open items have no workstream and no origin, up from {before} a week ago."
        yield Problem("warning", "unassigned", message)
