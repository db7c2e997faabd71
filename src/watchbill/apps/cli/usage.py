"""typer's help and errors, worded as the reference and every other error are."""

import difflib
from typing import Any

from typer import _click as click
from typer.core import TyperCommand, TyperGroup

from watchbill.core.errors import Misuse

_OF_ITEMS = ("task", "outreach", "pr")  # Families whose subjects are read in the ledger.


def spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"{parameter.name.upper()}{'...' * (parameter.nargs != 1)}"
    names = ", ".join(sorted(parameter.opts, key=len))
    return names if parameter.is_flag else f"{names} {parameter.metavar}"


def in_usage(parameter: Any) -> str:
    return spelling(parameter) if parameter.required else f"[{spelling(parameter)}]"


def meaning(parameter: Any) -> str:
    is_unsaid = parameter.default and not parameter.required and "default" not in parameter.help
    return f"{parameter.help} By default, {parameter.default}." if is_unsaid else parameter.help


def misuse(error: click.exceptions.UsageError) -> Misuse:
    path = error.ctx.command_path if error.ctx else "watchbill"
    cause = error.format_message()
    if isinstance(error, click.exceptions.MissingParameter) and error.param:
        cause = f"`{path}` needs {spelling(error.param)}. {getattr(error.param, 'help', '')}"
    return Misuse(cause, remedy=f"See `{path} --help`.")


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        shown = (it for it in self.params if it.required or it.param_type_name == "argument")
        return [*map(in_usage, shown), "[OPTIONS]"]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _write_parameters(self, formatter)


class Family(TyperGroup):
    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[COMMAND | OPTIONS]" if self.invoke_without_command else "COMMAND"]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _write_parameters(self, formatter)
        with formatter.section("Commands"):
            formatter.write_dl([(name, each.help or "") for name, each in self._shown().items()])

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        word = args[0]
        if word not in self.commands and not word.startswith("-"):
            near = [f"{ctx.command_path} {each}" for each in self._near(word.lower())]
            if ctx.info_name in _OF_ITEMS and word in ("list", "show"):
                near = [f"watchbill item {word}"]
            meant = " or ".join(f"`{each}`" for each in near)
            # A host's link knows an old version by the first three words.
            ctx.fail(f"No such command {word!r}.{f' Did you mean {meant}?' * bool(meant)}")
        return super().resolve_command(ctx, args)

    def _shown(self) -> dict[str, click.Command]:
        return {name: each for name, each in self.commands.items() if not each.hidden}

    def _near(self, word: str) -> list[str]:
        """A command whose family was left out, or else one that is spelt almost so."""
        families = ((name, it) for name, it in self._shown().items() if isinstance(it, Family))
        within = [f"{name} {word}" for name, family in families if word in family._shown()]
        return within[:3] or difflib.get_close_matches(word, self._shown(), 2)


def _write_parameters(command: click.Command, formatter: click.HelpFormatter) -> None:
    parameters: list[Any] = command.params
    for kind in ("argument", "option"):
        rows = [(spelling(it), meaning(it)) for it in parameters if it.param_type_name == kind]
        if rows:
            with formatter.section(f"{kind.title()}s"):
                formatter.write_dl(rows)
