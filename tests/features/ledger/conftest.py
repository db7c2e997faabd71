from datetime import datetime

import pytest

from watchbill.apps import assembly
from watchbill.core.caller import Caller
from watchbill.core.errors import Refused
from watchbill.features.ledger import book
from watchbill.features.ledger.moves import Evidence
from watchbill.features.ledger.workstreams import doubts

WEDNESDAY_NOON = datetime(2027, 3, 10, 12).timestamp()  # noqa: DTZ001 (in local time)


class Desk:
    """Runs commands in this process, as the user unless told otherwise. Its people are made up."""

    def __init__(self, ctx):
        self.ctx = ctx
        ctx.clock.now = WEDNESDAY_NOON
        self.as_user()

    def __call__(self, command, /, *arguments, **options):
        self.ctx.clock.now += 1
        return assembly.OPERATIONS[command](self.ctx, *arguments, **options)

    def refuses(self, command, /, *arguments, **options):
        """Returns the cause and the remedy, having checked that nothing was recorded."""
        before = self.changes()
        with pytest.raises(Refused) as raised:
            self(command, *arguments, **options)
        assert raised.value.cause
        assert raised.value.remedy
        assert self.changes() == before
        return str(raised.value)

    def as_user(self):
        self.ctx.known_caller = Caller()

    def as_agent(self):
        self.ctx.known_caller = Caller("claude", "s1")

    def as_worker(self, item):
        self.ctx.known_caller = Caller("the worker w", "s2", "w1", (item,))

    def task(self, title="Fix the login", **options):
        return self("task add", title, **options).id

    def add(self, item, title="", **options):
        return self("item add", item, title, **options).id

    def ask(self, parent, subject="Which region?", to="Ada", **options):
        return self("outreach add", subject, to=to, parent=parent, **options).id

    def service_shows(self, item, state, **evidence):
        self.ctx.clock.now += 1
        with book.writing(self.ctx) as ledger:
            ledger.move(ledger.get(item), state, evidence=Evidence(confirmed=True, **evidence))

    def show(self, item):
        return self("item show", item)

    def state(self, item):
        return self.show(item).state

    def links(self, item):
        return {(link.relation, link.id) for link in self.show(item).links}

    def listed(self, **filters):
        return [item.id for item in self("item list", **filters)]

    def inbox(self):
        doubts.look(self.ctx)
        return self("inbox")

    def act(self, entry, name, text=""):
        (action,) = (each for each in entry.actions if each.name == name)
        self(action.operation, **action.arguments, **({action.text: text} if action.text else {}))

    def problems(self):
        return [each for each in self("item validate") if each.level != "note"]

    def changes(self):
        return self.ctx.db.execute("SELECT count(*) FROM journal").fetchone()[0]

    def wait(self, days):
        self.ctx.clock.now += days * 86400


@pytest.fixture
def desk(ctx):
    return Desk(ctx)
