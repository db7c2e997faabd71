"""The JSON hook settings that several agents share: `hooks.EVENT[].hooks[].command`."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from watchbill.core.errors import Refused

SCRIPT_NAME = "watchbill-signal"
_OURS = re.compile(rf"exec .*/{SCRIPT_NAME}'? [\w-]+", re.DOTALL)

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
            position: handler
            for position, handler in self.handlers().items()
            if _OURS.fullmatch(str(handler.get("command")))
        }

    def install(self, events: Collection[str], handler: Handler) -> None:
        """Leave exactly one hook of ours on each of these events, and none on any other."""
        present = {position[0]: found for position, found in self.ours().items()}
        for event in events:
            if event in present:  # In place, so that the user's hooks keep their positions.
                present[event].update(handler)
            else:
                groups = self.settings.setdefault("hooks", {}).setdefault(event, [])
                groups.append({"hooks": [present.setdefault(event, dict(handler))]})
        for (event, group, index), found in reversed(self.ours().items()):
            if event not in events or found is not present[event]:
                self._remove(event, group, index)

    def uninstall(self) -> None:
        self.install((), {})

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
