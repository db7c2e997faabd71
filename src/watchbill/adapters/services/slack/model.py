"""What Slack sends, as far as it is used. The names of the fields are Slack's."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

Ts = Annotated[str, Meta(pattern=r"^(\d{1,12}\.\d{1,6})?$")]
SPOKEN = ("", "thread_broadcast", "file_share", "me_message", "bot_message")


class Auth(Struct):
    user_id: str
    team_id: str
    user: str = ""
    team: str = ""
    url: str = ""
    bot_id: str = ""
    enterprise_id: str | None = None


class Profile(Struct):
    real_name: str | None = None
    display_name: str | None = None
    email: str | None = None
    title: str | None = None


class Enterprise(Struct):
    enterprise_id: str = ""


class User(Struct):
    id: str
    name: str = ""
    team_id: str = ""
    deleted: bool = False
    is_bot: bool = False
    is_stranger: bool = False
    is_restricted: bool = False  # A guest.
    tz: str | None = None
    profile: Profile = field(default_factory=Profile)
    enterprise_user: Enterprise = field(default_factory=Enterprise)

    @property
    def called(self) -> str:
        return self.profile.real_name or self.profile.display_name or self.name or self.id

    def answers_to(self, text: str) -> bool:
        it = self.profile
        names = self.id, self.name, it.display_name, it.real_name, it.email
        wanted = " ".join(text.strip().removeprefix("@").split()).casefold()
        return any(name and name.casefold() == wanted for name in names)


class Conversation(Struct, omit_defaults=True):
    id: str
    name: str = ""
    user: str = ""  # The other person in a DM.
    is_im: bool = False
    is_mpim: bool = False
    is_ext_shared: bool = False

    @property
    def is_direct(self) -> bool:
        return self.is_im or self.is_mpim


class Group(Struct):
    id: str
    handle: str = ""
    users: list[str] = []


class Edit(Struct):
    ts: Ts = ""


class Metadata(Struct):
    event_type: str = ""
    event_payload: dict[str, Any] = {}


class Message(Struct):
    ts: Ts = ""
    text: str | None = None
    user: str | None = None
    username: str | None = None
    bot_id: str | None = None  # What the user posts through an app has one too.
    team: str | None = None
    subtype: str = ""
    thread_ts: Ts = ""
    parent_user_id: str | None = None
    latest_reply: Ts = ""
    edited: Edit = field(default_factory=Edit)
    metadata: Metadata = field(default_factory=Metadata)
    blocks: list[Any] | None = None
    attachments: list[dict[str, Any]] | None = None
    files: list[dict[str, Any]] | None = None

    @property
    def at(self) -> float:
        return float(self.ts or 0)

    @property
    def thread(self) -> str:
        """Empty unless it is a reply. A parent has its own time in `thread_ts`."""
        return "" if self.thread_ts == self.ts else self.thread_ts

    @property
    def markup(self) -> str:
        """An app often puts its words in blocks or attachments, and a stub in `text`."""
        parts = [self.text or ""]
        if self.bot_id:
            for each in self.attachments or ():
                if "from_url" not in each:  # The preview of a link.
                    parts += [each.get(name) or "" for name in ("pretext", "title", "text")]
            parts += _written(self.blocks) + _written(self.attachments)
        parts += [f"[file: {each.get('name') or 'unnamed'}]" for each in self.files or ()]
        return "\n".join(dict.fromkeys(it for it in parts if it and isinstance(it, str)))


class Match(Struct):
    ts: Ts
    channel: Conversation
    permalink: str = ""
    text: str | None = None


def _written(value: object) -> list[str]:
    if isinstance(value, list):
        return [text for each in value for text in _written(each)]
    if not isinstance(value, dict):
        return []
    return [value.get("text", "")] if value.get("type") == "mrkdwn" else _written([*value.values()])
