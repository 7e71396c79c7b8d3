"""The rollouts of an operation's workloads, for scripts and the terminal client."""

from datetime import datetime

from app.accounts.models import Role
from app.operations import rollouts, service
from app.operations.wording import say
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("rollouts")


class ClusterEventReply(Reply):
    reason: str
    message: str
    object: str
    count: int
    at: datetime


class RolloutReply(Reply):
    kind: str
    namespace: str
    name: str
    state: rollouts.Progress
    desired: int | None
    updated: int | None
    ready: int | None
    message: str | None
    events: list[ClusterEventReply]


@bp.get("/operations/<int:operation_id>/rollout")
@allow(Role.SUPPORT)
@json_route()
def show(operation_id: int) -> Listing[RolloutReply]:
    """Reads the rollout of each workload that the operation changed, with its warning events since the apply."""
    return Listing(items=list(map(_reply, rollouts.of_operation(user(), service.get(operation_id, user())))))


def _reply(rollout: rollouts.Rollout) -> RolloutReply:
    return RolloutReply(
        **{name: getattr(rollout.identity, name) for name in ("kind", "namespace", "name")},
        **{name: getattr(rollout, name) for name in ("state", "desired", "updated", "ready", "events")},
        message=rollout.why and say(rollout.why),
    )
