from datetime import datetime

from pydantic import Field

from app.accounts.models import Role
from app.platform import outbox
from app.platform.outbox import Destination, Format, Notice
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route
from app.webhooks import service
from app.webhooks.forms import DestinationChange, NewDestination

bp = api_blueprint("destinations")


class AttemptReply(Reply):
    """An attempt to send a notice. `problem` is null if it was delivered."""

    event: str
    at: datetime = Field(validation_alias="tried_at")
    problem: str | None


class DestinationReply(Reply):
    id: int
    name: str
    format: Format
    host: str
    events: list[str]
    clusters: list[int] | None
    namespaces: list[str] | None
    last_delivery: AttemptReply | None

    @classmethod
    def of(cls, destination: Destination, attempts: dict[int | None, Notice]) -> "DestinationReply":
        plain = {name: getattr(destination, name, None) for name in cls.model_fields}
        own = {"id": destination.id or service.FROM_SETTINGS, "last_delivery": attempts.get(destination.id)}
        return cls.model_validate(plain | own)


@bp.get("/destinations")
@allow(Role.ADMIN)
@json_route()
def list_destinations() -> Listing[DestinationReply]:
    """List the destinations of notices.

    The destination that the settings give has the id 0. It can be tested, but not changed.
    """
    attempts = outbox.last_attempts()
    return Listing(items=[DestinationReply.of(each, attempts) for each in outbox.destinations()])


@bp.post("/destinations")
@allow(Role.ADMIN)
@json_route(201)
def add_destination(body: NewDestination) -> DestinationReply:
    """Add a destination of notices.

    Null is all clusters, or all namespaces. The address and the secret are never returned.
    """
    return DestinationReply.of(service.create(user(), body), {})


@bp.get("/destinations/<int:destination_id>")
@allow(Role.ADMIN)
@json_route()
def show_destination(destination_id: int) -> DestinationReply:
    return DestinationReply.of(service.get_any(destination_id), outbox.last_attempts())


@bp.patch("/destinations/<int:destination_id>")
@allow(Role.ADMIN)
@json_route()
def update_destination(destination_id: int, body: DestinationChange) -> DestinationReply:
    destination = service.get(destination_id)
    service.update(user(), destination, body)
    return DestinationReply.of(destination, outbox.last_attempts())


@bp.delete("/destinations/<int:destination_id>")
@allow(Role.ADMIN)
@json_route(204)
def remove_destination(destination_id: int) -> None:
    service.remove(user(), service.get(destination_id))


@bp.post("/destinations/<int:destination_id>/test")
@allow(Role.ADMIN)
@json_route()
def test_destination(destination_id: int) -> AttemptReply:
    """Sends a test notice, and waits up to ten seconds for the receiver."""
    return AttemptReply.model_validate(service.send_test(user(), service.get_any(destination_id)))
