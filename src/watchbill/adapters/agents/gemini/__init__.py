"""Gemini CLI. Its pane says whether it waits; its chat file says for what, and how a turn ended."""

from collections.abc import Sequence

from watchbill.adapters.agents.gemini import hooks, launch
from watchbill.adapters.agents.gemini.courier import GeminiCourier
from watchbill.adapters.agents.gemini.observer import GeminiObserver
from watchbill.adapters.agents.gemini.setup import GeminiSetup
from watchbill.adapters.agents.interface import Agent, Hook, Observer
from watchbill.adapters.host.processes import Process


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    tested_version = (0, 72, 0)
    setup = GeminiSetup()
    courier = GeminiCourier()
    marks = ("GEMINI_CLI", "GEMINI_CLI_IN_SHELL")

    def recognises(self, arguments: Sequence[str]) -> bool:
        return launch.is_interactive(arguments)

    def is_headless(self, process: Process) -> bool:
        return launch.is_redirected(process.pid)

    def observe(self, process: Process) -> Observer:
        return GeminiObserver(process)

    def parse(self, payload: bytes) -> Hook:
        return hooks.parse(payload)
