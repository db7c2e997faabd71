"""Codex's settings. It runs a hook only if config.toml holds a hash of it, under its position."""

import hashlib
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from watchbill.adapters.agents.codex import server
from watchbill.adapters.agents.codex.hooks import EVENTS
from watchbill.adapters.agents.codex.threads import home_folder
from watchbill.adapters.agents.hooks_file import Handler, HooksFile, Position
from watchbill.adapters.agents.interface import Edits, ReadFile, Setup, Version
from watchbill.core.errors import Refused
from watchbill.core.feature import Finding

TIMEOUT_SECONDS = 3  # The most that Codex allows for Interrupt and SessionEnd.


class CodexSetup(Setup):
    def folder(self, env: dict[str, str]) -> Path:
        return Path(home_folder(env))

    def add_hooks(self, folder: Path, command: str, version: Version, read: ReadFile) -> Edits:
        handler = {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}
        return _edit(folder, read, lambda file: file.install(EVENTS, handler))

    def remove_hooks(self, folder: Path, read: ReadFile) -> Edits:
        return _edit(folder, read, HooksFile.uninstall)

    def preflight(self, env: dict[str, str], read: ReadFile) -> Iterable[Finding]:
        folder = self.folder(env)
        path = folder / "config.toml"
        config = _parse(path, read(path))
        features = config.get("features")
        if isinstance(features, dict) and features.get("hooks") is False:
            yield Finding("warning", "hooks", f"{path} turns hooks off.", "Unset features.hooks.")
        if not (
            (folder / "auth.json").exists()
            or config.get("model_provider", "openai") != "openai"
            or config.get("cli_auth_credentials_store", "file") != "file"
        ):
            yield Finding("warning", "login", "No login was found.", "Run `codex login`.")

    def hooks_changed(self, folder: Path) -> str:
        server.reload_settings(folder)
        return (
            "Codex skips hooks that are not trusted, so config.toml lists the trust for"
            " watchbill's, and no others. Sessions started with --no-daemon follow at their"
            " next start."
        )


def _edit(folder: Path, read: ReadFile, change: Callable[[HooksFile], None]) -> Edits:
    hooks_path, config_path = folder / "hooks.json", folder / "config.toml"
    # Codex resolves links in a folder that the variable names, but not in the default one.
    sources = dict.fromkeys([hooks_path, folder.resolve() / "hooks.json"])
    file = HooksFile(hooks_path, read(hooks_path))
    before, ours_before = file.handlers(), file.ours()
    change(file)
    now = {id(handler): position for position, handler in file.handlers().items()}

    text = read(config_path)
    old = _parse(config_path, text).get("hooks", {}).get("state", {})
    new = dict(old)
    for source in sources:
        for position in before:
            new.pop(_key(source, position), None)
        # The user's hooks keep their trust when one of ours before them goes.
        for position, handler in before.items():
            if id(handler) in now and (state := old.get(_key(source, position))):
                new[_key(source, now[id(handler)])] = state
        for position, handler in file.ours().items():
            kept = old.get(_key(source, position), {}) if position in ours_before else {}
            new[_key(source, position)] = kept | {"trusted_hash": _hash(position, handler)}
    config = text if new == old else _with_trust(config_path, text, old, new)
    return {hooks_path: file.text(), config_path: config}


def _with_trust(path: Path, text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    import tomlkit  # Slow to import, and the daemon never edits.

    document = tomlkit.parse(text.replace("\r\n", "\n"))
    for key in old:
        if new.get(key) != old[key]:
            del document["hooks"]["state"][key]
    # New tables go at the very end, so that no comment is parted from what it describes.
    added = {key: state for key, state in new.items() if old.get(key) != state}
    parts = [tomlkit.dumps(document).rstrip("\n")]
    if added:
        parts.append(tomlkit.dumps({"hooks": {"state": added}}).rstrip("\n"))
    edited = "\n\n".join(filter(None, parts)) + "\n"
    try:
        tomllib.loads(edited)
    except ValueError:
        raise Refused(
            f"{path} writes `hooks` as an inline table, which cannot be added to.",
            remedy="Rewrite it with [hooks.…] headers and try again.",
        ) from None
    return edited.replace("\n", "\r\n" if "\r\n" in text else "\n")


def _parse(path: Path, text: str) -> dict[str, Any]:
    try:
        config = tomllib.loads(text)
        if not all(isinstance(v, dict) for v in config.get("hooks", {}).get("state", {}).values()):
            raise ValueError("`hooks.state` must hold tables")
    except (ValueError, AttributeError, RecursionError) as error:
        raise Refused(
            f"{path} is not valid Codex settings: {error}.", remedy="Correct it and try again."
        ) from None
    return config


def _event(position: Position) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", position[0]).lower()


def _key(source: Path, position: Position) -> str:
    return f"{source}:{_event(position)}:{position[1]}:{position[2]}"


def _hash(position: Position, handler: Handler) -> str:
    hook = {"event_name": _event(position), "hooks": [{"async": False} | handler]}
    canonical = json.dumps(hook, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
