"""Taking the user to a pane."""

import shlex
from functools import cached_property

from msgspec import Struct

from watchbill.adapters.host import tmux
from watchbill.core.context import Context
from watchbill.core.entries import Place
from watchbill.core.output import Handover, Output


class Jump(Struct, frozen=True):
    message: str
    moved: bool = False
    place: Place | None = None
    attach: tuple[str, ...] = ()  # The command that gets there, if no client could be switched.
    nested: bool = False  # The caller is inside another tmux, where attaching would nest them.


class Seat:
    """Where the user sits: their tmux client, if they have one."""

    def __init__(self, ctx: Context, client_name: str = "") -> None:
        self._ctx, self._name = ctx, client_name
        self.server = tmux.Server(tmux.own_socket(ctx.env), ctx.env)
        self._inside = tmux.enclosing_socket(ctx.env) is not None
        # A terminal outside tmux is attached itself. A hotkey or a script moves the latest client.
        # tmux answers while the caller works out where to go.
        self._clients = self.server.ask_clients() if self._inside or not ctx.terminal else list

    @cached_property
    def client(self) -> tmux.Client | None:
        here = self._ctx.env.get("TMUX_PANE")
        return max(
            self._clients(),
            key=lambda c: (c.name == self._name, c.pane == here, c.activity, not c.scripted),
            default=None,
        )

    def is_at(self, place: Place) -> bool:
        pane = self.client.pane if self.client else self._ctx.env.get("TMUX_PANE")
        return (place.server, place.pane) == (self.server.socket, pane)

    def go(self, place: Place, name: str) -> Jump | None:
        """None if the pane is gone."""
        server = tmux.Server(place.server, self._ctx.env)
        if self.client and place.server == self.server.socket:
            switch = f"switch-client -c {tmux.quoted(self.client.name)} -t {place.pane}"
            arrived = server.if_present(place, switch) is not None
            return Jump(f"Jumped to {name}.", True, place) if arrived else None
        select = f"select-window -t {place.pane} ; select-pane -t {place.pane}"
        if server.if_present(place, select) is None:
            return None
        attach = ("tmux", "-S", place.server, "attach-session", "-t", place.pane)
        return Jump(
            f"To reach {name}, run: {shlex.join(attach)}", False, place, attach, self._inside
        )

    def tell(self, message: str) -> None:
        """Show one line in the user's status bar."""
        if self.client:
            text = tmux.literal(message).replace("%", "%%").removesuffix(";")
            # Before 3.3, -c cannot take a client's name.
            self.server.run("display-message", "-t", self.client.pane, "--", text)


def show_jump(jump: Jump, ctx: Context) -> Output:
    return [
        Handover(jump.attach, jump.message) if jump.attach and not jump.nested else jump.message
    ]
