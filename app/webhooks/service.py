import base64
import secrets
from typing import Any

from flask_babel import gettext as _
from sqlalchemy import delete, select

from app.accounts.models import User
from app.clusters import grants
from app.platform import audit, outbox
from app.platform.db import session
from app.platform.errors import Invalid, NotFound
from app.platform.outbox import Destination, Format, Notice
from app.platform.settings import settings
from app.webhooks import delivery
from app.webhooks.forms import DestinationChange, NewDestination

FROM_SETTINGS = 0  # stands for the id of the settings' destination, in addresses and replies
TEST_EVENT = "destination.test"

_HIDDEN = ("url", "secret")
_FILTERS = ("clusters", "namespaces")  # for these, null is a value: all


def get(destination_id: int) -> Destination:
    """Return a stored destination."""
    if destination := session.get(Destination, destination_id):
        return destination
    raise NotFound(_("There is no such destination."))


def get_any(destination_id: int) -> Destination:
    """Return a stored destination, or that of the settings."""
    return (
        outbox.destinations()[0] if destination_id == FROM_SETTINGS and settings().webhook_url else get(destination_id)
    )


def new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def create(actor: User, new: NewDestination) -> Destination:
    destination = Destination(**new.model_dump())
    _check(actor, destination, new)
    session.add(destination)
    shown = new.model_dump(exclude={"name", *_HIDDEN})
    audit.record(actor, "destination.added", destination.name, host=destination.host, **shown)
    session.commit()
    return destination


def update(actor: User, destination: Destination, change: DestinationChange) -> None:
    """Apply the fields that were given. Notices that still wait go to the new address."""
    given = change.model_dump(exclude_none=True) | change.model_dump(include=set(_FILTERS), exclude_unset=True)
    changed = {name: value for name, value in given.items() if value != getattr(destination, name)}
    for name, value in changed.items():
        setattr(destination, name, value)
    _check(actor, destination, change)
    if changed:
        shown: dict[str, Any] = changed | {name: "replaced" for name in _HIDDEN if name in changed}
        audit.record(actor, "destination.changed", destination.name, host=destination.host, **shown)
    session.commit()


def _check(actor: User, destination: Destination, given: DestinationChange) -> None:
    if session.scalar(select(Destination.id).filter_by(name=destination.name)) not in (None, destination.id):
        raise Invalid(name=_("Another destination has this name. Choose another."))
    if destination.format is Format.JSON and not destination.secret:
        raise Invalid(secret=_("Standard Webhooks are signed. Enter a secret, such as whsec_ and 32 bytes in base64."))
    if set(given.clusters or ()) - {cluster.id for cluster in grants.visible_clusters(actor)}:
        raise Invalid(clusters=_("There is no such cluster."))


def remove(actor: User, destination: Destination) -> None:
    """Delete a destination, and the notices that still wait for it."""
    session.execute(delete(Notice).filter_by(destination_id=destination.id))
    session.delete(destination)
    audit.record(actor, "destination.removed", destination.name, host=destination.host)
    session.commit()


def send_test(actor: User, destination: Destination) -> Notice:
    """Send a test notice at once. It is not tried again."""
    data = {"text": f"A test of the destination {destination.name}.", "url": f"{settings().public_url}/"}
    notice = Notice(destination_id=destination.id, event=TEST_EVENT, about="", data=data, attempts=1)
    session.add(notice)
    session.flush()
    notice.due_at = None  # the column's default would hand it to the workers
    audit.record(actor, "destination.tested", destination.name)
    session.commit()
    delivery.send(destination, notice)
    return notice
