"""Keeps up with the files of one Claude Code session."""

import contextlib
import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from watchbill.adapters.agents import requests
from watchbill.adapters.agents.claude import hooks, status, status_file, transcript
from watchbill.adapters.agents.interface import Hook, Observer, Prompt, View
from watchbill.adapters.agents.reading import Reading
from watchbill.adapters.agents.tail import Tail
from watchbill.adapters.host import processes
from watchbill.core.files import stamp

RECENT_SUBAGENTS = 16


class ClaudeObserver(Observer):
    def __init__(self, process: processes.Process) -> None:
        self.config = os.path.join(process.folder, status_file.config_folder(process.env))
        self.pid, self._process = process.pid, process
        self._path = status_file.path_of(self.config, process.pid)
        self._job: status_file.StatusFile | None = None
        self._stamps: object = None
        self._file: status_file.StatusFile | None = None
        self._conversation = ""
        self._transcript = transcript.follow("")
        self._subagents: dict[str, Tail[transcript.Turn]] = {}

    def poll(self, title: str | None, stirred: bool) -> bool:
        changed = self._poll_status()
        changed |= self._transcript.poll()
        if self._file and self._file.status == "waiting" and (changed or stirred):
            changed |= self._poll_subagents()
            self._read_plan()
        return changed

    @property
    def reads_screen(self) -> bool:
        return self._file is None or self._file.status in ("", "waiting")

    @property
    def prompts(self) -> Sequence[Prompt]:
        return self._transcript.state.prompts

    def read(self, view: View) -> Reading:
        turn = self._transcript.state
        subagents = [tail.state for tail in self._subagents.values()]
        return self._located(status.decide(self._file, turn, subagents, view), turn.id)

    def claims(self, hook: Hook, sender: int) -> bool:
        return self._job is not None and sender == self._job.pid

    def foresee(self, hook: Hook, view: View) -> Reading | None:
        payload: hooks.Payload = hook.payload
        if self._file is None and payload.transcript_path not in ("", self._transcript.path):
            self._conversation = hook.conversation
            self._transcript = transcript.follow(payload.transcript_path)
        if hook.conversation != self._conversation or not (meaning := hooks.meaning(payload)):
            return None
        # A subagent's request can come after the turn that started it is over.
        turn = payload.agent_id or payload.prompt_id
        return self._located(Reading(status=meaning[0], need=meaning[1]), turn)

    def _located(self, reading: Reading, turn: str) -> Reading:
        return replace(
            reading,
            conversation=self._conversation,
            transcript=self._transcript.path,
            turn=turn,
            folder=self._file.cwd if self._file else "",
        )

    def _poll_status(self) -> bool:
        job_path = self._job and status_file.path_of(self.config, self._job.pid)
        stamps = stamp(self._path), job_path and stamp(job_path)
        if stamps == self._stamps:
            return False
        file = status_file.read(self._path)
        if file is None and stamps[0]:  # Caught half written.
            return False
        self._stamps, self._job = stamps, None
        if file and not file.belongs_to(self._process):
            file = None
        if file and file.parked_job_id:  # The pane now shows that job.
            jobs = status_file.live_files(self.config)
            self._job = next((job for job in jobs if job.job_id == file.parked_job_id), None)
            if self._job is None:
                self._stamps = None
        self._file = self._job or file
        if self._file:
            self._follow(self._file)
        return True

    def _follow(self, file: status_file.StatusFile) -> None:
        if file.session_id == self._conversation and os.path.exists(self._transcript.path):
            return
        projects, name = f"{self.config}/projects", f"{file.session_id}.jsonl"
        path = f"{projects}/{re.sub('[^A-Za-z0-9]', '-', file.cwd)}/{name}"
        if not os.path.exists(path):  # It was begun in another folder, or has no rows yet.
            path = next(glob.iglob(f"{glob.escape(projects)}/*/{glob.escape(name)}"), path)
        self._conversation, self._transcript = file.session_id, transcript.follow(path)

    def _read_plan(self) -> None:
        """The call that asks about a plan does not hold it, and the screen may hold only a part."""
        turn = self._transcript.state
        for call, request in turn.pending.items():
            if turn.plan_file and request.key == requests.plan("").key:
                with contextlib.suppress(OSError, ValueError):
                    plan = requests.plan(Path(turn.plan_file).read_text("utf-8"))
                    turn.pending[call] = replace(plan, call=call)

    def _poll_subagents(self) -> bool:
        folder = glob.escape(self._transcript.path.removesuffix(".jsonl"))
        paths = glob.glob(f"{folder}/subagents/agent-*.jsonl")
        written = {path: found[2] / 1e9 for path in paths if (found := stamp(path))}
        recent = sorted(written, key=written.__getitem__)[-RECENT_SUBAGENTS:]
        self._subagents = {
            path: self._subagents.get(path) or transcript.follow(path)
            for path in recent
            if written[path] >= self._process.started
        }
        return sum(tail.poll() for tail in self._subagents.values()) > 0
