"""The types of entity and the predicates. Nothing else can be stated."""

import re
import unicodedata
from typing import NamedTuple

from watchbill.core.errors import Misuse
from watchbill.core.settings.records import Knowledge
from watchbill.core.text import one_line

PERSON = "person"
PEOPLE, PROCESS, PRODUCT, SYSTEMS = "People", "Process", "Product", "Systems"
CARDS = {
    PEOPLE: (PERSON, "team"),
    PROCESS: ("process", "step", "gate", "channel"),
    PRODUCT: ("repo", "feature", "decision", "principle", "lesson"),
    SYSTEMS: ("system", "service", "environment"),
}
MAX_SLUG = 80
PROSE = ("rule", "caveat", "purpose", "states", "decided", "status", "stated_preference")
# With these, a value that is an entity's name means that entity.
RELATIONS = (
    *("reviews", "owns", "approves", "alias_of", "distinct_from", "actor", "uses", "escalates_to"),
    *("depends_on", "replicates_from", "supersedes", "partially_reversed_by", "lives_in"),
)
_FOR_PEOPLE = {"people", "user", "employee", "colleague", "contact", "member", "manager", "human"}


class Predicate(NamedTuple):
    name: str
    of_people: bool = False  # Only these can be said of a person.
    one: bool = False  # It has one current value.
    risky: bool = False  # Sources alone never confirm it.
    profile: bool = False  # Packs leave it out.
    makes: str = ""  # Its value is an entity, and plain words name one of this type.
    links: bool = False  # Its value is an entity's id.
    cues: tuple[str, ...] = ()  # Words that state it begin so. Two names alone prove nothing.


PREDICATES = {
    each.name: each
    for each in (
        Predicate("member_of", of_people=True, profile=True, makes="team"),
        Predicate("role", of_people=True, profile=True),
        Predicate("title", of_people=True, profile=True, one=True),
        Predicate("timezone", of_people=True, profile=True, one=True),
        Predicate("stated_working_hours", of_people=True, profile=True, one=True),
        Predicate("prefers_channel", of_people=True, profile=True),
        Predicate("stated_preference", of_people=True, profile=True),
        Predicate("reviews", of_people=True, cues=("review",)),
        Predicate("owns", of_people=True, risky=True, cues=("own", "maintain", "responsib")),
        Predicate("approves", of_people=True, risky=True, cues=("approv", "sign")),
        Predicate("alias_of", True, one=True, profile=True, links=True, cues=("same", "alias")),
        Predicate("distinct_from", of_people=True, profile=True, links=True, cues=("differ",)),
        Predicate("has_step", makes="step"),
        Predicate("actor"),
        Predicate("gated_by", risky=True, makes="gate", cues=("gate", "need", "requir", "wait")),
        Predicate("entry_point", one=True),
        Predicate("uses", cues=("use", "using")),
        Predicate("posts_to", makes="channel", cues=("post", "announc")),
        Predicate("escalates_to", risky=True, cues=("escalat", "page")),
        Predicate("purpose", one=True),
        Predicate("rule", risky=True),
        Predicate("caveat"),
        Predicate("depends_on", cues=("depend", "need", "requir", "relies", "rely")),
        Predicate("replicates_from", one=True, cues=("replica",)),
        Predicate("status", one=True, risky=True),
        Predicate("decided", one=True, risky=True),
        Predicate("supersedes", risky=True, cues=("supersed", "replac")),
        Predicate("partially_reversed_by", risky=True, cues=("revers", "revert")),
        Predicate("states", one=True, risky=True),
        Predicate("learned_from"),
        Predicate("about"),
        Predicate("part_of", cues=("part", "belong")),
        Predicate("lives_in"),
    )
}


def type_of(entity: str) -> str:
    return entity.partition("/")[0]


def slug_of(entity: str) -> str:
    return entity.partition("/")[2]


def is_person(entity: str | None) -> bool:
    return (entity or "").startswith(f"{PERSON}/")


def card_of(entity: str) -> str:
    """The user's own types are on the Product card."""
    return next((card for card, types in CARDS.items() if type_of(entity) in types), PRODUCT)


def slug(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().lstrip("#@ ")
    return re.sub(r"[^\w.+#/]+", "-", folded).strip("-./")


class Schema:
    def __init__(self, own: Knowledge) -> None:
        added = (each.lower() for each in own.types)
        self.types = [
            *(each for types in CARDS.values() for each in types),
            *(each for each in added if each.removesuffix("s") not in {PERSON, *_FOR_PEOPLE}),
        ]
        self.predicates = {
            name.lower(): Predicate(name.lower(), one=name in own.one_value_predicates, risky=True)
            for name in (*own.predicates, *own.one_value_predicates)
        } | PREDICATES

    def is_id(self, text: str) -> bool:
        return "/" in text and type_of(text).strip().lower() in self.types

    def id(self, text: str) -> str:
        if not self.is_id(text) or not (name := slug(slug_of(text))):
            raise Misuse(
                f"{one_line(text, 60)!r} is not an entity's id.",
                remedy=f"Give TYPE/NAME, such as repo/api. The types: {', '.join(self.types)}.",
            )
        if len(name) > MAX_SLUG:
            raise Misuse(
                f"The name {one_line(name, 40)!r} is over {MAX_SLUG} characters.",
                remedy="Give a shorter one, and state the rest as a fact about it.",
            )
        return f"{type_of(text).strip().lower()}/{name}"

    def predicate(self, text: str) -> Predicate:
        if found := self.predicates.get(re.sub(r"[\s-]+", "_", text.strip().lower())):
            return found
        raise Misuse(
            f"There is no predicate {one_line(text, 40)!r}.",
            remedy=f"Use one of {', '.join(self.predicates)}. `knowledge.predicates` adds more.",
        )
