import base64
import json

import pytest
from sqlalchemy import MetaData, insert, select

from app import startup
from app.adapters import renderers
from app.engine.scope import RemoteChart
from app.platform import db, keys
from app.platform.errors import Unusable
from app.repos.chart_logins import with_fetcher
from app.repos.models import ChartLogin
from tests.support.clusters import trail, whole_database
from tests.support.databases import sample_row
from tests.support.endpoint import endpoint
from tests.support.portal import html, use_data

LOGIN = {"address": "oci://registry.example/charts", "username": "reader", "password": "hunter2"}


def test_charts_are_fetched_with_the_latest_login_and_it_is_never_shown(register):
    record, index = register(), json.dumps({"entries": {"shop": [{"version": "1.0.0", "urls": ["shop.tgz"]}]}})
    with endpoint(lambda request: (200, index if "index" in request.path else "archive")) as server:
        without = with_fetcher(renderers.tools(), record.model())
        for password in ("old", "hunter2"):
            reply = record.api.post(
                f"{record.path}/chart-logins", json=LOGIN | {"address": server.url, "password": password}
            )
        tools = with_fetcher(renderers.tools(), record.model())

        assert tools.fetch_chart(RemoteChart(f"{server.url}/stable", "shop", "1.0.0")) == b"archive"

    assert server.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'reader:hunter2').decode()}"
    assert tools.chart_access != without.chart_access
    assert reply.json["chart_logins"] == [{"id": 2, "address": server.url, "has_login": True, "has_ca": False}]
    assert "hunter2" not in reply.text + whole_database()
    assert record.api.delete(f"{record.path}/chart-logins/1").status_code == 404
    assert record.api.delete(record.path).status_code == 204
    assert db.session.scalars(select(ChartLogin)).all() == []


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"address": "http://charts.example"}, "address"),
        ({"address": "registry.example"}, "address"),
        ({"address": "oci://me@registry.example"}, "address"),
        ({"username": "", "password": ""}, "password"),
        ({"ca": "text"}, "ca"),
    ],
)
def test_an_unusable_login_is_refused(register, typed, field):
    record = register()
    assert list(record.api.post(f"{record.path}/chart-logins", json=LOGIN | typed).json["errors"]) == [field]


def test_the_page_adds_and_removes_a_login(portal, register):
    record, pages = register(), portal.pages("admin")
    assert pages.post(f"{record.page}/chart-logins/new", data=LOGIN).status_code == 303
    section = html(pages.get(record.page)).select_one("#chart-logins")
    assert LOGIN["address"] in section.text
    assert "allow the network" in section.text

    pages.post(section.select_one("form")["action"])

    assert record["chart_logins"] == []
    assert len(trail("repo.chart_login")) == 2


@pytest.mark.postgresql
def test_the_logins_of_released_bindings_move_to_their_repos(database, new_database, tmp_path):
    first, second = {"username": "a", "password": "1"}, {"password": "2", "ca": "PEM"}
    bindings = [(1, {"oci://a": first, "http://b": first}), (1, {"oci://a": first}), (1, {"oci://a": second}), (2, {})]
    with pytest.MonkeyPatch.context() as patch:
        use_data(patch, tmp_path / "data", new_database(database))
        with startup.alone() as connection:
            startup.migrate(connection, "0002")
            startup.vault.open_seal(connection)
            (released := MetaData()).reflect(connection)

            def add(table, **values):
                connection.execute(insert(released.tables[table]).values(sample_row(released.tables[table]) | values))

            for number, (repo, stored) in enumerate(bindings, 1):
                add("repos", id=number, name=str(number))
                add("clusters", id=number, name=str(number))
                encrypted = keys.cipher().encrypt(json.dumps(stored).encode()).decode()
                add("bindings", cluster_id=number, repo_id=repo, credentials=encrypted)
        key = keys.file().read_text()
        keys.file().write_text(keys.generate())
        with pytest.raises(Unusable, match="another key"):
            startup.prepare()
        keys.file().write_text(key)

        startup.prepare()

        moved = [(login.repo_id, login.address, login.parts) for login in db.session.scalars(select(ChartLogin))]
        use_data(patch, tmp_path)
    assert moved == [(1, "oci://a", first), (1, "http://b", first), (1, "oci://a", second)]
