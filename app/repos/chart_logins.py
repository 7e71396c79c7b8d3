"""A repo's logins to chart repositories, and the fetcher that uses them."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace

from flask_babel import gettext as _

from app.accounts.models import User
from app.adapters.charts import Fetcher
from app.adapters.charts.access import Login, is_unencrypted
from app.engine.tools import Tools
from app.platform import audit
from app.platform.db import session
from app.platform.errors import Invalid, NotFound
from app.platform.settings import settings
from app.repos.forms import NewChartLogin
from app.repos.models import ChartLogin, Repo


def with_fetcher(tools: Tools, *repos: Repo) -> Tools:
    """Returns the tools with a new chart fetcher that has the repos' logins. Use them for one job only."""
    stored = [(login.address, login.parts) for repo in repos for login in repo.chart_logins]
    logins = [Login(address, **parts) for address, parts in stored]
    access = hashlib.sha256(repr(stored).encode()).hexdigest()
    return replace(tools, fetch_chart=Fetcher(settings().data_dir / "charts", logins), chart_access=access)


def add(actor: User | None, repo: Repo, new: NewChartLogin) -> None:
    """Stores the login in place of any for the same address."""
    if not (new.username or new.password or new.ca):
        raise Invalid(password=_("Give a login, a certificate authority, or both."))
    require_tls("address", new.address, new.model_dump())
    change(actor, repo, new.address, new.model_dump(exclude={"address"}))
    session.commit()


def remove(actor: User | None, repo: Repo, login_id: int) -> None:
    login = next((login for login in repo.chart_logins if login.id == login_id), None)
    if login is None:
        raise NotFound(_("This chart login has been removed or replaced."))
    repo.chart_logins.remove(login)
    audit.record(actor, "repo.chart_login_removed", repo.name, address=login.address)
    session.commit()


def change(actor: User | None, repo: Repo, address: str, given: Mapping[str, str]) -> None:
    """Changes the given parts of an address's login, in the caller's transaction. An empty one is cleared."""
    stored = [login for login in repo.chart_logins if login.address == address]
    merged = {**(stored[0].parts if stored else {}), **given}
    parts = {name: value for name, value in merged.items() if value}
    if not given or [login.parts for login in stored] == ([parts] if parts else []):
        return
    repo.chart_logins = [login for login in repo.chart_logins if login not in stored]
    if parts:
        repo.chart_logins.append(ChartLogin(address=address, parts=parts))
    audit.record(actor, "repo.chart_login_set" if parts else "repo.chart_login_removed", repo.name, address=address)


def require_tls(field: str, address: str, given: Mapping[str, str]) -> None:
    """Refuses a login that would cross the network unencrypted, with the error beside `field`."""
    if is_unencrypted(address) and (given.get("username") or given.get("password")):
        raise Invalid(**{field: _("Plain http would send the login unencrypted. Use the https or oci address.")})
