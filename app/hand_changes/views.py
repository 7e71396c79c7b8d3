"""The buttons of a change made by hand. The list itself is part of the drift page."""

from flask import Blueprint, Response, flash, url_for
from flask_babel import gettext as _

from app.accounts.models import Role
from app.clusters import service as clusters
from app.hand_changes import coverage, service, wording
from app.hand_changes.forms import Keeping
from app.kube import ABSENT
from app.web.access import allow, user
from app.web.forms import go_to

bp = Blueprint("hand_changes", __name__, url_prefix="/clusters/<int:cluster_id>/hand-changes/<int:change_id>")
bp.add_app_template_filter(wording.say_gap, "said_of_watch")
bp.add_app_template_filter(wording.kind_names)
bp.add_app_template_global(coverage.state_of, "watch_state")
bp.add_app_template_test(lambda value: value is ABSENT, "absent")


@bp.post("/keep")
@allow(Role.OPERATOR)
def keep(cluster_id: int, change_id: int) -> Response:
    operation = service.keep(user(), clusters.get(cluster_id, user()), change_id, Keeping())
    return go_to(url_for("operations.show", operation_id=operation.id))


@bp.post("/dismiss")
@allow(Role.OPERATOR)
def dismiss(cluster_id: int, change_id: int) -> Response:
    service.dismiss(user(), clusters.get(cluster_id, user()), change_id)
    flash(_("Dismissed. The cluster and the repo stay as they are."))
    return go_to(url_for("drift.index", cluster_id=cluster_id))
