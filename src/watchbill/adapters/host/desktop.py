"""Notifications on the desktop."""

import html
import os
import shutil
import sys

from watchbill.adapters.host import programs
from watchbill.core.text import one_line, safe

MACOS = sys.platform == "darwin"
MAX_CHARACTERS = 2000
# The text arrives as arguments, so none of it is ever read as AppleScript.
_APPLESCRIPT = """on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run"""


def is_available(env: dict[str, str]) -> bool:
    if MACOS:
        return shutil.which("osascript", path=env.get("PATH", "")) is not None
    runtime = env.get("XDG_RUNTIME_DIR")
    has_bus = env.get("DBUS_SESSION_BUS_ADDRESS") or (runtime and os.path.exists(f"{runtime}/bus"))
    return bool(has_bus and shutil.which("notify-send", path=env.get("PATH", "")))


def notify(title: str, body: str, env: dict[str, str]) -> None:
    title, body = one_line(title[:MAX_CHARACTERS]) or "watchbill", safe(body[:MAX_CHARACTERS])
    if MACOS:
        script = (word for line in _APPLESCRIPT.splitlines() for word in ("-e", line))
        command = ["osascript", *script, "--", title, body]
    else:  # notify-send expands backslashes in the body, and the desktop reads it as markup.
        literal = html.escape(body, quote=False).replace("\\", "\\\\")
        command = ["notify-send", "--app-name=watchbill", "--", title, literal]
    programs.output(
        command, env, remedy="Check that a desktop is running, or send alerts somewhere else."
    )
