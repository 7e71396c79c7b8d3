"""The page on which a user confirms `kubectl yeke login`. `app.client.handshake` describes the exchange."""

from flask import Blueprint, Response, flash, url_for
from flask_babel import gettext as _

from app.accounts import tokens
from app.accounts.forms import NewToken, TerminalLogin
from app.accounts.models import Role
from app.client import handshake
from app.platform.errors import Invalid
from app.web.access import allow, user
from app.web.forms import Form, go_to, query

bp = Blueprint("terminal", __name__)


@bp.route("/account/terminal", methods=["GET", "POST"])
@allow(Role.SUPPORT)
def log_in() -> Response:
    try:
        asked = query(TerminalLogin)
    except Invalid:
        raise Invalid(_("This address is incomplete. Copy all of it from the terminal.")) from None
    form = Form({"days": 30})
    if form.may_save:
        with form:
            typed = "".join(filter(str.isalpha, form.values.get("code", ""))).upper()
            if typed != handshake.code_for(asked.key).replace("-", ""):
                raise Invalid(code=_("This is not the code that the terminal shows. Check it there."))
            tokens.accept(user(), form.parse(NewToken, name=f"kubectl yeke ({asked.host})"), asked.key)
            flash(_("The terminal is logged in. You can close this page."))
            return go_to(url_for("accounts.show"))
    return form.render("accounts/terminal.html")
