"""The entry point: hands the command to the daemon, or runs it here when that cannot be done.

Every command pays for this module's imports, so it uses only what Python has already loaded.
"""

import os
import sys

from watchbill.core import home, pause, wire

GUARD_SECONDS = 0.3  # The guard only reads, so a slow daemon is not waited for.
GC_OBJECTS = 200_000  # Imports make many objects, and all of them stay.
# They run during an update's pause, and see to it themselves that they write nothing in it.
UNPAUSED = (["daemon"], ["mcp"], [pause.STEP])


def main() -> None:
    try:
        if sys.argv[1:2] not in UNPAUSED:
            pause.admit_command(home.state_folder(dict(os.environ)))
        request = _request()
        reply = ask_daemon(request) or _run_here(request)
        code, output, errors, handover = reply
        for stream, data in ((sys.stdout, output), (sys.stderr, errors)):
            stream.buffer.write(data)
            stream.flush()
    except KeyboardInterrupt:
        os._exit(130)
    except BrokenPipeError:
        os._exit(141)
    if handover:
        os.execvp(handover[0], handover)
    os._exit(code)  # Tearing the interpreter down would add a tenth to a served command.


def _request() -> wire.Request:
    arguments = sys.argv[1:]
    text = _standard_input() if "-" in arguments else b""
    try:
        folder = os.getcwd()
    except FileNotFoundError:
        folder = "/"
    columns = (os.get_terminal_size(1).columns or 80) if os.isatty(1) else 0
    return arguments, folder, dict(os.environ), columns, text


def _standard_input() -> bytes:
    if os.isatty(0):
        os.write(2, b"Type or paste it. End with Enter, then Ctrl+d.\n")
    return sys.stdin.buffer.read(wire.MAX_INPUT + 1)


def ask_daemon(request: wire.Request) -> wire.Reply | None:
    patience = GUARD_SECONDS if request[0][:1] == ["guard"] else 0
    return wire.ask(home.state_folder(request[2]), request, patience)


def _run_here(request: wire.Request) -> wire.Reply:
    if request[0] == ["mcp"]:  # Every worker's start waits for it.
        from watchbill.apps.mcp.server import Server

        Server(request[2], request[1]).serve(sys.stdin.buffer, sys.stdout.buffer)
        return 0, b"", b"", []
    import gc

    gc.set_threshold(GC_OBJECTS)
    from watchbill.apps.cli.local import run

    return run(request)
