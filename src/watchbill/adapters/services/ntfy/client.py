"""ntfy's HTTP interface. On an open server a topic's name is a secret, so no error holds one."""

import contextlib
import re
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from watchbill.adapters.services import sinks
from watchbill.adapters.services.model import BadLogin
from watchbill.core.errors import Misuse, Refused
from watchbill.core.text import one_line, safe

if TYPE_CHECKING:
    import httpx

SERVICE = "ntfy"
# The push services cut a message at 4,000 bytes, and that counts its title and buttons.
MAX_MESSAGE_BYTES = 2800
MAX_TITLE_CHARACTERS = 120
MAX_BUTTONS = 3
_DENIED = (401, 403)
_BAD_PRIORITY = 40007


class Button(NamedTuple):
    """A tap posts `body` to the reply topic."""

    label: str
    reply_topic: str
    body: str


class Reply(NamedTuple):
    id: str
    at: float
    body: str


class _Answer(msgspec.Struct):
    """An event, or an error."""

    event: str = ""
    id: str = ""
    time: float = 0
    message: str = ""
    code: int = 0


class Ntfy:
    def __init__(self, url: str, token: str, reply_token: str = "") -> None:
        """Whoever reads a message sees its buttons' token: `reply_token`, or else `token`."""
        sinks.check_address(SERVICE, url)
        self._url = url.rstrip("/")
        self._headers, self._reply_headers = _bearer(token), _bearer(reply_token or token)

    def publish(
        self,
        topic: str,
        title: str,
        message: str,
        *,
        priority: int = 3,
        sequence: str = "",
        buttons: Sequence[Button] = (),
    ) -> None:
        """A later message with the same `sequence` takes this one's place."""
        message = safe(message)
        if len(message.encode()) > MAX_MESSAGE_BYTES or len(buttons) > MAX_BUTTONS:
            raise Misuse(
                f"ntfy shows at most {MAX_MESSAGE_BYTES} bytes and {MAX_BUTTONS} buttons.",
                remedy="Send less.",
            )
        content = {
            "topic": _name(topic),
            "title": one_line(title)[:MAX_TITLE_CHARACTERS],
            "message": message,
            "priority": priority,
            "sequence_id": sequence and _name(sequence),
            "actions": [self._action(button) for button in buttons],
        }
        self._write("POST", "", json=content)

    def withdraw(self, topic: str, sequence: str) -> None:
        self._write("DELETE", f"{_name(topic)}/{_name(sequence)}")

    def replies(self, topic: str, since: str, seconds: float) -> Iterator[Reply]:
        """Those after the id `since`. If that is empty or forgotten, all that the server keeps."""
        deadline = time.monotonic() + seconds
        query = {"since": since or "all"} | ({} if seconds > 0 else {"poll": "1"})
        url = f"{self._url}/{_name(topic)}/json"
        seen = {since}  # One that comes as the stream opens is sent live and from the cache too.
        with sinks.request(
            SERVICE, "GET", url, patience=max(0, seconds), params=query, headers=self._headers
        ) as response:
            _check(response)
            for line in _lines_until(response, deadline) if seconds > 0 else response.iter_lines():
                if line and (answer := _decoded(line)).event == "message" and answer.id not in seen:
                    seen.add(answer.id)
                    yield Reply(answer.id, answer.time, answer.message)

    def check_access(self, topic: str) -> None:
        """That the token may read it. No message is fetched."""
        url = f"{self._url}/{_name(topic)}/auth"
        with sinks.request(SERVICE, "GET", url, headers=self._headers) as response:
            _check(response)
            _decoded(response.read())

    def is_protected(self, topic: str) -> bool:
        """Whether a stranger can neither read nor write it. Nothing is published."""
        url = f"{self._url}/{_name(topic)}"
        with sinks.request(SERVICE, "GET", f"{url}/auth") as read:
            if read.status_code not in _DENIED:
                _check(read)
                return False
        # Access is checked before the message is, and this one is invalid.
        with sinks.request(SERVICE, "POST", url, headers={"Priority": "invalid"}) as write:
            if write.status_code in _DENIED:
                return True
            if _decoded(write.read()).code != _BAD_PRIORITY:
                _check(write)
            return False

    def _action(self, button: Button) -> dict[str, Any]:
        return {
            "action": "http",
            "label": one_line(button.label),
            "url": f"{self._url}/{_name(button.reply_topic)}",
            "method": "POST",
            "headers": self._reply_headers,
            "body": button.body,
            "clear": True,
        }

    def _write(self, method: str, path: str, **options: Any) -> None:
        url = f"{self._url}/{path}"
        with sinks.request(SERVICE, method, url, headers=self._headers, **options) as response:
            _check(response)
            if not _decoded(response.read()).id:
                raise _not_ntfy()


def _lines_until(response: "httpx.Response", deadline: float) -> Iterator[str]:
    """A read timeout would start again with each keepalive, so a timer ends the stream."""
    import httpx

    connection = response.extensions["network_stream"].get_extra_info("socket")
    over = threading.Event()

    def hang_up() -> None:
        over.set()
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(deadline - time.monotonic(), hang_up)
    timer.daemon = True
    timer.start()
    try:
        yield from response.iter_lines()
    except httpx.TransportError:
        if not over.is_set():
            raise
    finally:
        timer.cancel()


def _check(response: "httpx.Response") -> None:
    if response.status_code in _DENIED:
        raise BadLogin(
            f"ntfy refused access (HTTP {response.status_code}).",
            remedy="Check the token, and that its user may read and write the topics.",
        )
    if not response.is_success:
        raise Refused(
            f"ntfy refused the request (HTTP {response.status_code},"
            f" code {_decoded(response.read()).code}).",
            remedy="Check the server's address. Withdrawing a message needs a recent server.",
        )


def _decoded(data: bytes | str) -> _Answer:
    try:
        return msgspec.json.decode(data, type=_Answer)
    except ValueError:
        raise _not_ntfy() from None


def _not_ntfy() -> Refused:
    return Refused(
        "What answers at ntfy's address is not an ntfy server.",
        remedy="Give the server's address without a topic, and check for a network sign-in page.",
    )


def _name(name: str) -> str:
    if not re.fullmatch(r"[-_A-Za-z0-9]{1,64}", name):
        raise Misuse(
            "That is not a valid name for an ntfy topic or sequence.",
            remedy="Use 1 to 64 letters, digits, dashes and underscores.",
        )
    return name


def _bearer(token: str) -> dict[str, str]:
    if not re.fullmatch(r"[!-~]*", token):
        raise Misuse("The ntfy token holds a space or an odd character.", remedy="Copy it again.")
    return {"Authorization": f"Bearer {token}"} if token else {}
