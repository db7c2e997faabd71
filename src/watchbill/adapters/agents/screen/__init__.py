"""Any other agent: it is stuck when a prompt has stood unchanged on its screen for a while."""

import re
from collections.abc import Iterable
from functools import lru_cache

LAST_LINES = 5
LINE_LIMIT = 500

PATTERNS = (
    r"(?i)[\[(]\s*y(es)?\s*/\s*no?\b[^\])]*[\])]",
    r"(?i)\(y\)es\b.*\(n\)o\b",
    r"(?i)\bpress (enter|return|any key)\b",
    r"(?i)\b(do you want|would you like|are you sure|continue|proceed|allow|approve)\b.*\?",
    r"(?i)\b(password|passphrase)\b.*:$",
    r"(?i)\bwaiting for (your |user )?(input|approval|confirmation)\b",
    r"^[\s│]*[❯›>●] +\d+[.)] ",  # The cursor in a numbered menu.
    r"^[\s│]*[\w-]*(>{1,3}|[❯›])[\s│]*$",  # An empty input line.
)


def prompt_on(screen: str, extra_patterns: Iterable[str]) -> str | None:
    """The last line that looks like a prompt, among the last few that are not empty."""
    lines = [line.rstrip()[-LINE_LIMIT:] for line in screen.splitlines() if line.strip()]
    patterns = _compiled((*PATTERNS, *extra_patterns))
    for line in reversed(lines[-LAST_LINES:]):
        if any(pattern.search(line) for pattern in patterns):
            return line.strip()
    return None


@lru_cache(maxsize=2)
def _compiled(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in patterns]
