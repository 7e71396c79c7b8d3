"""The pages under Administration → Notices."""

from typing import Any, TypeVar

from flask import Blueprint, Response, flash, render_template, request, url_for
from flask_babel import gettext as _

from app.accounts.models import Role
from app.clusters import grants
from app.clusters.fields import narrowed
from app.platform import outbox
from app.platform.outbox import EVENTS, Destination, Format
from app.web.access import allow, user
from app.web.forms import Form, go_to
from app.webhooks import service
from app.webhooks.forms import DestinationChange, NewDestination

bp = Blueprint("destinations", __name__, url_prefix="/admin/notices")

Model = TypeVar("Model", bound=DestinationChange)


@bp.get("")
@allow(Role.ADMIN)
def index() -> str:
    return _render("webhooks/index.html", destinations=outbox.destinations(), attempts=outbox.last_attempts())


@bp.route("/new", methods=["GET", "POST"])
@allow(Role.ADMIN)
def new() -> Response:
    blank = Destination(name="", format=Format.SLACK, events=list(EVENTS))
    form = Form(_fields_of(blank) | {"secret": service.new_secret()})
    if form.may_save:
        with form:
            destination = service.create(user(), _parse(form, NewDestination))
            flash(_("%(name)s is added. Send it a test.", name=destination.name))
            return go_to(url_for(".index"))
    return form.render("webhooks/edit.html", destination=None, events=EVENTS, clusters=_cluster_names())


@bp.route("/<int:destination_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(destination_id: int) -> Response:
    destination = service.get(destination_id)
    form = Form(**_fields_of(destination))
    if form.may_save:
        with form:
            service.update(user(), destination, _parse(form, DestinationChange))
            flash(_("%(name)s is saved.", name=destination.name))
            return go_to(url_for(".index"))
    return form.render("webhooks/edit.html", destination=destination, events=EVENTS, clusters=_cluster_names())


@bp.post("/<int:destination_id>/test")
@allow(Role.ADMIN)
def test(destination_id: int) -> str:
    return _render("webhooks/_attempt.html", attempt=service.send_test(user(), service.get_any(destination_id)))


@bp.route("/<int:destination_id>/remove", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(destination_id: int) -> Response | str:
    destination = service.get(destination_id)
    if request.method != "POST":
        return _render("webhooks/_remove.html", destination=destination)
    service.remove(user(), destination)
    flash(_("%(name)s is removed.", name=destination.name))
    return go_to(url_for(".index"))


def _render(template: str, **context: object) -> str:
    return render_template(template, events=EVENTS, clusters=_cluster_names(), **context)


def _cluster_names() -> dict[int, str]:
    return {cluster.id: cluster.name for cluster in grants.visible_clusters(user())}


def _fields_of(destination: Destination) -> dict[str, Any]:
    """Return a destination as form fields, without its address and secret."""
    return {
        "name": destination.name,
        "format": destination.format,
        **{event: event in destination.events for event in EVENTS},
        "clusters_mode": "all" if destination.clusters is None else "only",
        **{f"cluster_{each}": each in (destination.clusters or ()) for each in _cluster_names()},
        "namespaces_mode": "all" if destination.namespaces is None else "only",
        "namespaces": ", ".join(destination.namespaces or ()),
    }


def _parse(form: Form, model: type[Model]) -> Model:
    ticked = [each for each in _cluster_names() if form.values.get(f"cluster_{each}")]
    unsigned = {} if form.values.get("format") == Format.JSON else {"secret": None}  # the field is hidden then
    return form.parse(
        model,
        events=[event for event in EVENTS if form.values.get(event)],
        clusters=ticked if form.values.get("clusters_mode") == "only" else None,
        namespaces=narrowed(form.values, "namespaces"),
        **unsigned,
    )
