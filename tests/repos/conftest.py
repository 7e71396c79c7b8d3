import pytest

from app.platform.db import session
from app.repos import service

FILES = {"README.md": "hello\n", "apps/web.yaml": "a: 1\n", "apps/db/db.yaml": "b: 2\n", "apps-old/web.yaml": "c: 3\n"}


class Record:
    """One repo record, as an admin uses it through the API."""

    def __init__(self, portal, **fields):
        self.portal = portal
        self.api = portal.api("admin")
        created = self.api.post("/repos", json={"name": "shop", "branch": "main", "scope": "apps"} | fields)
        assert created.status_code == 201, created.json
        self.id = created.json["id"]
        self.path = f"/repos/{self.id}"
        self.page = f"/admin/repos/{self.id}"

    def __getitem__(self, field):
        return self.api.get(self.path).json[field]

    def edit(self, **fields):
        edited = self.api.patch(self.path, json=fields)
        assert edited.status_code == 200, edited.json

    def test(self):
        assert self.api.post(f"{self.path}/test").status_code == 202
        self.portal.work()
        return self["test"]

    def findings(self):
        test = self.test()
        return tuple(test[name] for name in ("status", "reachable", "key_accepted", "writable", "file_count"))

    def problem(self):
        (problem,) = self["test"]["problems"]
        return problem["message"]

    def model(self):
        session.remove()
        return service.get(self.id)


@pytest.fixture(scope="session")
def remote(gitea):
    """Shared, so only for tests that leave its branch and settings alone."""
    return gitea.create_repo(FILES)


@pytest.fixture
def register(portal):
    return lambda remote="git@git.invalid:platform/shop.git", **fields: Record(portal, remote=remote, **fields)


@pytest.fixture
def record(register, remote):
    """Its key is added at the provider, with write access."""
    record = register(remote.remote)
    record.key_id = remote.add_deploy_key(record["public_key"])
    return record
