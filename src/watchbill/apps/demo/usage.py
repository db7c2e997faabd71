"""Fictional conversations, stored as the collector would have read them from transcripts."""

import itertools
import random
import uuid

from watchbill.core.context import Context
from watchbill.features.cost import tables
from watchbill.features.cost.attribution import Stint
from watchbill.features.cost.prices import PriceList
from watchbill.features.impact import classes
from watchbill.features.impact.collecting import transcripts
from watchbill.features.sessions import waits
from watchbill.features.workers.spending import stints

MODEL = "demo-large"
SETTINGS = (
    f'prices."{MODEL}" = {{ input = 5, output = 25, cache_read = 0.5, cache_write = 6.25 }}\n'
)
_REASONS = ("permission", "permission", "permission", "question", "dialog")


class Conversations:
    def __init__(self, ctx: Context, chance: random.Random) -> None:
        self._db, self._prices, self._chance = ctx.db, PriceList(ctx), chance
        self._keys, self._now = itertools.count(1), ctx.clock()

    def hold(
        self,
        at: float,
        folder: str,
        turns: list[str],
        steps: int,
        *,
        item: str = "",
        wait: float = 0,
    ) -> None:
        """Turns of those classes, of about `steps` responses. `wait` is the user's usual delay."""
        chance, db, context = self._chance, self._db, 18_000
        name = str(uuid.UUID(int=chance.getrandbits(128)))
        if item:
            stints.add(db, Stint(name, item, 0, None, own=True))
        for number, turn in enumerate(turns):
            began, rows = at, []
            helped_from = chance.uniform(0.5, 1.8) * steps if turn in classes.WORK else steps * 2
            for step in range(chance.randint(1 + steps // 2, 1 + steps * 3 // 2)):
                at, written = at + chance.uniform(15, 75), chance.randint(200, 2600)
                counts = chance.randint(2, 40), chance.randint(60, 900), written, context
                usage = (
                    next(self._keys),
                    name,
                    at,
                    MODEL,
                    *counts,
                    int(step > helped_from),
                    0,
                    0,
                    0,
                    0,
                )
                rows.append((*usage, self._prices.nanodollars(usage)))
                context = 30_000 if context > 190_000 else context + written
            if at > self._now:
                return
            tables.save_responses(db, rows)
            span = transcripts.Span(next(self._keys), name, folder, began, at)
            transcripts.save(db, [(span.key, name, began, turn)], [span])
            rest = chance.lognormvariate(0, 0.9) * (wait or 400)
            is_awaited = turns[number + 1 : number + 2] == [classes.TYPED]
            if wait and at + rest < self._now and (is_awaited or chance.random() < 0.7):
                reason = "stopped" if is_awaited else chance.choice(_REASONS)
                label = folder.rpartition("/")[2]
                waits.add(db, waits.Wait(name, label, name, reason, at, at + rest))
            at += rest
