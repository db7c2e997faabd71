"""Things that happen to a real agent, each with what watchbill must then show."""

from collections.abc import Callable

from rig.scenarios import claude, codex, common
from rig.scenarios.run import Run

Scenario = Callable[[Run], None]

_CODEX: list[Scenario] = [*common.SCENARIOS, *codex.SCENARIOS]
# By way of starting the agent.
SCENARIOS: dict[str, list[Scenario]] = {
    "claude": [*common.SCENARIOS, *claude.SCENARIOS],
    "codex": [*_CODEX, codex.threads_with_one_name],
    "codex --no-daemon": _CODEX,
}
