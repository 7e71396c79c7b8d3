"""The part of an object's page that shows its rollout, its pods, its events and the operations that changed it."""

from flask import Blueprint, render_template

from app.accounts.models import Role
from app.adapters.cluster import ClusterError
from app.browser import service
from app.browser.forms import ObjectAddress
from app.clusters import service as clusters
from app.clusters.connection import connect
from app.operations import listing, rollouts
from app.operations.wording import say
from app.web.access import allow, user
from app.web.forms import query

bp = Blueprint("activity", __name__, url_prefix="/clusters/<int:cluster_id>")

MOST_SHOWN = 20  # pods, and events


@bp.get("/object/activity")
@allow(Role.OPERATOR)
def of_object(cluster_id: int) -> str:
    cluster = clusters.get(cluster_id, user())
    shown = service.show(user(), cluster, query(ObjectAddress))
    family, events, problem = rollouts.Family(shown.obj), [], ""
    try:
        family = rollouts.family_of(connect(cluster, user()), shown.obj)
        events = rollouts.events_of(connect(cluster, user()), family)
    except ClusterError as error:
        problem = say(error.message)
    pods = sorted(((pod, rollouts.trouble_of(pod)) for pod in family.pods), key=lambda pair: not pair[1])
    return render_template(
        "browser/_activity.html",
        cluster=cluster,
        rollout=rollouts.judge(shown.identity, family) if shown.identity[:2] in rollouts.WORKLOADS else None,
        pods=pods[:MOST_SHOWN],
        pod_count=len(pods),
        events=events[:MOST_SHOWN],
        problem=problem,
        operations=listing.that_changed(user(), cluster, shown.identity),
        say=say,
    )
