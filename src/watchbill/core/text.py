"""Text from agents and users, made harmless and short."""

import hashlib
import re
from pathlib import PurePath

from watchbill.core.errors import Misuse

MAX_DETAIL = 100_000

# Controls, and the characters that reorder or hide what stands beside them.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def safe(text: str) -> str:
    """Show each control character as a symbol or code, so that a terminal only prints it."""

    def shown(found: re.Match[str]) -> str:
        code = ord(found[0])
        return chr(0x2400 + code) if code < 0x20 else f"\\u{code:04x}"

    return text if text.isprintable() else _UNSAFE.sub(shown, text.replace("\r\n", "\n"))


def without_controls(text: str) -> str:
    """For text that is typed or sent on, where an end-of-paste sequence could run a command."""
    return _UNSAFE.sub("", re.sub("\r\n?|[\u2028\u2029]", "\n", text))


def safe_json(document: str) -> str:
    """The same JSON value, with nothing in it that a terminal would act on."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.lstrip()[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def capped(text: str) -> str:
    if len(text) <= MAX_DETAIL:
        return text
    return f"{text[:MAX_DETAIL]}\n… and {len(text) - MAX_DETAIL:,} more characters, not shown"


def digest(*parts: object, length: int = 8) -> str:
    return hashlib.blake2b(ascii(parts).encode()).hexdigest()[:length]


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.095 or not usd else f"${usd:.2g}"


def tilde(path: str | PurePath, home: str) -> str:
    return re.sub(f"^{re.escape(home)}(?=/|$)", "~", str(path))


def age(seconds: float) -> str:
    for unit, size in _SECONDS.items():
        if seconds >= size * (2 if unit == "d" else 1):
            return f"{int(seconds // size)}{unit}"
    return "0s"


def parse_duration(text: str) -> float:
    """Seconds in a span such as `90s`, `2 hours` or `1h30m`."""
    units = "w(?:eeks?)?|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?"
    part = rf"(\d{{1,6}}(?:\.\d+)?)\s*({units})\s*"
    spelled = text.strip().lower()
    if not re.fullmatch(f"(?:{part})+", spelled):
        raise Misuse(
            f"{one_line(text, 40)!r} is not a length of time.",
            remedy="Give a number with its unit, such as 90s, 15m, 1h30m or 2d.",
        )
    sizes = _SECONDS | {"w": 7 * 86400}
    return sum(float(number) * sizes[unit[0]] for number, unit in re.findall(part, spelled))
