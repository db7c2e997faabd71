"""Coding agents, a folder each, behind the one interface in `interface.py`."""

from functools import cache

from watchbill.adapters.agents.interface import Agent


@cache
def installed() -> dict[str, Agent]:
    """By name. The built-in agents come through the same entry point as another package's."""
    from importlib.metadata import entry_points  # Slow to import, and most commands need no agent.

    agents: list[Agent] = [point.load()() for point in entry_points(group="watchbill.agents")]
    return {agent.name: agent for agent in sorted(agents, key=lambda agent: agent.name)}
