"""Running a call and wording its reply. The daemon and the client's own process share this."""

import contextlib
import logging
import re
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from watchbill.apps.cli import render
from watchbill.apps.cli.calls import Call
from watchbill.core import settings_file, wire
from watchbill.core.context import Context
from watchbill.core.errors import EXPECTED, Misuse, Refused, explained
from watchbill.core.operations import Operation
from watchbill.core.output import Handover
from watchbill.core.text import safe, safe_json

log = logging.getLogger(__name__)
log.addHandler(logging.NullHandler())  # Only the daemon keeps a log.


def execute(
    call: Call, ctx: Context, request: wire.Request, prepare: Callable[[], Iterable[str | None]]
) -> wire.Reply:
    """`prepare` brings the state up to date, and gives warnings about it."""
    _, _, env, columns, stdin = request
    operation = call.operation
    warnings: list[str] = []
    try:
        arguments = call.arguments | {name: _text(stdin) for name in call.from_stdin}
        if not all(map(_is_text, arguments.values())):
            raise Misuse("The input is not valid UTF-8.", remedy="Convert it and try again.")
        if arguments.get("dry_run") is False and any(map(_is_slip, call.arguments.values())):
            raise Misuse(
                "`dry-run` was read as a value here, so nothing was done.",
                remedy="Write --dry-run with two hyphens, and give each other option its value.",
            )
        if operation.group and not ctx.fixed_settings:
            # doctor, down and uninstall must work with a bad file.
            with contextlib.suppress(*[Refused] * operation.local):
                warnings += settings_file.load(ctx.paths.settings, env).warnings
        warnings += filter(None, prepare())
        result = _run(operation, ctx, arguments)
        handover: list[str] = []
        if call.as_json:
            output = _json(result, columns)
        else:
            blocks = list(operation.show(result, ctx))
            if columns and blocks and isinstance(last := blocks[-1], Handover):
                handover, blocks = list(last.command), blocks[:-1]
            output = render.text(blocks, columns, env).encode()
    except Exception as error:
        return failure(error)
    code = int(bool(operation.failed and operation.failed(result)))
    unsaid = (each for each in warnings if safe(each).encode() not in output)
    return code, output, _notices(unsaid), handover


def _run(operation: Operation[..., Any], ctx: Context, arguments: dict[str, Any]) -> Any:
    """Only a command follows a task to its host: a view must never wait for a network."""
    if arguments.get("item") and ctx.paths.hosts.exists():
        from watchbill.features.hosts import following

        return following.run(ctx, operation, arguments)
    return operation(ctx, **arguments)


def failure(error: Exception) -> wire.Reply:
    if not isinstance(error, EXPECTED):
        log.error("A command failed", exc_info=error)
    problem = explained(error)
    return problem.exit_code, b"", _notices([str(problem)]), []


def _notices(texts: Iterable[str]) -> bytes:
    return "".join(f"watchbill: {safe(text)}\n" for text in texts).encode()


def _json(result: object, columns: int) -> bytes:
    data = msgspec.json.encode(result)
    if columns:
        data = safe_json(msgspec.json.format(data).decode()).encode()
    return data + b"\n"


def _text(stdin: bytes) -> str:
    if len(stdin) > wire.MAX_INPUT:
        raise Misuse("Standard input is larger than 8 MB.", remedy="Send less.")
    return stdin.decode("utf-8-sig", "surrogateescape")


def _is_slip(value: object) -> bool:
    """A document has made a long dash of the hyphens, or the option before it lacks its value."""
    words = value if isinstance(value, list) else [value]
    return any(re.fullmatch(r"\W*dry[\W_]?run", str(word), re.IGNORECASE) for word in words)


def _is_text(value: object) -> bool:
    """Bytes that are not UTF-8 arrive as lone surrogates."""
    if isinstance(value, list):
        return all(map(_is_text, value))
    return not isinstance(value, str) or value.encode(errors="replace").decode() == value
