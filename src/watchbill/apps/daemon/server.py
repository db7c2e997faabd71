"""The daemon's main loop."""

import asyncio
import contextlib
import logging
import marshal
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from logging.handlers import RotatingFileHandler

from watchbill.adapters.host import daemon, processes
from watchbill.adapters.host.scheduler.supervision import Supervisor
from watchbill.apps import assembly
from watchbill.apps.cli import calls, execution
from watchbill.apps.daemon import jobs, memory
from watchbill.apps.daemon.connections import Connections
from watchbill.apps.daemon.last_good import LastGood
from watchbill.apps.daemon.publisher import Publisher
from watchbill.core import pause, pulse, secrets_file, settings_file, spool, wire
from watchbill.core.context import Context
from watchbill.core.errors import Refused, RunInClient
from watchbill.core.files import locked
from watchbill.core.text import one_line

COMMAND_THREADS = 64
FIRST_RUN_SECONDS = 4
LOG_BYTES = 1 << 20


class Daemon:
    def __init__(self, ctx: Context, supervisor: Supervisor | None = None) -> None:
        self._paths, self._env, self._supervisor = ctx.paths, ctx.env, supervisor
        self._settings = LastGood(ctx.paths.settings, ctx.env, ctx.settings)
        self._greeting = f"{os.getpid()} {wire.build_id()}\n".encode()
        self._served = {name: op for name, op in assembly.OPERATIONS.items() if not op.local}
        self._views: set[asyncio.StreamWriter] = set()
        self._threads, self._connections = ThreadPoolExecutor(COMMAND_THREADS), Connections()
        self._loop = asyncio.new_event_loop()
        self._unstarted = [job for feature in assembly.FEATURES for job in feature.jobs()]
        self._runners: list[jobs.Runner] = []
        self._publisher = Publisher(
            self._context(ctx.env), self._runners, self._settings, self._tell_views
        )

    def serve(self) -> None:
        stopped = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            self._loop.add_signal_handler(number, stopped.set)
        self._paths.spool.mkdir(exist_ok=True)
        spool.discard([self._paths.bell])
        os.mkfifo(self._paths.bell)
        bell = os.open(self._paths.bell, os.O_RDWR | os.O_NONBLOCK)
        self._loop.add_reader(bell, self._rung, bell)
        self._start_threads()
        self._loop.run_until_complete(self._listen(stopped))

    def _start_threads(self) -> None:
        """The first answer is given only after a first look, unless an update holds the jobs."""
        deadline = time.monotonic() + (0 if pause.is_on(self._paths.state) else FIRST_RUN_SECONDS)
        self._start_jobs()
        for runner in self._runners:
            if runner.job.keeps_current:
                runner.has_run.wait(max(0, deadline - time.monotonic()))
        self._publisher.start()
        self._publisher.has_run.wait(1)

    def _start_jobs(self) -> None:
        services = {""}
        with contextlib.suppress(Refused, OSError):  # The watchdog tells of a damaged file.
            services.update(secrets_file.load(self._paths) if self._unstarted else ())
        connected = [each for each in self._unstarted if each.service in services]
        for job in (each for each in connected if each.is_wanted(self._paths)):
            self._unstarted.remove(job)
            ctx = self._context(self._env)
            runner = jobs.Runner(job, ctx, self._connections, self._settings, self._changed)
            self._runners.append(runner)
            runner.start()

    async def _listen(self, stopped: asyncio.Event) -> None:
        # Relative to the state folder, where this process lives: a socket's path must be short.
        server = await asyncio.start_unix_server(self._answer, wire.SOCKET, backlog=512)
        while not stopped.is_set() and daemon.pid(self._paths) == os.getpid():  # Or it was purged.
            if self._supervisor:  # Without the heartbeat it restarts the daemon.
                beating = pulse.read(self._paths, time.time())
                self._supervisor.tell(b"READY=1\nWATCHDOG=1" if beating else b"READY=1")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopped.wait(), wire.HEARTBEAT_SECONDS)
            memory.give_back()
        server.close()
        # Commands under way get their answers.
        await asyncio.to_thread(self._threads.shutdown)

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, ValueError):
            writer.write(self._greeting)
            kind = await reader.read(1)
            if kind == wire.WATCH:
                self._views.add(writer)
                try:
                    writer.write(self._news())
                    await reader.read()
                finally:
                    self._views.discard(writer)
            elif kind == wire.COMMAND:
                request = marshal.loads(await reader.read())
                peer = processes.peer_of(writer.get_extra_info("socket"))
                reply = await self._loop.run_in_executor(
                    self._threads, self._execute, request, peer
                )
                writer.write(marshal.dumps(reply))
                await writer.drain()

    def _execute(self, request: wire.Request, peer: int | None) -> wire.Reply | None:
        arguments, folder, env, columns, _ = request
        call = calls.parse(self._served.get, arguments)
        if call is None or call.arguments.get(call.operation.lasts_if):
            return None
        ctx = self._context(env, folder, terminal=columns > 0)
        ctx.peer, ctx.daemon_env = peer, self._env
        warnings = [jobs.stale_warning(ctx)] if self._publisher.problem else []
        last_good = self._settings()
        try:
            settings_file.load(self._paths.settings, {})
        except Refused as error:
            ctx.fixed_settings = last_good
            warnings.append(f"{error.cause} The daemon keeps its last good settings.")
        with self._connections.lent_to(ctx):
            writes, reply = ctx.writes, None
            with contextlib.suppress(RunInClient):
                reply = execution.execute(call, ctx, request, lambda: warnings)
            if ctx.writes != writes:
                self._changed()
        return reply

    def _rung(self, bell: int) -> None:
        rings = os.read(bell, 65536)
        if spool.CHANGED in rings:
            self._start_jobs()
            self._changed()
        if spool.SIGNALLED in rings:
            for runner in self._runners:
                if runner.job.after_signal is not None:
                    runner.hurry(runner.job.after_signal)

    def _changed(self) -> None:
        self._tell_views()
        self._publisher.due.set()
        for runner in self._runners:
            if runner.job.after_change is not None:
                runner.hurry(runner.job.after_change)

    def _tell_views(self) -> None:
        if self._views:
            self._loop.call_soon_threadsafe(self._write_to_views)

    def _write_to_views(self) -> None:
        for view in self._views:
            if not view.transport.get_write_buffer_size():  # A suspended view needs no backlog.
                view.write(self._news())

    def _news(self) -> bytes:
        return f"{one_line(self._publisher.problem)}\n".encode(errors="replace")

    def _context(self, env: dict[str, str], folder: str = "/", terminal: bool = False) -> Context:
        return Context(assembly.FEATURES, self._paths, env, folder, terminal, in_daemon=True)


def run(ctx: Context) -> None:
    ctx.db  # noqa: B018 (migrate, or refuse, before taking over)
    ctx.close()
    if supervisor := Supervisor.take(ctx.env):
        daemon.stop(ctx.paths)  # One that was started while the manager could not be reached.
    os.umask(0o077)
    os.chdir(ctx.paths.state)
    deadline = time.monotonic() + daemon.START_SECONDS
    while (other := daemon.pid(ctx.paths)) is None and time.monotonic() < deadline:
        with locked(ctx.paths.lock, wait=False) as held:
            if held:
                _serve(ctx, supervisor)
        time.sleep(0.02)  # A command is catching up.
    raise Refused(
        f"A daemon is running already ({other}).", remedy="Stop it with `watchbill down`."
    )


def _serve(ctx: Context, supervisor: Supervisor | None) -> None:
    handler = RotatingFileHandler(ctx.paths.log, maxBytes=LOG_BYTES, backupCount=1)
    logging.basicConfig(handlers=[handler], format="%(asctime)s %(message)s")
    daemon.claim(ctx.paths)
    memory.economise()
    Daemon(ctx, supervisor).serve()
    spool.discard([wire.SOCKET, ctx.paths.pulse.name])
    os._exit(0)  # With the lock still held: the jobs' threads must not outlive it.
