"""The inbox entries of sessions."""

from collections.abc import Iterator

from watchbill.adapters.agents.reading import Reason, Status
from watchbill.core.context import Context
from watchbill.core.entries import Action, Entry, entry_id, moment
from watchbill.features.sessions import table
from watchbill.features.sessions.model import Session, Source


def provide(ctx: Context) -> Iterator[Entry]:
    first_run = table.first_run(ctx.db)
    for session in table.live(ctx.db):
        if entry := entry_of(session, first_run):
            yield entry


def entry_of(session: Session, first_run: float) -> Entry | None:
    need = session.reading.need
    ending = session.ending if session.reading.ends_turn else None
    if need is None or (ending and ending.seen):
        return None
    version = (ending.serial, need.reason) if ending else (session.serial, need.key)
    old = need.reason is Reason.STOPPED and session.since < first_run
    return Entry(
        id=entry_id(session.id, *version),
        type="session",
        reason=need.reason.value,
        name=session.name,
        title=need.title,
        detail=need.detail,
        syntax=need.syntax,
        since=moment(session.since),
        session=session.id,
        actions=(Action("jump", "enter", "jump", {"session": session.id}),)
        if session.place
        else (),
        facts=facts(session),
        place=session.place,
        counted=not (old and session.source is Source.AGENT),
        dismissible=ending is not None,
    )


def facts(session: Session) -> dict[str, str]:
    found = {"agent": session.agent, "folder": session.folder, "pane": session.address or "no pane"}
    if session.reading.status is Status.SHELL:
        found["background"] = "still running"
    return found
