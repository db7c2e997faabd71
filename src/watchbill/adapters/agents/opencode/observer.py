"""Keeps up with the plugin's file for one OpenCode process."""

import time
from collections.abc import Sequence
from pathlib import Path

from watchbill.adapters.agents.interface import Hook, Observer, Prompt, View
from watchbill.adapters.agents.opencode import status, status_file, tui_config
from watchbill.adapters.agents.reading import Reading
from watchbill.adapters.host.processes import Process
from watchbill.core.files import stamp

LOAD_SECONDS = 120  # A first start installs packages before it loads any plugin.


class OpenCodeObserver(Observer):
    def __init__(self, process: Process) -> None:
        self._process = process
        self._config = Path(process.folder, tui_config.folder(process.env))
        self._installed: tui_config.Installed | None = None
        self._stamp: object = None
        self._file: status_file.StatusFile | None = None
        self._starting = False

    def poll(self, title: str | None, stirred: bool) -> bool:
        before = self._file, self._starting
        if self._file is None:
            self._installed = tui_config.installed(self._config)
        if installed := self._installed:
            current = stamp(status_file.path_of(installed.exchange, self._process))
            if current != self._stamp:
                self._stamp = current
                self._file = status_file.read(installed.exchange, self._process)
        self._starting = self._file is None and self._may_yet_load()
        return (self._file, self._starting) != before

    @property
    def reads_screen(self) -> bool:
        return self._file is None

    @property
    def prompts(self) -> Sequence[Prompt]:
        recorded = self._file.prompts if self._file else ()
        return [Prompt(prompt.at / 1000, prompt.text) for prompt in recorded]

    def read(self, view: View) -> Reading:
        if self._file:
            return status.from_file(self._file)
        return status.without_file(view.screen or "", starting=self._starting)

    def claims(self, hook: Hook, sender: int) -> bool:
        return False

    def foresee(self, hook: Hook, view: View) -> Reading | None:
        return None  # The file is written before the signal is sent.

    def _may_yet_load(self) -> bool:
        started = self._process.started
        return (
            self._installed is not None
            and self._installed.at <= started + status_file.START_SLACK_SECONDS
            and time.time() < started + LOAD_SECONDS
            and "--pure" not in self._process.arguments
        )
