"""The fallback for agents with no adapter: reads the panes that the user has opted in."""

from msgspec.structs import replace

from watchbill.adapters.agents import screen as prompts
from watchbill.adapters.host import survey, tmux
from watchbill.core import store
from watchbill.core.context import Context
from watchbill.core.entries import Place
from watchbill.core.text import digest
from watchbill.features.sessions import names, reported, rules, table
from watchbill.features.sessions.model import Memory, Session, Source

DETAIL_LINES = 15


class Detector:
    def __init__(self) -> None:
        self._texts: dict[Place, tuple[str, float]] = {}  # A digest, and since when it has stood.
        self._surveyor = survey.Surveyor()

    def poll(self, ctx: Context, seen: survey.Survey) -> None:
        prefix = ctx.settings.detector.prefix
        labels = {
            place: name for place, pane in seen.panes.items() if (name := _label(pane, prefix))
        }
        tracked = {each.place: each for each in table.live(ctx.db, Source.DETECTOR) if each.place}
        for other in table.live(ctx.db) if labels else ():
            if other.source is not Source.DETECTOR and other.place:
                labels.pop(other.place, None)  # It has better signals.
        self._texts = {place: text for place, text in self._texts.items() if place in labels}
        changed = [
            rules.end(session, "pane", "closed, or no longer opted in", ctx.clock())
            for place, session in tracked.items()
            if place not in labels and place.server not in seen.unanswered
        ]
        for place, text in survey.screens(ctx.env, labels).items():
            old = tracked.get(place)
            session = self._read(ctx, old or _new(ctx, place), place, text)
            session = replace(session, name=labels[place], address=names.address(seen.panes[place]))
            changed += [session] if session != old else []
        _save(ctx, changed)

    def poll_alone(self, ctx: Context) -> None:
        """With no watcher to look at tmux for it."""
        sockets = tmux.sockets(ctx.env, ctx.settings.tmux.servers)
        self.poll(ctx, self._surveyor.look(ctx.env, sockets, ctx.clock()))

    def end_all(self, ctx: Context) -> None:
        sessions = table.live(ctx.db, Source.DETECTOR)
        _save(ctx, [rules.end(session, "detector", "stopped", ctx.clock()) for session in sessions])

    def _read(self, ctx: Context, session: Session, place: Place, text: str) -> Session:
        settings, now, mark = ctx.settings.detector, ctx.clock(), digest(text)
        if self._texts.get(place, ("", 0))[0] != mark:
            self._texts[place] = mark, now
        if session.reading.turn == mark:  # Still stuck, perhaps since before a restart.
            return session
        since = self._texts[place][1]
        quiet = now - since >= settings.quiet_seconds
        if prompt := quiet and prompts.prompt_on(text, settings.patterns):
            detail = "\n".join(text.rstrip().splitlines()[-DETAIL_LINES:])
            event = reported.Event("stuck", session.id, title=prompt, detail=detail)
            return rules.advance(
                session, replace(reported.reading_of(event, "screen", since), turn=mark), now
            )
        event = reported.Event("unstuck", session.id)
        return rules.advance(session, reported.reading_of(event, "screen", 0), now)


def _label(pane: tmux.Pane, prefix: str) -> str | None:
    marked = next((text for text in (pane.title, pane.window) if text.startswith(prefix)), None)
    return marked and (marked.removeprefix(prefix) or pane.session)


def _new(ctx: Context, place: Place) -> Session:
    session_id = digest("screen", place)
    earlier = table.get(ctx.db, session_id)
    return Session(
        id=session_id,
        agent="screen",
        source=Source.DETECTOR,
        name="",
        place=place,
        since=ctx.clock(),
        serial=earlier[0].serial if earlier else 0,
    )


def _save(ctx: Context, sessions: list[Session]) -> None:
    if sessions:
        with store.transaction(ctx.db):
            for session in sessions:
                table.save(ctx.db, session, Memory())
