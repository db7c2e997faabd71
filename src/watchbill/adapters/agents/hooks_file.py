"""The JSON hook settings that several agents share: `hooks.EVENT[].hooks[].command`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from watchbill.core.errors import Refused

SCRIPT_NAME = "watchbill-signal"
_OURS = re.compile(rf"exec .*/({SCRIPT_NAME}|watchbill-hold)'? [\w-]+", re.DOTALL)

Handler = dict[str, Any]
Position = tuple[str, int, int]  # Event, group and handler.


class HooksFile:
    def __init__(self, path: Path, text: str) -> None:
        self._text = text
        try:
            self.settings = json.loads(text.strip() or "{}", object_pairs_hook=_without_repeats)
            self._original = json.dumps(self.settings)
            self.handlers()
        except (ValueError, RecursionError) as error:
            raise Refused(
                f"{path} is not plain JSON, so it cannot be edited without loss: {error}.",
                remedy="Correct it (JSON has no comments or trailing commas) and try again.",
            ) from None
        except (AttributeError, TypeError):
            raise Refused(
                f"{path} does not have the shape of hook settings.",
                remedy="`hooks` must map each event to a list of groups. Correct it and try again.",
            ) from None

    def handlers(self) -> dict[Position, Handler]:
        return {
            (event, group_index, index): _a(dict, handler)
            for event, groups in self.settings.get("hooks", {}).items()
            for group_index, group in enumerate(_a(list, groups))
            for index, handler in enumerate(_a(list, group.get("hooks", [])))
        }

    def ours(self) -> dict[Position, Handler]:
        return {
            position: handler for position, handler in self.handlers().items() if _script(handler)
        }

    def install(self, wanted: Iterable[tuple[str, Handler]]) -> None:
        """Leave exactly these hooks of ours, each given with its event."""
        present = {(where[0], _script(found)): found for where, found in self.ours().items()}
        kept = []
        for event, handler in wanted:
            if found := present.get((event, _script(handler))):
                found.update(handler)  # In place, so that the user's hooks keep their positions.
            else:
                groups = self.settings.setdefault("hooks", {}).setdefault(event, [])
                groups.append({"hooks": [found := dict(handler)]})
            kept.append(id(found))
        for position, found in reversed(self.ours().items()):
            if id(found) not in kept:
                self._remove(*position)

    def uninstall(self) -> None:
        self.install(())

    def text(self) -> str:
        if json.dumps(self.settings) == self._original:
            return self._text
        indent = re.search(r"^([ \t]+)\"", self._text, re.MULTILINE)
        text = json.dumps(self.settings, indent=indent[1] if indent else 2, ensure_ascii=False)
        return f"{text}\n".replace("\n", "\r\n" if "\r\n" in self._text else "\n")

    def _remove(self, event: str, group: int, index: int) -> None:
        events = self.settings["hooks"]
        del events[event][group]["hooks"][index]
        if not events[event][group]["hooks"]:
            del events[event][group]
        if not events[event]:
            del events[event]
        if not events:
            del self.settings["hooks"]


def without_ours(path: Path, text: str) -> dict[Path, str]:
    file = HooksFile(path, text)
    file.uninstall()
    return {path: file.text()}


def _script(handler: Handler) -> str | None:
    ours = _OURS.fullmatch(str(handler.get("command")))
    return ours[1] if ours else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is there twice")
        found[key] = value
    return found


def _a(kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        raise TypeError
    return value
