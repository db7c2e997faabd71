"""An operation is written once, as a typed function. Every front end is built from these.

A name of two words is a subcommand. Its docstring is its help.
A parameter is described by `Annotated[type, "help"]`: positional ones become arguments,
keyword-only ones options. It reads the world only through its `Context`.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from watchbill.core.output import Output

if TYPE_CHECKING:
    from watchbill.core.context import Context

P = ParamSpec("P")
R = TypeVar("R")

# In a parameter's annotation: `-` stands for standard input.
FROM_STDIN = object()


def as_message(message: Any, ctx: "Context") -> Output:
    return [message] if message else []


@dataclass(frozen=True)
class Operation(Generic[P, R]):
    name: str
    run: Callable[Concatenate["Context", P], R]
    show: Callable[[Any, "Context"], Output]
    group: str | None  # Its heading in the help; None leaves it out.
    current: bool  # It reads live state, which must be caught up first if no daemon runs.
    local: bool  # It starts or judges long-lived programs, so it runs in the caller's process.
    failed: Callable[[Any], bool] | None  # Whether a result means exit code 1.
    user_only: bool
    lasts_if: str  # With this option it may run for hours, so it runs in the caller's process.
    tool: bool | Callable[["Context"], bool]  # Whether workers get it as an MCP tool.
    outward: bool  # It uses a service's token, so as a tool it runs in the daemon.
    doing: str  # Shown with the time so far. Not for one that asks, or has a progress bar.

    def __call__(self, ctx: "Context", /, *args: P.args, **kwargs: P.kwargs) -> R:
        if self.user_only:
            ctx.require_user(self.name if " " not in self.name else f"run `{self.name}`")
        outer, ctx.command = ctx.command, self.name
        try:
            return self.run(ctx, *args, **kwargs)
        finally:
            ctx.command = outer

    def given(self, values: dict[str, Any]) -> dict[str, Any]:
        """Those that are not at their defaults, so that an older version need not know the rest."""
        return {it.name: values[it.name] for it in self.parameters if values[it.name] != it.default}

    def is_tool(self, ctx: "Context") -> bool:
        return self.tool(ctx) if callable(self.tool) else self.tool

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.run).parameters.values())[1:]


def operation(
    name: str,
    *,
    group: str | None,
    show: Callable[[Any, "Context"], Output] = as_message,
    current: bool = True,
    local: bool = False,
    failed: Callable[[Any], bool] | None = None,
    user_only: bool = False,
    lasts_if: str = "",
    tool: bool | Callable[["Context"], bool] = False,
    outward: bool = False,
    doing: str = "",
) -> Callable[[Callable[Concatenate["Context", P], R]], Operation[P, R]]:
    return lambda run: Operation(
        name, run, show, group, current, local, failed, user_only, lasts_if, tool, outward, doing
    )
