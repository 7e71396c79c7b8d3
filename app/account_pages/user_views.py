"""The pages under Administration → Users."""

from flask import Blueprint, Response, flash, render_template, url_for
from flask_babel import gettext as _

from app.accounts import service, tokens
from app.accounts.forms import NewUser, UserChange
from app.accounts.models import Role
from app.platform.settings import settings
from app.web.access import allow, user
from app.web.forms import Form, go_to

bp = Blueprint("users", __name__, url_prefix="/admin/users")


@bp.get("")
@allow(Role.ADMIN)
def index() -> str:
    return render_template("accounts/users.html", users=service.all_users(), has_sign_on=bool(settings().oidc_issuer))


@bp.route("/new", methods=["GET", "POST"])
@allow(Role.ADMIN)
def new() -> Response:
    form = Form({"role": Role.OPERATOR})
    if form.may_save:
        with form:
            created = service.create(user(), form.parse(NewUser))
            flash(_("%(username)s can now log in.", username=created.username))
            needs_grants = created.role is Role.OPERATOR
            return go_to(url_for("grants.edit", user_id=created.id) if needs_grants else url_for(".index"))
    return form.render("accounts/user.html", edited=None)


@bp.route("/<int:user_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(user_id: int) -> Response:
    edited = service.get(user_id)
    editable = ("name", "email", "role", "disabled") if edited.is_local else ("disabled",)
    form = Form(**{name: getattr(edited, name) for name in editable})
    if form.may_save:
        with form:
            service.update(user(), edited, form.parse(UserChange, disabled="disabled" in form.values))
            flash(_("%(username)s is saved.", username=edited.username))
            return go_to(url_for(".index"))
    return form.render("accounts/user.html", edited=edited, tokens=tokens.of_user(edited))
