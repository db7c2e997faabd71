"""The point where a higher feature, which knows the PRs, has its say on a worker's work."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from watchbill.core.context import Context
from watchbill.core.entries import Action
from watchbill.features.ledger.model import Item


class OnReport(NamedTuple):
    is_carried: bool = False  # Its PR brings all that the user must do, if nothing is left open.
    note: str = ""
    actions: tuple[Action, ...] = ()
    title: str = ""  # If the report's summary no longer holds.


class Forge(ABC):
    @abstractmethod
    def on_pushing(self, ctx: Context, item: Item) -> str:
        """For the brief of a worker that may push."""

    @abstractmethod
    def gaps(self, ctx: Context, item: Item) -> Iterator[str]:
        """Between its report and what the service shows."""

    @abstractmethod
    def on_report(self, ctx: Context, item: Item) -> OnReport:
        """For its report's entry. It reads only local state."""
