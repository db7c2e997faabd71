"""One run, from its lock to its record."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from watchbill.core.context import Context
from watchbill.core.errors import Refused, explained
from watchbill.core.files import locked
from watchbill.core.text import one_line
from watchbill.features.judge.calls import Failure, Purse, Unjudged
from watchbill.features.learning import facts, lessons, recurrence, review, runs, table
from watchbill.features.learning.grounding import PREFIX, UNGROUNDED
from watchbill.features.learning.looking import digest
from watchbill.features.learning.looking.scene import private
from watchbill.features.learning.model import SEVERITIES, Finding
from watchbill.features.learning.review import Review
from watchbill.features.learning.runs import Mode, Report, Result, Run

NEW_LESSONS = 5


class Busy(Refused):
    pass


def run(ctx: Context, mode: Mode, *, since: float = 0, asks_model: bool = True) -> Report:
    ctx.db  # noqa: B018 (it makes the state folder)
    with locked(ctx.paths.lock_for(runs.LOCK), wait=False) as is_free:
        if not is_free:
            raise Busy("Another run is under way.", remedy="See `watchbill learn status`.")
        runs.tidy(ctx)
        asks_model &= ctx.settings.learning.ask_model
        it = Run(
            mode=mode, since=since or runs.start_of_next(ctx, asks_model=asks_model), at=ctx.clock()
        )
        runs.save(ctx.db, it)
        report = Report(it, material=str(runs.folder(ctx, it.id)))
        purse = review.purse(ctx.settings.learning.budget_usd)
        try:
            _look_back(ctx, report, purse, asks_model)
        except Exception as error:
            it.outcome, it.why = "failed", explained(error).cause
            raise
        finally:
            it.usd = purse.spent
            it.outcome = "interrupted" if it.outcome == "running" else it.outcome
            runs.save(ctx.db, it)
            runs.keep(ctx, it, runs.REPORT, msgspec.json.encode(report))
        return report


def _look_back(ctx: Context, report: Report, purse: Purse, asks_model: bool) -> None:
    it = report.run
    seen = review.collect(ctx, it.since, purse.usd)
    it.estimate, it.digest_bytes = seen.estimate, seen.digest.size
    report.left_out, report.notes = seen.digest.left_out, seen.notes
    runs.keep(ctx, it, runs.DIGEST, seen.digest.text.encode())
    outcome: runs.Outcome = "done"
    if seen.is_quiet:
        seen.notes.append("Nothing happened in that time, so no model was called.")
    elif asks_model and it.mode != "collect only":
        outcome = _consult(ctx, it, seen, purse)
    report.results += _results(ctx, it, seen)
    report.facts += facts.take(ctx, seen, counts=it.counts)
    it.facts = sum(each.outcome != "dropped" for each in report.facts)
    it.was_read = seen.answer is not None
    if it.counts:
        facts.count_episodes(ctx, seen)
    outcomes = [each.outcome for each in report.results]
    it.proposed, it.came_back, it.dropped = map(
        outcomes.count, ("proposed", "came back", "dropped")
    )
    it.found, it.outcome = len(seen.by_code) + len(seen.by_model), outcome


def _consult(ctx: Context, it: Run, seen: Review, purse: Purse) -> runs.Outcome:
    """Without an answer, what code has found still counts."""
    it.usd = min(seen.estimate, purse.usd)  # It stands if the run is killed.
    runs.save(ctx.db, it)
    try:
        review.consult(ctx, seen, purse)
    except Unjudged as error:
        is_refused = error.why is Failure.OVER_BUDGET and not purse.spent
        lead = "No model was called." if is_refused else "The model gave no answer."
        it.why = f"{lead} {error.message.rstrip('.')}. {review.remedy(ctx, error)}"
        return "refused" if is_refused else "partial"
    runs.keep(ctx, it, runs.ANSWER, msgspec.json.encode(seen.answer))
    if seen.excerpts:
        given = f"{seen.digest.text}\n{digest.worded(seen.excerpts)}"
        runs.keep(ctx, it, runs.DIGEST, given.encode())
    return "done"


def _results(ctx: Context, it: Run, seen: Review) -> Iterator[Result]:
    """The most severe get the room, and then what found none in an earlier run."""
    found = sorted([*seen.by_code, *seen.by_model], key=lambda f: SEVERITIES.index(f.severity))
    keys, room = {each.key for each in found}, NEW_LESSONS
    waiting = [
        known.finding
        for known in table.every(ctx.db)
        if known.finding.change and not known.lesson and known.finding.key not in keys
        if it.counts and known.finding.evidence[-1].at >= it.at - runs.KEPT_SECONDS
    ]
    for each in (*found, *sorted(waiting, key=lambda f: SEVERITIES.index(f.severity))):
        result = _result(each, "model" if each.key.startswith(PREFIX) else "code")
        if it.counts and (room or each.key in keys):
            before = recurrence.since_applied(ctx, each.key)
            result.outcome, result.lesson, result.why = lessons.propose(
                ctx, each, has_room=room > 0
            )
            room -= result.outcome == "proposed"
            if recurrence.since_applied(ctx, each.key) > before:
                result.outcome = "came back"
            elif result.outcome == "remembered" and each.change and not result.why:
                result.why = f"It waits, as a run proposes {NEW_LESSONS} lessons at most."
        if each.key in keys or result.outcome == "proposed":
            yield result
    for claim in seen.dropped:
        quotes = [one_line(private(each), 200) for each in claim.quotes[:3]]
        said = one_line(private(claim.key), 60), claim.category, claim.severity
        yield Result(
            *said, one_line(private(claim.summary)), "model", "dropped", quotes, why=UNGROUNDED
        )


def _result(it: Finding, by: Literal["code", "model"]) -> Result:
    quotes = [one_line(each.quote, lessons.QUOTE_CHARACTERS) for each in it.evidence]
    summary = one_line(private(it.summary))
    return Result(it.key, it.category, it.severity, summary, by, "found", quotes[-lessons.QUOTES :])
