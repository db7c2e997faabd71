"""The point where a higher feature starts work on another machine."""

from abc import ABC, abstractmethod
from typing import Any

from watchbill.core.context import Context
from watchbill.core.operations import Operation
from watchbill.features.ledger.model import Item
from watchbill.features.ledger.views import View


class Abroad(ABC):
    @abstractmethod
    def start(self, ctx: Context, host: str, operation: str, given: dict[str, Any]) -> View: ...

    @abstractmethod
    def require_here(self, ctx: Context, item: Item) -> None:
        """Refuses an item that another machine holds."""


def start(ctx: Context, operation: Operation[..., View], values: dict[str, Any]) -> View:
    given = operation.given(values)
    (abroad,) = ctx.extensions(Abroad)
    return abroad.start(ctx, given.pop("host"), operation.name, given)
