"""The point where a higher feature keeps a standing session that only talks.

It is launched and guarded as a worker is, but takes no item and may change no file.
"""

from abc import ABC, abstractmethod

from watchbill.adapters.agents.launcher import Launch
from watchbill.core.context import Context
from watchbill.features.workers.model import Worker


class Post(ABC):
    name: str

    @abstractmethod
    def fitted(self, ctx: Context, launch: Launch) -> Launch:
        """With its own instructions and first prompt."""

    @abstractmethod
    def block(self, ctx: Context) -> str:
        """What its model is told after a compaction or a cold start."""

    @abstractmethod
    def compacted(self, ctx: Context, summary: str) -> None: ...

    @abstractmethod
    def prompted(self, ctx: Context, *, by_user: bool, is_first: bool) -> str:
        """What its model is told beside this prompt."""


def of(ctx: Context, worker: Worker) -> Post | None:
    return next((each for each in ctx.extensions(Post) if each.name == worker.post), None)
