"""The tmux snippet: key bindings and the status segment."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from watchbill.adapters.host import tmux
from watchbill.core import settings_file
from watchbill.core.context import Context

SNIPPET = "watchbill.tmux.conf"
NOTE = "watchbill:"  # On each binding, so that ours can be told from the user's.
_SOURCE_LINE = re.compile(rf"^source-file -q .*/{re.escape(SNIPPET)}\"\r?(\n|\Z)", re.MULTILINE)


def bindings(ctx: Context) -> list[tuple[str, str]]:
    """Each key with its action. An empty key turns a binding off."""
    keys = ctx.settings.tmux
    actions = ("next", "skip", "popup", "dashboard")
    return [(key, action) for action in actions if (key := getattr(keys, f"{action}_key"))]


def snippet(ctx: Context, *, start_daemon: bool) -> str:
    launcher = tmux.literal(shlex.quote(str(ctx.paths.scripts / "watchbill")))
    lines = ["# Written by `watchbill init`. To change it, edit the settings and run that again."]
    for key, action in bindings(ctx):
        free = f"tmux list-keys >/dev/null && ! tmux list-keys -T prefix -- {_word(key)}"
        command = tmux.quoted(f"{launcher} key {action} #{{q:client_name}}")
        lines += [
            f"if-shell {tmux.quoted(tmux.literal(f'{{ {free}; }} >/dev/null 2>&1'))} {{",
            f'    bind-key -N "{NOTE} {action}" -- {tmux.quoted(key)} run-shell -b {command}',
            "}",
        ]
    if ctx.settings.tmux.segment:
        segment = tmux.quoted(tmux.literal(_segment(ctx)) + "#{status-right}")
        lines += [
            "if-shell -F '#{m:*/scripts/segment*,#{status-right}}' '' {",
            "    set-option -gqoF @watchbill-length '#{status-right-length}'",
            "    set-option -gF status-right-length '#{e|+:#{@watchbill-length},12}'",
            f"    set-option -gF status-right {segment}",
            "}",
        ]
    if start_daemon:
        lines.append(f"run-shell -b {tmux.quoted(f'{launcher} up >/dev/null 2>&1 || true')}")
    return "\n".join(lines) + "\n"


def config_file(ctx: Context) -> Path:
    """Of the files that tmux reads, the last: there the user's own keys are already bound."""
    home = Path(ctx.home)
    folders = [f"{home}/.config", ctx.env.get("XDG_CONFIG_HOME")]
    files = [Path(folder, "tmux/tmux.conf") for folder in folders if folder]
    return next((file for file in files if file.exists()), home / ".tmux.conf")


def with_source_line(config: str, ctx: Context) -> str:
    line = f"source-file -q {_pattern(ctx)}\n"
    if _SOURCE_LINE.search(config):
        return _SOURCE_LINE.sub(lambda _: line, config)
    # An empty line first, in case the file ends in the middle of one.
    return f"{config}\n{line}" if config else line


def without_source_line(config: str) -> str:
    return re.sub(rf"(^\n)?{_SOURCE_LINE.pattern}", "", config, flags=re.MULTILINE)


def apply_live(ctx: Context, installed: bool) -> str:
    for server in servers(ctx):
        with contextlib.suppress(tmux.Unanswered):
            server.run("source-file", "-", script=_undo(server, ctx))
            if installed:
                server.run("source-file", "-", script=f"source-file {_pattern(ctx)}\n")
    if not installed:
        return ""
    taken = {key for server in servers(ctx) for key in taken_keys(ctx, server)}
    return (
        "After the prefix, where you have not bound them: "
        + ", ".join(
            f"{key} stays yours (set tmux.{action}_key)" if key in taken else f"{key} {action}"
            for key, action in bindings(ctx)
        )
        + "."
    )


def servers(ctx: Context) -> Iterator[tmux.Server]:
    env = settings_file.without_overrides(ctx.env)
    found = (
        tmux.Server(path, env) for path in sorted(tmux.sockets(env, ctx.settings.tmux.servers))
    )
    return (server for server in found if server.listens())


def bound(server: tmux.Server) -> dict[str, str]:
    """The keys that are ours on this server, with their actions."""
    listing = server.attempt("list-keys", "-N", "-P", "", "-T", "prefix")[1]
    return dict(re.findall(rf"^ *(\S+) +{NOTE} (\w+)$", listing, re.MULTILINE))


def taken_keys(ctx: Context, server: tmux.Server) -> list[str]:
    ours = bound(server).values()
    return [key for key, action in bindings(ctx) if action not in ours]


def _undo(server: tmux.Server, ctx: Context) -> str:
    lines = [f"unbind-key -- {tmux.quoted(key)}" for key in bound(server)]
    status = server.run("show-options", "-gv", "status-right").removesuffix("\n")
    if (
        plain := re.sub(r"#\([^()]*/scripts/segment'?\) ", "", status.replace(_segment(ctx), ""))
    ) != status:
        lines.append(f"set-option -g status-right {tmux.quoted(plain)}")
    if length := server.run("show-options", "-gqv", "@watchbill-length").strip():
        lines += [
            f"set-option -g status-right-length {int(length)}",
            "set-option -gu @watchbill-length",
        ]
    return "\n".join(lines) + "\n"


def _segment(ctx: Context) -> str:
    script = tmux.literal(shlex.quote(str(ctx.paths.scripts / "segment")))
    return f"#({script.replace('%', '%%')}) "


def _pattern(ctx: Context) -> str:
    """The snippet's path for `source-file`, which reads it as a glob."""
    return tmux.quoted(re.sub(r"([*?\[\\])", r"\\\1", str(ctx.paths.scripts / SNIPPET)))


def _word(key: str) -> str:
    return shlex.quote(key.replace(";", "\\;"))
