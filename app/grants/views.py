"""The pages under Administration → Users → Grants, of one user or of the identity provider's groups."""

from typing import Any

from flask import Blueprint, Response, flash, url_for
from flask_babel import gettext as _

from app.accounts import service as accounts
from app.accounts.models import Role
from app.clusters import grants
from app.clusters.fields import narrowed
from app.clusters.grants import NewGrant, NewGroupGrant
from app.web.access import allow, user
from app.web.forms import Form, go_to

bp = Blueprint("grants", __name__, url_prefix="/admin/users")

ALL_CLUSTERS = "all"


@bp.route("/<int:user_id>/grants", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(user_id: int) -> Response:
    edited = accounts.get(user_id)
    form = Form()
    if form.may_save:
        with form:
            grants.add(user(), edited, form.parse(NewGrant, **_places(form)))
            flash(_("The grant is added."))
            return go_to(url_for(".edit", user_id=user_id))
    return form.render("grants/edit.html", edited=edited, grants=grants.of_user(edited), clusters=_clusters())


@bp.post("/<int:user_id>/grants/<int:grant_id>/revoke")
@allow(Role.ADMIN)
def revoke(user_id: int, grant_id: int) -> Response:
    grants.revoke(user(), accounts.get(user_id), grant_id)
    flash(_("The grant is revoked."))
    return go_to(url_for(".edit", user_id=user_id))


@bp.route("/group-grants", methods=["GET", "POST"])
@allow(Role.ADMIN)
def groups() -> Response:
    form = Form()
    if form.may_save:
        with form:
            grants.add_for_group(user(), form.parse(NewGroupGrant, **_places(form)))
            flash(_("The grant is added."))
            return go_to(url_for(".groups"))
    return form.render("grants/edit.html", edited=None, grants=grants.of_groups(), clusters=_clusters())


@bp.post("/group-grants/<int:grant_id>/revoke")
@allow(Role.ADMIN)
def revoke_of_group(grant_id: int) -> Response:
    grants.revoke(user(), None, grant_id)
    flash(_("The grant is revoked."))
    return go_to(url_for(".groups"))


def _places(form: Form) -> dict[str, Any]:
    every = {"cluster": None} if form.values.get("cluster") == ALL_CLUSTERS else {}
    return {"namespaces": narrowed(form.values, "namespaces"), **every}


def _clusters() -> list[tuple[str, str]]:
    choices = [(str(cluster.id), cluster.name) for cluster in grants.visible_clusters(user())]
    return [*choices, (ALL_CLUSTERS, _("All clusters, also those added later"))]
