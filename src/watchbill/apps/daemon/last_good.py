"""The settings that the daemon goes by while their file is wrong or half saved."""

import contextlib
import threading
import time
from pathlib import Path

from watchbill.core import settings_file
from watchbill.core.errors import Refused
from watchbill.core.files import stamp
from watchbill.core.settings import Settings

SAVING_SECONDS = 1


class LastGood:
    def __init__(self, path: Path, env: dict[str, str], first: Settings) -> None:
        self._path, self._env, self._settings = path, env, first
        self._reading = threading.Lock()  # Or a slow reader would put older ones back.

    def __call__(self) -> Settings:
        with self._reading, contextlib.suppress(Refused, OSError):
            before = stamp(self._path)
            found = settings_file.load(self._path, self._env).settings
            if found is not self._settings and not self._is_being_saved(before):
                self._settings = found
        return self._settings

    def _is_being_saved(self, before: object) -> bool:
        """Editors empty a file before they write it, which would lift every budget for a moment."""
        now = self._path.stat() if self._path.exists() else None
        is_emptied = now and not now.st_size and abs(time.time() - now.st_mtime) < SAVING_SECONDS
        return bool(is_emptied) or stamp(self._path) != before
