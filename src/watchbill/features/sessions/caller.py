"""Telling an agent's command from the user's."""

from watchbill.adapters import agents
from watchbill.adapters.host import processes
from watchbill.core.caller import Caller
from watchbill.core.context import Context
from watchbill.core.errors import Refused
from watchbill.features.sessions import table


def identify(ctx: Context, known: Caller) -> Caller:
    """A variable can only make a caller an agent, never the user."""
    process = processes.describe(ctx.peer) if ctx.peer else None
    if process is None:
        raise Refused(
            "The calling process could not be identified.",
            remedy="Run it in a terminal, on the same side of any container as the daemon.",
        )
    ancestors = list(processes.lineage(process.pid))
    sessions = table.live(ctx.db)
    # A command that was put in the background loses its ancestors, but not its variables.
    variables = process.env | ctx.env
    # The conversation first: a shared server descends from whichever session started it.
    named = [
        s
        for s in sessions
        if s.reading.conversation and s.reading.conversation in variables.values()
    ]
    above = [s for s in sessions if s.pid in ancestors and processes.birth(s.pid) == s.birth]
    for session in named or above:
        return Caller(f"the {session.agent} session {session.name}", session.id)
    for agent in agents.installed().values():
        if variables.keys() & agent.marks or not set(agent.hosts(variables)).isdisjoint(ancestors):
            return Caller(f"a {agent.name} session")
    return known
