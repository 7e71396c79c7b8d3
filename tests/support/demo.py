"""The product as `yeke demo` serves it, for browser tests and benchmarks.

It lasts the whole session. A test that changes the shop should read the values it starts from, or bring its own
repo and namespace with `register_repo` and `register_cluster`.
"""

import time

import pytest
import requests

from app.demo.demo import Demo
from app.demo.network import free_port
from app.demo.portal import Portal
from tests.support.portal import html
from tests.support.sandbox import ThriftyGitea


def eventually(find, timeout=180, pause=0.05):
    """The first true value that `find()` gives."""
    deadline = time.monotonic() + timeout
    while not (found := find()):
        assert time.monotonic() < deadline, f"still {found!r} after {timeout} seconds"
        time.sleep(pause)
    return found


class DemoForTests(Demo):
    def register_repo(self, repo, scope, **more):
        trusted = {"ca_certificate": self.gitea.ca_file.read_text()} if self.gitea.url.startswith("https") else {}
        return super().register_repo(repo, scope, **trusted, **more)

    def api(self, role):
        """A `requests` session below /api/v1. Its `call(method, path, body)` gives the JSON, or raises."""
        return self.portal.api(role)

    def pages(self, role):
        """A `requests` session that is logged in."""
        session, login = requests.Session(), f"{self.url}/login"
        token = html(session.get(login)).select_one("[name=csrf_token]")["value"]
        session.post(login, data={"csrf_token": token, **self.portal.users[role]}).raise_for_status()
        return session

    def log_in(self, page, role):
        user = self.portal.users[role]
        page.goto(f"{self.url}/login")
        page.get_by_label("Username").fill(user["username"])
        page.get_by_label("Password").fill(user["password"])
        page.get_by_role("button", name="Log in").click()
        page.wait_for_url(lambda url: "/login" not in url)
        return page


def served(kube_server, folder, gitea_class, database_url=""):
    # A Gitea of its own, since other tests replace the shared one's host key.
    with gitea_class(folder / "gitea") as gitea, Portal(folder / "portal", free_port(), database_url) as portal:
        yield DemoForTests(kube_server, gitea, portal)


@pytest.fixture(scope="session")
def demo(kube_server, tmp_path_factory, request):
    on_postgresql = getattr(request, "param", "sqlite") == "postgresql"
    url = request.getfixturevalue("postgres").create_database() if on_postgresql else ""
    yield from served(kube_server, tmp_path_factory.mktemp("demo"), ThriftyGitea, url)
