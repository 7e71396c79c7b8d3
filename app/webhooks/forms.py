from typing import Annotated

from flask_babel import gettext as _
from pydantic import AfterValidator, Field, field_validator

from app.clusters.fields import Namespaces
from app.platform.inputs import Id, Input, Line, Name
from app.platform.outbox import EVENTS, Format
from app.platform.settings import is_web_address, signing_key


def _web_address(text: str) -> str:
    if not is_web_address(text):
        raise ValueError(_("Enter the whole address, beginning with https:// or http://."))
    return text


def _signing_secret(text: str) -> str:
    try:
        signing_key(text)
    except ValueError:
        raise ValueError(_("What follows whsec_ must be base64. Copy the whole secret again.")) from None
    return text


def _events(names: list[str]) -> list[str]:
    if not names:
        raise ValueError(_("Choose at least one event."))
    if set(names) - EVENTS.keys():
        raise ValueError(_("Choose one of %(expected)s.", expected=", ".join(EVENTS)))
    return [name for name in EVENTS if name in names]


WebAddress = Annotated[str, Field(max_length=2000), AfterValidator(_web_address)]
SigningSecret = Annotated[Line, Field(min_length=16), AfterValidator(_signing_secret)]
Events = Annotated[list[str], AfterValidator(_events)]


class DestinationChange(Input):
    name: Name | None = None
    format: Format | None = None
    url: WebAddress | None = None
    secret: SigningSecret | None = None
    events: Events | None = None
    clusters: Annotated[list[Id], Field(max_length=1000)] | None = None
    namespaces: Namespaces | None = None

    @field_validator("clusters", "namespaces")
    @classmethod
    def _not_empty(cls, chosen: list[object] | None) -> list[object] | None:
        if chosen == []:
            raise ValueError(_("Name at least one, or choose all of them."))
        return chosen


class NewDestination(DestinationChange):
    name: Name
    format: Format = Format.JSON
    url: WebAddress
    events: Events = Field(default_factory=lambda: list(EVENTS))
