"""A PR's troubles as words: for the user, and for the worker that is to deal with them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from watchbill.adapters.services.github.model import Comment, Pull, Thread
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.core.privacy import redacted
from watchbill.core.text import digest, one_line, plural, without_controls
from watchbill.features.chores.github import connection
from watchbill.features.chores.github.cases import Case
from watchbill.features.chores.github.standing import Trouble
from watchbill.features.workers.briefing import briefs, task_types

LOGS, LOG_CHARACTERS = 3, 6000
COMMENT_CHARACTERS, MESSAGE_CHARACTERS = 6000, 60_000
WITHHELD = "(Withheld: its author has no write access, and the user has not passed it on.)"
_MENTION_OUTSIDE_CODE = re.compile(
    r"(```.*?```|`[^`\n]*`)|(?<![\w`/])(@[\w-]+(?:/[\w-]+)?)", re.DOTALL
)

Filter = Callable[[Comment], bool]


def headline(pull: Pull, troubles: Sequence[Trouble]) -> str:
    asking = [each for each in troubles if each.kind == "review"]
    people = ", ".join(dict.fromkeys(who(each.comments[-1]) for each in asking))
    threads = sum(each.thread is not None for each in asking)
    failing = ", ".join(each.name for each in pull.checks if each.light == "red") or "a check"
    kinds = {each.kind for each in troubles}
    parts = {
        "review": f"{plural(threads, 'thread')} from {people}"
        if threads
        else f"{people} wants changes",
        "check": f"{one_line(failing, 60)} failed",
        "conflict": f"it conflicts with {pull.base}",
    }
    return "; ".join(words for kind, words in parts.items() if kind in kinds)


def without_mentions(text: str) -> str:
    """So that it notifies nobody."""
    return _MENTION_OUTSIDE_CODE.sub(lambda found: found[1] or f"`{found[2]}`", text)


def who(comment: Comment) -> str:
    return comment.author.login or "a deleted account"


def where(thread: Thread) -> str:
    return one_line(f"{thread.path}:{thread.line}" if thread.line else thread.path)


def conversation(comments: Sequence[Comment], may_see: Filter = lambda _: True) -> str:
    return "\n".join(
        f"{who(each)}: {each.body[:COMMENT_CHARACTERS].strip() if may_see(each) else WITHHELD}"
        for each in comments
    )


def for_user(pull: Pull, troubles: Sequence[Trouble]) -> str:
    parts = []
    for each in troubles:
        if each.kind == "check":
            parts += [f"Failed: {c.name} {c.url}".strip() for c in pull.checks if c.light == "red"]
        elif each.kind == "review":
            place = f"At {where(each.thread)}" if each.thread else "Changes are requested."
            worded = [comment for comment in each.comments if comment.body.strip()]
            parts.append(f"{place}\n{conversation(worded)}".strip())
    return "\n\n".join(parts)


def mark(text: Comment | Pull) -> str:
    """Stands for exactly these words, and no later edit of them."""
    return digest(text.id, text.title if isinstance(text, Pull) else "", text.body, length=16)


def visible_to_workers(case: Case, seen: Collection[str] = ()) -> Filter:
    """What an outsider wrote reaches a worker only once the user has seen it."""
    link, now = connection.link(case.ctx), case.ctx.clock()
    passed_on = case.followed.passed_on.union(seen)

    def may_see(comment: Comment) -> bool:
        person = comment.author
        if mark(comment) in passed_on:
            return True
        is_listed_bot = person.is_bot and person.login in case.standing.bots
        return is_listed_bot or link.may_write(case.pull.repo, person, now)

    return may_see


def visible_to_caller(case: Case) -> Filter:
    return visible_to_workers(case) if case.ctx.caller.worker else lambda _: True


def failures(ctx: Context, pull: Pull) -> Iterator[str]:
    """Each failing check, the first few with the end of their logs."""
    for index, check in enumerate(each for each in pull.checks if each.light == "red"):
        log = check.summary
        try:
            if check.job and index < LOGS:
                log = connection.link(ctx).client.log_tail(pull.repo, check.job) or log
        except Refused as error:
            log = f"{log}\nIts log could not be read: {error.cause}"
        yield f"{check.name} failed. {check.url}\n{redacted(log)[-LOG_CHARACTERS:]}".strip()


def for_worker(case: Case, troubles: Sequence[Trouble], may_see: Filter, base: str) -> str:
    pull, parts = case.pull, list[str]()
    for each in troubles:
        if each.kind == "check":
            failed = list(failures(case.ctx, pull)) or [f"GitHub names none. See {pull.url}"]
            parts += [f"## A check failed\n{quoted(text)}" for text in failed]
        elif each.kind == "conflict":
            parts.append(f"## It conflicts with its base\nMerge {base} into it. Do not rebase.")
        else:
            name = f"The thread {each.thread.id}" if each.thread else "Changes are requested"
            place = f"At {where(each.thread)}\n" if each.thread else ""
            parts.append(f"## {name}\n{quoted(place + conversation(each.comments, may_see))}")
    found = "\n\n".join(parts)
    if len(found) > MESSAGE_CHARACTERS:
        found = f"{found[:MESSAGE_CHARACTERS]}\n\nThat is not all. pr_show gives the rest."
    lead = (
        f"{case.item.id} needs work.\n"
        f"GitHub has its branch at {pull.head}. If yours lacks that commit, merge it first.\n"
        f"{task_types.load(case.ctx.paths, 'fix-my-pr').rules}"
    )
    return f"{lead}\n\n{found}"


def for_reviewer(case: Case, base: str) -> str:
    pull, earlier = case.pull, case.item.commit
    lines = [
        f"Review {case.item.id} at the commit {pull.head}, which has been fetched.",
        f"`git diff {base}...{pull.head}` shows the change, `git show {pull.head}:PATH` a file.",
    ]
    if earlier and earlier != pull.head:
        lines.append(f"The user reviewed {earlier}. Cover only what has changed since.")
    return "\n".join([*lines, quoted(f"{pull.title}\n\n{pull.body[:COMMENT_CHARACTERS]}".strip())])


def quoted(text: str) -> str:
    return briefs.quoted(without_controls(text))
