"""An item's changes as they read, and those of them that are events."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct

from watchbill.core.entries import moment
from watchbill.core.journal import Change
from watchbill.features.ledger import tables

EVENT_SOURCES = (tables.CREATE, tables.MOVE, tables.REPORT, tables.NOTE, tables.LINK)
# By what was done, and the item's kind with its new state, or the sort of note.
_EVENTS = {
    ("report", ""): "report",
    ("note", "said"): "said",
    ("note", "waiting"): "waiting",
    ("note", "review-arrived"): "review-arrived",
    ("create", "outreach draft"): "outreach-draft",
    ("move", "outreach replied"): "outreach-reply",
    ("create", "task proposed"): "spawned",
    ("create", "review requested"): "review-requested",
    ("move", "review rereview-requested"): "review-requested",
    ("move", "my-pr approved"): "approved",
    ("move", "my-pr merged"): "merged",
    ("create", "mention new"): "message",
}


class Step(Struct):
    item: str
    at: datetime
    recorded_at: datetime
    actor: str
    command: str
    what: str
    text: str
    fields: dict[str, Any]
    who: str = ""  # The actor as people know it: a worker by its name. See `views.named`.


def step(change: Change, what: str = "") -> Step:
    fields = {name: value for name, value in change.fields.items() if name != "actor"}
    done = change.operation.partition(".")[2]
    words = [fields.get(name, "") for name in ("summary", "answer", "note", "words")]
    match done:
        case "create":
            done, words = fields["state"], [fields.get("title", "")]
        case "move":
            done = fields["state"]
            words += [fields.get("ref", ""), "(asserted)" if fields.get("asserted") else ""]
        case "note":
            done, words = fields["about"], [fields.get("rating", ""), *words]
        case "edit":
            words = [", ".join(fields)]
        case "link" | "unlink":
            words = [fields["relation"], fields["other"]]
    times = moment(change.at), moment(change.recorded_at)
    text, actor = " ".join(filter(None, words)), change.fields.get("actor", "")
    return Step(change.subject, *times, actor, change.command, what or done, text, fields, actor)


def events(changes: list[Change]) -> Iterator[Step]:
    spawned = {each.subject for each in changes if each.fields.get("relation") == "spawned_from"}
    for change in changes:
        fields, done = change.fields, change.operation.partition(".")[2]
        sort = fields.get("about") or f"{fields.get('kind', '')} {fields.get('state', '')}".strip()
        if (done, sort) == ("create", "task accepted") and change.subject in spawned:
            yield step(change, "spawned")
        elif (done, sort) == ("note", "update") and fields.get("actor") == "user":
            yield step(change, "said")
        elif name := _EVENTS.get((done, sort)):
            yield step(change, name)
