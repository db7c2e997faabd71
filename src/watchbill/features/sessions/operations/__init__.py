"""What the user can ask about sessions."""

from watchbill.features.sessions.operations.events import event
from watchbill.features.sessions.operations.explaining import explain
from watchbill.features.sessions.operations.listing import Summary, sessions
from watchbill.features.sessions.operations.panes import jump, preview

__all__ = ["ALL", "Summary", "event", "explain", "jump", "preview", "sessions"]

ALL = (sessions, explain, jump, preview, event)
