"""What to call a session: the name that the user gave its place, never a pane id."""

import os
from collections import Counter
from collections.abc import Mapping

from watchbill.adapters.host.tmux import Pane


def address(pane: Pane) -> str:
    return f"{pane.session}:{pane.window_index}.{pane.pane_index}"


def plain(pane: Pane | None, folder: str) -> str:
    if pane and pane.window_is_named and pane.window:
        return pane.window
    if pane and not pane.session.isdigit():
        return pane.session
    return os.path.basename(folder) or folder or "unnamed"


def distinct(sessions: Mapping[str, tuple[Pane | None, str]]) -> dict[str, str]:
    """For each session id, given its pane and folder, the shortest name that no other has."""
    spellings = {id_: _spellings(id_, pane, folder) for id_, (pane, folder) in sessions.items()}
    uses = Counter(name for names in spellings.values() for name in set(names))
    return {
        id_: next((name for name in names if uses[name] == 1), names[-1])
        for id_, names in spellings.items()
    }


def _spellings(session_id: str, pane: Pane | None, folder: str) -> list[str]:
    name = plain(pane, folder)
    names = [name]
    if pane:
        window = f"{pane.session}:{name}" if pane.window_is_named else f"{name}:{pane.window_index}"
        names += [
            window,
            f"{window}.{pane.pane_index}",
            f"{name}@{os.path.basename(pane.place.server)}",
        ]
    return [*names, f"{name}-{session_id[:4]}"]
