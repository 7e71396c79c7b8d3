"""The portal inside the test's own process, on an empty database and a real Redis. Jobs run when `work()` is called."""

import shutil

import pytest
from bs4 import BeautifulSoup
from flask.testing import FlaskClient
from rq import Queue
from rq.serializers import JSONSerializer

from app import startup
from app.accounts import service, tokens
from app.accounts.forms import NewToken, NewUser
from app.platform import db, queue
from app.platform.settings import settings
from app.web import create_app

PASSWORD = "a-password-for-tests"
ROLES = ("admin", "operator", "support")


def html(response):
    return BeautifulSoup(response.text, "html.parser")


def text(response):
    """What a reader of the page sees, on one line."""
    return " ".join(html(response).get_text().split())


def fields_in(response, form="form.fields"):
    """What a browser would send of that form."""
    form = html(response).select_one(form)
    inputs = [i for i in form.select("input") if i["type"] not in ("radio", "checkbox") or i.has_attr("checked")]
    chosen = {each["name"]: (each.select_one("[selected]") or each.option)["value"] for each in form.select("select")}
    areas = {area["name"]: area.text[1:].replace("\n", "\r\n") for area in form.select("textarea")}
    return {i["name"]: i.get("value", "") for i in inputs} | chosen | areas


class Api(FlaskClient):
    """Paths are relative to /api/v1."""

    token = ""

    def open(self, path, **options):
        return super().open(f"/api/v1{path}", headers={"Authorization": f"Bearer {self.token}"}, **options)


class Pages(FlaskClient):
    """Keeps its cookie and sends the CSRF token, as a browser would."""

    def read_csrf_token(self):
        self.environ_base["HTTP_X_CSRFTOKEN"] = html(self.get("/login")).select_one("[name=csrf_token]")["value"]

    def log_in(self, username, password=PASSWORD, path="/login"):
        self.read_csrf_token()
        response = self.post(path, data={"username": username, "password": password})
        self.read_csrf_token()
        return response


class Portal:
    """Has the users admin, operator and support. The operator starts without grants."""

    def __init__(self, app, monkeypatch):
        self.app = app
        self._monkeypatch = monkeypatch

    def user(self, username):
        return service.find(username)

    def add_user(self, username, role):
        return _add_user(username, role)

    def api(self, username):
        client = Api(self.app, self.app.response_class)
        client.token = tokens.create(self.user(username), NewToken(name="tests"))[1]
        return client

    def pages(self, username=None):
        client = Pages(self.app, self.app.response_class, use_cookies=True)
        if username:
            assert client.log_in(username).status_code == 303
        return client

    def work(self):
        """Runs queued jobs until none is left, and lets their exceptions fail the test."""
        db.session.remove()
        while found := Queue.dequeue_any(queue.queues(), None, connection=queue.redis(), serializer=JSONSerializer):
            found[0].func(*found[0].args)

    def configure(self, **values):
        for name, value in values.items():
            self._monkeypatch.setattr(settings(), name, value)


def _add_user(username, role):
    details = {"name": username.title(), "email": f"{username}@example.com", "role": role, "password": PASSWORD}
    return service.create(None, NewUser(username=username, **details))


def _forget_settings():
    db.session.remove()
    if settings.cache_info().currsize:
        db.engine().dispose()
    for remembered in (settings, queue.redis, queue.queues):
        remembered.cache_clear()


@pytest.fixture(scope="session")
def first_start(tmp_path_factory):
    """The app, and a data folder to copy, made once."""
    folder = tmp_path_factory.mktemp("first-start")
    with pytest.MonkeyPatch.context() as patch:
        use_data(patch, folder)
        startup.prepare()
        for role in ROLES:
            _add_user(role, role)
        app = create_app()
        app.testing = True
        _forget_settings()
    return app, folder


@pytest.fixture(scope="session")
def first_start_on_postgresql(first_start, postgres):
    """The address of a database to copy."""
    url = postgres.create_database()
    with pytest.MonkeyPatch.context() as patch:
        use_data(patch, first_start[1], url)
        startup.prepare()
        for role in ROLES:
            _add_user(role, role)
        _forget_settings()
    return url


def use_data(monkeypatch, folder, database_url=""):
    """Points this process, and the commands that it starts, at another data folder and database."""
    monkeypatch.setenv("YEKE_DATA_DIR", str(folder))
    monkeypatch.setenv("YEKE_DATABASE_URL", database_url)
    _forget_settings()


@pytest.fixture
def database_url(database, request):
    if database == "sqlite":
        yield ""
        return
    postgres = request.getfixturevalue("postgres")
    url = postgres.create_database(like=request.getfixturevalue("first_start_on_postgresql"))
    yield url
    postgres.drop_database(url)


@pytest.fixture
def portal(first_start, database_url, redis_url, tmp_path, monkeypatch):
    app, folder = first_start
    monkeypatch.setenv("YEKE_DATABASE_URL", database_url)
    link = folder.with_name("data")  # the same for every test, so that compiled SQL is kept
    link.unlink(missing_ok=True)
    link.symlink_to(shutil.copytree(folder, tmp_path / "data"))
    monkeypatch.setenv("YEKE_DATA_DIR", str(link))
    monkeypatch.setenv("YEKE_REDIS_URL", redis_url)
    _forget_settings()
    queue.redis().flushdb()
    yield Portal(app, monkeypatch)
    _forget_settings()
