"""The questions of `init` in a terminal. One key answers each, and none changes anything."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from watchbill.adapters import agents
from watchbill.core import settings_file
from watchbill.core.context import Choose, Context
from watchbill.core.errors import EXPECTED
from watchbill.core.feature import Finding
from watchbill.core.output import Diff, Output, Table
from watchbill.core.text import plural, safe, tilde
from watchbill.features.install import keys, parts, plan, preflight, restoring, service, waking
from watchbill.features.install.asking import answers, habits, history
from watchbill.features.install.asking.answers import Answers
from watchbill.features.install.plan import Offer
from watchbill.features.ledger import names
from watchbill.features.workers.running import choosing, trust
from watchbill.features.workers.work import repos, suggestions

T = TypeVar("T")
YES_OR_NO = {"y": "yes", "n": "no"}
EVERY_DAY, WEEKDAYS = answers.days_in("mon-sun"), answers.days_in("mon-fri")


class Wizard:
    def __init__(
        self, ctx: Context, choose: Choose, given: Answers, offers: Sequence[Offer]
    ) -> None:
        self._ctx, self._choose = ctx, choose
        self._offers = [each for each in offers if each.diff]
        self._serves = any(each.part.name == service.NAME and not each.diff for each in offers)
        self._prompts = history.prompts(ctx)
        self._seen = seen = answers.recommended(ctx, self._prompts)
        # What the user has set already stands, unless they now say otherwise.
        own = settings_file.given(ctx.paths.settings, ctx.env)
        now, has_hours = ctx.settings, own & {"day.start", "day.end"}
        self._it = replace(
            given,
            repos=tuple(each for each in seen.repos if self._is_new(each)),
            trust=True,
            mask=now.scope.repos if "scope.repos" in own else seen.mask or (),
            days=now.day.days if "day.days" in own else seen.days or now.day.days,
            start=now.day.start if has_hours else seen.start or now.day.start,
            end=now.day.end if has_hours else seen.end or now.day.end,
            agent=now.workers.agent or seen.agent,
        )

    def run(self, missing: Sequence[Finding]) -> Answers | None:
        """None if the last answer is no."""
        lacks = ["Missing here:", *preflight.shown(missing), ""] if missing else []
        options = {"s": "step by step", "a": "take it all"}
        options |= {"r": "restore from sync"} if restoring.is_possible(self._ctx) else {}
        shown = [
            *lacks,
            self._basis(),
            self._table(),
            "",
            "Nothing changes before the last answer.",
        ]
        if (way := self._choose(shown, "How do you want to go on?", options)) == "r":
            self._restore()
        if way == "a":
            diffs = [Diff(each.diff) for each in self._offers]
        else:
            diffs = []
            for step in (self._repos, self._mask, self._days, self._hours, self._agent):
                step()
            self._trust()
            self._parts()
            self._wake()
        edit = plan.settings(self._ctx, self._settled()).diff
        diffs += [Diff(f"{edit}\n")] if edit else []
        last: Output = ["", *diffs, self._table(), ""]
        return self._settled() if self._choose(last, "Go ahead?", YES_OR_NO) == "y" else None

    def _settled(self) -> Answers:
        """A default that stood for lack of history is no choice of the user's."""
        it, seen, now = self._it, self._seen, self._ctx.settings
        if seen.mask is None and it.mask == now.scope.repos:
            it = replace(it, mask=None)
        if seen.days is None and it.days == now.day.days:
            it = replace(it, days=None)
        if seen.start is None and (it.start, it.end) == (now.day.start, now.day.end):
            it = replace(it, start=None, end=None)
        return it

    def _basis(self) -> str:
        if not self._prompts:
            return f"The plan. No prompt from the last {habits.DAYS_READ} days was found to go by."
        count = plural(len(self._prompts), "prompt")
        return f"The plan, by the places and times of your {count} in {habits.DAYS_READ} days:"

    def _table(self) -> Table:
        ctx, it = self._ctx, self._it
        rows = [("Restore", it.restore.remote)] if it.restore else []
        rows += [("Repos" * (not at), each) for at, each in enumerate(it.repos)]
        rows += [("Mask", _mask(it.mask or ())), ("Days", _days(it.days or ()))]
        rows += [("Hours", _hours((it.start or "", it.end or "")))]
        rows += [("Agent", _title(agent))] if (agent := plan.agent(ctx, it)) else []
        trusted = plan.untrusted(ctx, it) if it.trust else []
        rows += [("Trust" * (not at), tilde(each, ctx.home)) for at, each in enumerate(trusted)]
        wanted = [each.part for each in self._offers if plan.wants(it, each.part)]
        rows += [
            ("Install" * (not at), f"{part.title}, in {tilde(part.target, ctx.home)}")
            for at, part in enumerate(wanted)
        ]
        rows += [("Start", "the daemon")] * it.daemon
        rows += [("Wake", waking.words(ctx, plan.wake_schedule(ctx, it)))] if it.wake else []
        return Table((), [("", *row) for row in rows])

    def _restore(self) -> None:
        ask_for = "The remote that `sync init` was given", "The file with its recovery key"
        remote = self._typed(ask_for[0], partial(restoring.remote_in, self._ctx))
        recovery = self._typed(ask_for[1], partial(restoring.recovery_in, self._ctx))
        self._set(restore=answers.Restore(remote, recovery))

    def _repos(self) -> None:
        listed, counts = self._it.repos, habits.repos(self._prompts)
        chosen, why = (
            set(listed),
            "Repos that workers should know of. A number takes one out or in.",
        )
        while listed:
            rows = [
                ("", str(at), "[x]" if each in chosen else "[ ]", each, self._about(counts, each))
                for at, each in enumerate(listed, 1)
            ]
            options = {"y": "these", "n": "none"} | {row[1]: "" for row in rows}
            key = self._choose(["", why, Table((), rows)], "Which repos?", options)
            if not key.isdigit():
                self._set(repos=tuple(each for each in listed if each in chosen and key == "y"))
                return
            chosen ^= {listed[int(key) - 1]}

    def _about(self, counts: dict[str, int], repo: str) -> str:
        found = repos.at(self._ctx, repo)
        needs = suggestions.suggested(self._ctx, found)
        words = [plural(counts[found.root], "prompt")]
        words += ["copies its .env files"] * ("copy" in needs)
        words += [f"runs `{needs['setup']}`"] if "setup" in needs else []
        return "; a worktree ".join(filter(None, (words[0], " and ".join(words[1:]))))

    def _mask(self) -> None:
        why = "The mask: watchbill follows PRs, keeps items and starts workers only in these repos."
        found = self._it.mask or (), self._seen.mask, ()
        if any(found):
            example = "Owners or owner/repo globs, such as acme me/site-*"
            self._set(mask=self._pick(why, "Which mask?", found, _mask, (example, answers.mask_in)))
        mask = self._it.mask
        inside = (r for r in self._it.repos if not mask or names.fits(self._name(r), mask))
        self._set(repos=tuple(inside))

    def _days(self) -> None:
        why = "On working days there is a morning run and a digest, and replies fall due."
        found = self._it.days, self._seen.days, WEEKDAYS, EVERY_DAY
        typed = "Days, such as mon-thu sat", answers.days_in
        self._set(days=self._pick(why, "Which days?", found, _days, typed))

    def _hours(self) -> None:
        why = "Outside working hours nothing notifies you. The digest tells in the morning."
        each = self._it, self._seen, self._ctx.settings.day
        found = [(it.start, it.end) for it in each if it.start and it.end]
        typed = "Hours, such as 9:30-18", answers.hours_in
        start, end = self._pick(why, "Which hours?", found, _hours, typed)
        self._set(start=start, end=end)

    def _agent(self) -> None:
        present, first = choosing.present(self._ctx.env), plan.agent(self._ctx, self._it)
        if len({first, *present}) > 1:
            counts = Counter(each.agent for each in self._prompts)
            used = ", ".join(f"{_title(name)} {count}" for name, count in counts.most_common())
            why = "Workers run on this agent unless a task names another."
            why += f" Your prompts: {used}." * bool(used)
            self._set(agent=self._pick(why, "Which agent?", [first, *present], _title))

    def _trust(self) -> None:
        if folders := plan.untrusted(self._ctx, self._it):
            listed = Table((), [("", tilde(each, self._ctx.home)) for each in folders])
            shown: Output = ["", trust.meaning(plan.agent(self._ctx, self._it)), listed]
            self._set(trust=self._agrees(shown, "Trust these, so that workers can start there?"))

    def _parts(self) -> None:
        for part, diff in self._offers:
            if not self._agrees(["", Diff(diff), self._gain(part)], f"Install {part.title}?"):
                self._it = plan.without(self._it, part)
            elif part.name == service.NAME:
                self._serves = True
        if self._it.daemon and not self._serves:
            why = "The daemon keeps the inbox current and runs the watchdog. It costs no tokens."
            self._set(daemon=self._agrees(["", why], "Start the daemon, now and with tmux?"))

    def _wake(self) -> None:
        ctx, schedule = self._ctx, plan.wake_schedule(self._ctx, self._it)
        if self._serves and not self._it.wake and (diff := waking.offer(ctx, schedule)):
            why = f"This machine can wake itself for the morning run: {waking.words(ctx, schedule)}"
            key = self._choose(["", Diff(diff), why], "Set a timed wake?", {"n": "no", "y": "yes"})
            self._set(wake=key == "y")

    def _gain(self, part: parts.Part) -> str:
        if part.name == parts.KEYS:
            listed = ", ".join(f"{key} ({action})" for key, action in keys.bindings(self._ctx))
            return f"That file binds these keys after the prefix, where they are free: {listed}."
        if part.name == service.NAME:
            return "It starts the daemon at each login, and again if it ends."
        return "With them a change shows at once. Your own hooks and settings are kept."

    def _pick(
        self,
        why: str,
        question: str,
        found: Sequence[T | None],
        worded: Callable[[T], str],
        typed: tuple[str, Callable[[str], T]] | None = None,
    ) -> T:
        """The first is the recommendation."""
        values: dict[str, T] = {}
        for each in found:
            if each is not None:
                values.setdefault(worded(each), each)
        options = {str(at): words for at, words in enumerate(values, 1)}
        key = self._choose(["", why], question, options | ({"o": "other"} if typed else {}))
        return self._typed(*typed) if typed and key == "o" else values[options[key]]

    def _typed(self, question: str, read: Callable[[str], T]) -> T:
        """Asks until it can be read."""
        assert self._ctx.ask
        problem = ""
        while True:
            try:
                return read(self._ctx.ask(problem + question, False))
            except (ValueError, *EXPECTED) as error:
                problem = f"{safe(answers.problem_of(error))}\n"

    def _agrees(self, shown: Output, question: str) -> bool:
        return self._choose(shown, question, YES_OR_NO) == "y"

    def _is_new(self, folder: str) -> bool:
        """And within a mask that the user has set."""
        repo, mask = repos.at(self._ctx, folder), self._ctx.settings.scope.repos
        is_known = repos.settings_of(self._ctx, repo) is not None
        return not is_known and (not mask or names.fits(repo.name, mask))

    def _name(self, folder: str) -> str:
        return repos.at(self._ctx, folder).name

    def _set(self, **given: Any) -> None:
        self._it = replace(self._it, **given)


def _mask(mask: tuple[str, ...]) -> str:
    return ", ".join(each if "/" in each else f"{each}/*" for each in mask) or "all repos"


def _days(given: tuple[str, ...]) -> str:
    days = answers.days_in(" ".join(given)) if given else ()
    named = {EVERY_DAY: "every day", WEEKDAYS: "Mon to Fri", (): "none"}
    return named.get(days) or " ".join(days).title()


def _hours(span: tuple[str, str]) -> str:
    return "all day" if span[0] == span[1] else " to ".join(span)


def _title(agent: str) -> str:
    return found.title if (found := agents.installed().get(agent)) else agent
