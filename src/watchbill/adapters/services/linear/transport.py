"""GraphQL to Linear. Each request is sent once, and each failure says whether it may have acted."""

import json
import re
import time
from collections.abc import Mapping
from typing import Any

import msgspec

from watchbill.adapters.services.http import Http
from watchbill.adapters.services.linear import shapes
from watchbill.adapters.services.model import BadLogin
from watchbill.core.errors import Held, Misuse, Refused
from watchbill.core.text import one_line, without_controls

USUAL_WAIT, LONGEST_WAIT = 60, 3600
LIMITED = "Linear is limiting requests"
MORE_ACCESS = "Make a key with read and write access, and run `watchbill connect linear`."
# The kinds of error by which Linear says that it did nothing. After any other, it may have acted.
DEFINITE = ("invalid input", "forbidden", "user error", "graphql error", "feature not accessible")


class Absent(Refused):
    """There is no such thing, or the key may not see it."""


class Repeated(Refused):
    """Something with that id has been made already."""


class OutOfScope(Refused):
    """The key may not do that to anything."""


class Transport:
    def __init__(self, url: str, token: str, user: str) -> None:
        self._http = Http("Linear", url)
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise Misuse(
                "The Linear key is empty or has characters that no key has.",
                remedy="Copy it again.",
            )
        self._url, self._token, self.user = url, token.strip(), user
        self._held_until = 0.0

    def close(self) -> None:
        self._http.close()

    def ask(self, document: str, **variables: object) -> dict[str, Any]:
        """All of the answer, or it raises: a field that failed would pass for "there is none"."""
        kind, name = re.findall(r"\w+", document[:80])[:2]
        writing = kind == "mutation"
        self._check_allowed()
        body = json.dumps({"query": document, "operationName": name, "variables": variables})
        # Only an OAuth token is a bearer's. Linear rejects a personal key that is sent as one.
        scheme = "Bearer " if self._token.startswith("lin_oauth_") else ""
        headers = {"Authorization": scheme + self._token, "Content-Type": "application/json"}
        with self._http.calling(writing=writing) as client:
            response = client.post(self._url, content=body, headers=headers)
        try:
            answer = msgspec.json.decode(response.content, type=shapes.Envelope)
        except (ValueError, msgspec.DecodeError, RecursionError):
            answer = shapes.Envelope()
        status, faults = response.status_code, answer.errors or []
        if status >= 500 or status == 408:
            raise self._http.doubt(f"Linear failed with HTTP {status}.", writing)
        codes = {each.extensions.code for each in faults}
        if status == 401 or "AUTHENTICATION_ERROR" in codes:
            raise _rejection()
        if status == 429 or ("RATELIMITED" in codes and not answer.data):
            self._held_until = time.time() + _wait(response.headers)
            raise Held(LIMITED)
        if faults:
            raise self._complaint(faults, writing=writing)
        if status >= 300:
            raise Refused(f"Linear refused with HTTP {status}.", remedy="Check `linear.url`.")
        if not answer.data:
            raise self._http.doubt("Linear's answer could not be read.", writing)
        if not writing:
            self._check_viewer(answer.data)
        return answer.data

    def write(self, document: str, **variables: object) -> None:
        result = self.ask(document, **variables).get("it")
        if not (isinstance(result, dict) and result.get("success") is True):
            raise self._http.doubt("Linear did not say that it succeeded.", writing=True)

    def _check_viewer(self, data: dict[str, Any]) -> None:
        if "viewer" not in data:
            raise self._http.doubt("Linear's answer could not be read.", writing=False)
        user = data["viewer"].get("id") if isinstance(data["viewer"], dict) else None
        if not isinstance(user, str) or self.user not in ("", user):
            raise _rejection()
        self.user = user

    def _check_allowed(self) -> None:
        if 0 < self._held_until - time.time() <= LONGEST_WAIT:  # Clocks get set back.
            raise Held(LIMITED)

    def _complaint(self, faults: list[shapes.Fault], *, writing: bool) -> Refused:
        first = faults[0]
        said = first.extensions.user_presentable_message or first.message
        words = one_line(without_controls(said.replace(self._token, "[key]")), 300).rstrip(". ")
        cause = f"Linear says: {words or 'no reason given'}."
        if any(each.extensions.type not in DEFINITE for each in faults):
            return self._http.doubt(cause, writing)
        if "invalid scope" in f"{first.message} {said}".lower():
            return OutOfScope(cause, remedy=MORE_ACCESS)
        kinds = {"entity not found": Absent, "conflict on insert": Repeated}
        kind = next((it for start, it in kinds.items() if start in first.message.lower()), Refused)
        return kind(cause, remedy="Check the ticket, and what the key has access to.")


def _rejection() -> BadLogin:
    return BadLogin(
        "Linear does not accept the key as yours.",
        remedy="Make a new one, and run `watchbill connect linear`.",
    )


def _wait(headers: Mapping[str, str]) -> float:
    """Until the budgets that are spent start again, which Linear gives in milliseconds."""
    budgets = (f"x-ratelimit-{name}" for name in ("requests", "endpoint-requests", "complexity"))
    resets = (
        headers.get(f"{it}-reset", "") for it in budgets if headers.get(f"{it}-remaining") == "0"
    )
    waits = [int(it) / 1000 - time.time() for it in resets if re.fullmatch("[0-9]{1,15}", it)]
    return min(max(waits, default=USUAL_WAIT), LONGEST_WAIT)
