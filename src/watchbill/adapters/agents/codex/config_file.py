"""Codex's config.toml, of which watchbill changes only the trust in its own hooks."""

import re
import tomllib
from pathlib import Path
from typing import Any

from watchbill.core.errors import Refused

Trust = dict[str, dict[str, Any]]

# A header, and the keys right under it.
_TRUST_TABLE = re.compile(r"(?:^\n)?^(\[hooks\.state\..+\]\n(?:\w+ *=.*\n)*)", re.MULTILINE)


def parse(path: Path, text: str) -> dict[str, Any]:
    try:
        config = tomllib.loads(text)
        if not all(isinstance(v, dict) for v in config.get("hooks", {}).get("state", {}).values()):
            raise ValueError("`hooks.state` must hold tables")
    except (ValueError, AttributeError, RecursionError) as error:
        raise Refused(
            f"{path} is not valid Codex settings: {error}.", remedy="Correct it and try again."
        ) from None
    return config


def trust(path: Path, text: str) -> Trust:
    return dict(parse(path, text).get("hooks", {}).get("state", {}))


def with_trust(path: Path, text: str, wanted: Trust) -> str:
    import tomlkit  # Slow to import, and the daemon never edits.

    if (old := trust(path, text)) == wanted:
        return text
    outdated = {key for key in old if wanted.get(key) != old[key]}

    # Cut as text first: tomlkit would take the comments after a table away with it.
    def kept(table: re.Match[str]) -> str:
        return table[0] if outdated.isdisjoint(trust(path, table[1])) else ""

    lines = text.replace("\r\n", "\n").rstrip("\n") + "\n"
    document = tomlkit.parse(_TRUST_TABLE.sub(kept, lines))
    for key in outdated & trust(path, tomlkit.dumps(document)).keys():
        del document["hooks"]["state"][key]
    # New tables go at the very end, so that no comment is parted from what it describes.
    added = {key: state for key, state in wanted.items() if old.get(key) != state}
    parts = [document, {"hooks": {"state": added}} if added else {}]
    edited = "\n\n".join(filter(None, (tomlkit.dumps(part).strip("\n") for part in parts))) + "\n"
    try:
        tomllib.loads(edited)
    except ValueError:
        raise Refused(
            f"{path} writes `hooks` as an inline table, which cannot be added to.",
            remedy="Rewrite it with [hooks.…] headers and try again.",
        ) from None
    return edited.replace("\n", "\r\n" if "\r\n" in text else "\n")
