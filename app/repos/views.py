"""Administration → GitOps repos."""

from typing import Any

from flask import Blueprint, Response, flash, make_response, render_template, request, url_for
from flask_babel import gettext as _

from app.accounts.models import Role
from app.adapters import ssh
from app.adapters.charts.access import is_unencrypted
from app.clusters import grants
from app.repos import chart_logins, connection_test, forges, keys, providers, service
from app.repos.forms import HostKey, NewChartLogin, NewKey, NewRepo, RepoChange
from app.repos.models import Repo
from app.repos.wording import say
from app.web.access import allow, is_htmx, user
from app.web.forms import Form, go_to

bp = Blueprint("repos", __name__, url_prefix="/admin/repos")


@bp.before_request
def _only_read_without_licence() -> None:
    if request.endpoint not in ("repos.index", "repos.show", "repos.poll_test"):
        service.require_licence()


@bp.context_processor
def _for_templates() -> dict[str, object]:
    return {
        "providers": providers,
        "forges": forges,
        "fingerprint": ssh.fingerprint,
        "say": say,
        "is_unencrypted": is_unencrypted,
    }


@bp.get("")
@allow(Role.ADMIN)
def index() -> str:
    clusters = grants.visible_clusters(user())
    repos = [(repo, [c for c in clusters if c.binding and repo in c.binding.repos]) for repo in service.all_repos()]
    return render_template("repos/index.html", repos=repos)


@bp.route("/new", methods=["GET", "POST"])
@allow(Role.ADMIN)
def new() -> Response:
    form = Form(_as_typed(RepoChange().model_dump()) | {"scope": "", "remote": request.args.get("remote", "")})
    if form.may_save:
        with form:
            return _go_to_page(service.create(user(), form.parse(NewRepo)))
    return form.render("repos/form.html", repo=None)


@bp.get("/<int:repo_id>")
@allow(Role.ADMIN)
def show(repo_id: int) -> Response:
    return _render(service.get(repo_id), Form())


@bp.route("/<int:repo_id>/edit", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(repo_id: int) -> Response:
    repo = service.get(repo_id)
    stored = {name: getattr(repo, name) for name in RepoChange.model_fields if name not in service.SECRETS}
    form = Form(**_as_typed(stored))
    if form.may_save:
        with form:
            values = form.parse(NewRepo).model_dump(exclude={"key_type"})
            kept = [name for name in service.API_SECRETS if not values[name] and f"forget_{name}" not in form.values]
            service.update(user(), repo, {name: value for name, value in values.items() if name not in kept})
            flash(_("%(name)s is saved.", name=repo.name))
            return _go_to_page(repo)
    return form.render("repos/form.html", repo=repo)


@bp.route("/<int:repo_id>/delete", methods=["GET", "POST"])
@allow(Role.ADMIN)
def delete(repo_id: int) -> Response:
    repo, form = service.get(repo_id), Form()
    if form.may_save:
        with form:
            service.delete(user(), repo)
            if repo.address.is_ssh:
                flash(_("%(name)s is deleted. Its key stays at the provider until removed there.", name=repo.name))
            else:
                flash(_("%(name)s is deleted. Its token stays valid until revoked at the provider.", name=repo.name))
            return go_to(url_for(".index"))
    return form.render("repos/delete.html", repo=repo, clusters=service.bound_clusters(repo))


@bp.post("/<int:repo_id>/test")
@allow(Role.ADMIN)
def start_test(repo_id: int) -> Response:
    repo = service.get(repo_id)
    connection_test.start(user(), repo)
    return make_response(render_template("repos/_test.html", repo=repo)) if is_htmx() else _go_to_page(repo)


@bp.get("/<int:repo_id>/test")
@allow(Role.ADMIN)
def poll_test(repo_id: int) -> Response:
    repo = service.get(repo_id)
    if repo.test.status == "running":
        return make_response(render_template("repos/_test.html", repo=repo))
    response = _render(repo, Form(), "repos/_repo.html")  # the test may have pinned the host or rotated the key
    response.headers["HX-Retarget"] = "#repo"
    return response


@bp.post("/<int:repo_id>/host-key")
@allow(Role.ADMIN)
def pin_host_key(repo_id: int) -> Response:
    repo = service.get(repo_id)
    with (form := Form()):
        keys.pin_typed_fingerprint(user(), repo, form.parse(HostKey))
        flash(_("The server offers the key with that fingerprint, so it is now pinned. Test the connection."))
        return _go_to_page(repo)
    return _render(repo, form)


@bp.post("/<int:repo_id>/rotation")
@allow(Role.ADMIN)
def start_rotation(repo_id: int) -> Response:
    repo = service.get(repo_id)
    keys.start_rotation(user(), repo, Form().parse(NewKey))
    return _go_to_page(repo)


@bp.post("/<int:repo_id>/rotation/cancel")
@allow(Role.ADMIN)
def cancel_rotation(repo_id: int) -> Response:
    repo = service.get(repo_id)
    keys.cancel_rotation(user(), repo, request.form.get("key"))
    flash(_("The new key is discarded. If you added it at the provider, remove it there."))
    return _go_to_page(repo)


@bp.route("/<int:repo_id>/chart-logins/new", methods=["GET", "POST"])
@allow(Role.ADMIN)
def add_chart_login(repo_id: int) -> Response:
    repo, form = service.get(repo_id), Form({"address": request.args.get("address")})
    if form.may_save:
        with form:
            chart_logins.add(user(), repo, form.parse(NewChartLogin))
            flash(_("The chart login is saved."))
            return _go_to_page(repo)
    return form.render("repos/chart_login.html", repo=repo)


@bp.post("/<int:repo_id>/chart-logins/<int:login_id>/remove")
@allow(Role.ADMIN)
def remove_chart_login(repo_id: int, login_id: int) -> Response:
    repo = service.get(repo_id)
    chart_logins.remove(user(), repo, login_id)
    flash(_("The chart login is removed. It stays valid until revoked at the registry."))
    return _go_to_page(repo)


def _as_typed(values: dict[str, Any]) -> dict[str, Any]:
    separators = {"other_addresses": "\n", "reviewers": ", ", "labels": ", "}
    return values | {name: separator.join(values[name]) for name, separator in separators.items()}


def _render(repo: Repo, form: Form, template: str = "repos/show.html") -> Response:
    return form.render(template, repo=repo, clusters=service.bound_clusters(repo))


def _go_to_page(repo: Repo) -> Response:
    return go_to(url_for(".show", repo_id=repo.id))
