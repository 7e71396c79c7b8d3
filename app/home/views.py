"""The home page."""

from flask import Blueprint, render_template

from app.accounts.models import Role
from app.clusters import grants
from app.home import first_run
from app.operations import listing
from app.web.access import allow, user

bp = Blueprint("home", __name__)
bp.add_app_template_global(first_run.remaining, "remaining_first_run")


@bp.get("/")
@allow(Role.SUPPORT)
def index() -> str:
    shelves = listing.needing_attention(user())
    return render_template("home/index.html", shelves=shelves, clusters=grants.visible_clusters(user()))
