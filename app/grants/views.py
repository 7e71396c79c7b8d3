"""The pages under Administration → Users → Grants."""

from flask import Blueprint, Response, flash, url_for
from flask_babel import gettext as _

from app.accounts import service as accounts
from app.accounts.models import Role
from app.clusters import grants
from app.clusters.fields import narrowed
from app.clusters.grants import NewGrant
from app.web.access import allow, user
from app.web.forms import Form, go_to

bp = Blueprint("grants", __name__, url_prefix="/admin/users/<int:user_id>/grants")

ALL_CLUSTERS = "all"


@bp.route("", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(user_id: int) -> Response:
    edited = accounts.get(user_id)
    form = Form()
    if form.may_save:
        with form:
            every = {"cluster": None} if form.values.get("cluster") == ALL_CLUSTERS else {}
            grants.add(user(), edited, form.parse(NewGrant, namespaces=narrowed(form.values, "namespaces"), **every))
            flash(_("The grant is added."))
            return go_to(url_for(".edit", user_id=user_id))
    choices = [(str(cluster.id), cluster.name) for cluster in grants.visible_clusters(user())]
    choices.append((ALL_CLUSTERS, _("All clusters, also those added later")))
    return form.render("grants/edit.html", edited=edited, grants=grants.of_user(edited), clusters=choices)


@bp.post("/<int:grant_id>/revoke")
@allow(Role.ADMIN)
def revoke(user_id: int, grant_id: int) -> Response:
    grants.revoke(user(), accounts.get(user_id), grant_id)
    flash(_("The grant is revoked."))
    return go_to(url_for(".edit", user_id=user_id))
