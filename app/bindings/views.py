"""The binding dialog."""

from flask import Blueprint, Response, flash, render_template, request, url_for
from flask_babel import gettext as _

from app.accounts.models import Role
from app.bindings import dialog, previews, progress, service, source_tree
from app.bindings.findings import PreviewFindings
from app.bindings.forms import ChosenRepo
from app.bindings.wording import say
from app.clusters import grants
from app.clusters import service as clusters
from app.clusters.models import Cluster
from app.engine.addresses import has_address
from app.platform.errors import Invalid, Problem
from app.repos import service as repos
from app.repos.models import Repo
from app.web.access import allow, user
from app.web.forms import Form, go_to, query

STOP_POLLING = 286  # a status that htmx knows

bp = Blueprint("bindings", __name__, url_prefix="/clusters/<int:cluster_id>/binding")
bp.add_app_template_global(progress.sentence, "reading_progress")


@bp.route("", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(cluster_id: int) -> Response:
    cluster = clusters.get(cluster_id, user())
    form = Form(**dialog.fields_of(cluster.binding))
    others = {each: each.binding for each in grants.reach(user()) if each.binding and each is not cluster}
    if "add_source" in form.values:
        form.values = dialog.with_source(form.values, form.values["add_source"])
    elif "add_repo" in form.values:
        form.values = dialog.with_repo(form.values, form.values["add_repo"])
    elif "copy" in form.values:
        if origin := next((each for each in others if str(each.id) == form.values.get("copy_from")), None):
            form.values = {**dialog.as_copy_of(form.values, others[origin]), "copied": origin.name}
    elif "add_entry" in form.values:
        form.values = dialog.with_entry(form.values, form.values["add_entry"])
    elif "drop_row" in form.values:
        form.values = dialog.without_row(form.values, form.values["drop_row"])
    elif form.may_save:
        with form:
            if _save(cluster, form):
                return go_to(url_for("clusters.index"))
            form.values = {**form.values, "confirm": True}
    return form.render(
        "bindings/_form.html" if form.sent else "bindings/_dialog.html",
        cluster=cluster,
        repos=repos.all_repos(),
        rows={name: dialog.row_numbers(form.values, name) for name in dialog.LISTS},
        bound_clusters=list(others),
    )


def _save(cluster: Cluster, form: Form) -> bool:
    """A binding that covers nothing is saved only once the dialog has said so."""
    try:
        new = dialog.parse(form.values)
        if service.draft(cluster, new).covers_nothing and "nothing_in_scope" not in form.values:
            return False
        binding = service.bind(user(), cluster, new)
    except Invalid as error:
        raise dialog.beside_their_fields(error, form.values) from None
    flash(_("%(cluster)s is bound to %(repo)s.", cluster=cluster.name, repo=binding.repo_names))
    return True


@bp.post("/previews")
@allow(Role.ADMIN)
def start_preview(cluster_id: int) -> str:
    """Only the preview is replaced, so that typing in the form is not disturbed."""
    cluster = clusters.get(cluster_id, user())
    if not request.form.get("repo"):
        return _waiting_for([_("Choose a repo.")])
    try:
        draft = service.draft(cluster, dialog.parse(request.form))
    except Problem as problem:
        about_fields = dialog.sentences(problem, request.form) if isinstance(problem, Invalid) else []
        return _waiting_for(about_fields or [problem.detail])
    preview = previews.start(user(), cluster, draft)
    return render_template("bindings/_preview_started.html", cluster=cluster, preview_id=preview.id, findings=None)


@bp.get("/progress")
@allow(Role.SUPPORT)
def show_progress(cluster_id: int) -> str:
    return progress.sentence(clusters.get(cluster_id, user()).id)


@bp.post("/network")
@allow(Role.ADMIN)
def allow_network(cluster_id: int) -> str:
    """Allow the network on the chosen repo's record, and preview again."""
    clusters.get(cluster_id, user())
    repos.require_licence()
    repos.update(user(), repos.get(Form().parse(ChosenRepo).network_for), {"allow_network": True})
    return start_preview(cluster_id)


@bp.get("/previews/<int:preview_id>")
@allow(Role.ADMIN)
def show_preview(cluster_id: int, preview_id: int) -> str:
    cluster = clusters.get(cluster_id, user())
    try:
        findings = previews.findings(cluster, preview_id)
    except Problem as problem:
        return _waiting_for([problem.detail])
    return _render_findings("bindings/_preview.html", cluster, preview_id, findings)


@bp.get("/previews/<int:preview_id>/sources")
@allow(Role.ADMIN)
def show_sources(cluster_id: int, preview_id: int) -> str:
    cluster = clusters.get(cluster_id, user())
    return _render_findings("bindings/_source_rows.html", cluster, preview_id, previews.findings(cluster, preview_id))


def _render_findings(template: str, cluster: Cluster, preview_id: int, findings: PreviewFindings | None) -> str:
    return render_template(
        template,
        cluster=cluster,
        preview_id=preview_id,
        findings=findings,
        page=source_tree.page(findings.sources if findings else [], query(source_tree.Filter)),
        rows_address=url_for(".show_sources", cluster_id=cluster.id, preview_id=preview_id),
        in_dialog=True,
        records=_records_of(findings.unbound_repos if findings else []),
        say=say,
    )


def _records_of(addresses: list[str]) -> dict[str, list[Repo]]:
    """Return the registered repos that have each address."""
    known = repos.all_repos() if addresses else []
    return {one: [r for r in known if has_address((r.remote, *r.other_addresses), one)] for one in addresses}


@bp.get("/previews/<int:preview_id>/candidates")
@allow(Role.ADMIN)
def show_candidates(cluster_id: int, preview_id: int) -> tuple[str, int]:
    """The list of an earlier preview stays in place until this one has its own."""
    cluster = clusters.get(cluster_id, user())
    try:
        candidates = previews.entry_candidates(cluster, preview_id)
    except Problem:
        candidates = []
    if candidates is None:
        return "", 204
    return render_template("bindings/_candidates.html", cluster=cluster, candidates=candidates), STOP_POLLING


def _waiting_for(sentences: list[str]) -> str:
    return render_template("bindings/_no_preview.html", sentences=sentences)


@bp.route("/remove", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(cluster_id: int) -> Response | str:
    cluster = clusters.get(cluster_id, user())
    if request.method != "POST":
        return render_template("bindings/_unbind.html", cluster=cluster)
    service.unbind(user(), cluster)
    flash(_("%(cluster)s is no longer bound to a repo.", cluster=cluster.name))
    return go_to(url_for("clusters.index"))
