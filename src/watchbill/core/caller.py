"""Who is calling."""

from typing import NamedTuple


class Caller(NamedTuple):
    agent: str = ""  # How to name the agent session that calls. Empty for the user.
    session: str = ""  # Its id, where it is known.

    @property
    def is_user(self) -> bool:
        return not self.agent
