"""A cluster's drift page, and its summary on other pages."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from flask import Blueprint, Response, flash, make_response, render_template, request, url_for
from flask_babel import gettext as _

from app import yamltext
from app.accounts.models import Role
from app.clusters import service as clusters
from app.clusters.models import Cluster
from app.drift import reports, service
from app.drift.forms import Acknowledging, Adoption, DriftQuery
from app.drift.items import Item
from app.drift.wording import say
from app.hand_changes.models import HandChange
from app.kube import show_path
from app.platform.errors import Invalid
from app.web import forms
from app.web.access import allow, is_htmx, user
from app.web.forms import Form, go_to

PAGE = 100

bp = Blueprint("drift", __name__, url_prefix="/clusters/<int:cluster_id>/drift")
bp.add_app_template_filter(say, "said_of_drift")


@bp.app_template_global()
def drift_report(cluster: Cluster, among: Sequence[Cluster]) -> reports.Report:
    """The first row of a list loads the reports of all."""
    if "yeke.drift" not in request.environ:
        request.environ["yeke.drift"] = reports.of_all(user(), among)
    report: reports.Report = request.environ["yeke.drift"][cluster.id]
    return report


@bp.app_template_global()
def undone_by_hand(among: Sequence[Cluster]) -> list[tuple[Cluster, HandChange]]:
    """Return the changes by hand that a reconciler has undone in these clusters, newest first."""
    found = [(cluster, record) for cluster in among for record in drift_report(cluster, among).undone_by_hand]
    return sorted(found, key=lambda pair: pair[1].at, reverse=True)


@bp.get("")
@allow(Role.SUPPORT)
def index(cluster_id: int) -> Response:
    return _page(clusters.get(cluster_id, user()), Form())


@bp.get("/progress")
@allow(Role.SUPPORT)
def progress(cluster_id: int) -> Response:
    """At the end it asks the page to fetch the list, which keeps what is ticked meanwhile."""
    report = reports.summary(user(), clusters.get(cluster_id, user()))
    response = make_response(render_template("drift/_status.html", report=report))
    if is_htmx() and report.status != "running":
        response.headers["HX-Trigger"] = "drift-read"
    return response


@bp.post("")
@allow(Role.OPERATOR)
def read(cluster_id: int) -> Response:
    cluster, form = clusters.get(cluster_id, user()), Form()
    with form:
        service.start_read(cluster)
        return _back(cluster)
    return _page(cluster, form)


@bp.post("/adopt")
@allow(Role.OPERATOR)
def adopt(cluster_id: int) -> Response:
    cluster, form = clusters.get(cluster_id, user()), Form()
    with form:
        operation = service.adopt(user(), cluster, form.parse(Adoption, items=_choices()))
        return go_to(url_for("operations.show", operation_id=operation.id))
    return _page(cluster, form)


@bp.post("/acknowledge")
@allow(Role.OPERATOR)
def acknowledge(cluster_id: int) -> Response:
    cluster, form = clusters.get(cluster_id, user()), Form()
    with form:
        service.acknowledge(user(), cluster, form.parse(Acknowledging, items=_choices()))
        flash(_("Acknowledged. It shows again if the value in the cluster changes."))
        return _back(cluster)
    return _page(cluster, form)


@bp.post("/acknowledgements/<int:acknowledgement_id>/withdraw")
@allow(Role.OPERATOR)
def withdraw(cluster_id: int, acknowledgement_id: int) -> Response:
    cluster, form = clusters.get(cluster_id, user()), Form()
    with form:
        service.withdraw(user(), cluster, acknowledgement_id)
        flash(_("The acknowledgement is withdrawn."))
        return _back(cluster)
    return _page(cluster, form)


def _choices() -> list[Any]:
    """A row's own button goes before the ticked boxes."""
    values = request.form.getlist("only") or request.form.getlist("chosen")
    if not values:
        raise Invalid(_("Select at least one difference first."))
    try:
        return [json.loads(value) for value in values]
    except (ValueError, RecursionError):
        raise Invalid(_("The form was not sent whole. Load the page again.")) from None


def _back(cluster: Cluster) -> Response:
    return go_to(url_for(".index", cluster_id=cluster.id, namespace=request.args.get("namespace")))


def _page(cluster: Cluster, form: Form) -> Response:
    report, query = reports.of(user(), cluster), forms.query(DriftQuery)
    counts = Counter(item.identity.namespace or "-" for item in report.items)
    namespace = query.namespace if query.namespace in counts else None
    items = [item for item in report.items if namespace in (None, item.identity.namespace or "-")]
    page = min(query.page, max(1, -(-len(items) // PAGE)))
    return form.render(
        "drift/index.html",
        cluster=cluster,
        report=report,
        counts=counts,
        namespace=namespace,
        items=reports.with_objects(items[(page - 1) * PAGE : page * PAGE]),
        page=page,
        has_more=len(items) > page * PAGE,
        ticked=request.form.getlist("chosen"),
        choice=_choice,
        short_id=_short_id,
        as_text=_as_text,
        show_path=show_path,
    )


def _choice(item: Item, names: list[str]) -> str:
    return json.dumps(item.identity._asdict() | {"fields": names, "shown": item.fingerprint(names)})


def _short_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) and "\n" in value else yamltext.dump(value).removesuffix("\n")
