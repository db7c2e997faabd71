"""The kinds of value that many settings take."""

from typing import Annotated

from msgspec import Meta

Seconds = Annotated[float, Meta(ge=0, le=31_536_000)]
Amount = Annotated[float, Meta(ge=0, le=1_000_000)]
Dollars = Annotated[float, Meta(ge=0, le=10_000)]
Key = Annotated[str, Meta(pattern=r"^([CMS]-)*(\w*|[!-~])\Z")]
Word = Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}\Z")]
Names = tuple[str, ...]
