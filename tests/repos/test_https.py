from dataclasses import replace

import pytest

from app.adapters.git import Access, GitError, Mirror
from app.adapters.git.command import Repository
from app.adapters.git.transport import Transport
from app.adapters.renderers import DEAD_PROXY
from app.repos import connection
from tests.support.sandbox import ThriftyGitea


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ThriftyGitea(tmp_path_factory.mktemp("gitea-https"), https=True) as server:
        server.repo = server.create_repo({"apps/web.yaml": "a: 1\n"})
        yield server


@pytest.fixture
def record(register, server):
    return register(server.repo.http_remote, token=server.token, ca_certificate=server.ca_file.read_text())


@pytest.mark.long
def test_a_token_and_a_private_authority_reach_the_repo(record, server, monkeypatch):
    commands, start = [], Repository.start
    monkeypatch.setattr(Repository, "start", lambda git, *args, **kw: commands.append(args) or start(git, *args, **kw))
    assert record.findings() == ("passed", True, True, True, 1)
    server.repo.commit({"apps/web.yaml": "a: 0\n"})  # the repo is shared with this test's run on the other database
    repo = record.model()
    mirror, yeke = connection.mirror(repo), connection.committer(repo)
    mirror.push(mirror.commit(mirror.fetch("main"), {"apps/web.yaml": b"a: 2\n"}, "Edit", yeke, yeke), "main")
    assert server.repo.changed_lines() == ["-a: 0", "+a: 2"]
    assert server.token not in str(commands)


def test_the_remotes_token_serves_for_pull_requests_too(record):
    record.edit(provider="gitea")
    assert record.test()["pull_requests"] is True


def test_git_asks_for_a_renewed_token_each_time(server, tmp_path):
    tokens = ["0" * 40, server.token]
    mirror = Mirror(
        tmp_path / "m", Access(server.repo.http_remote, renewed_token=tokens.pop, ca=server.ca_file.read_text())
    )
    assert "main" in mirror.remote_heads()
    with pytest.raises(GitError, match=r"key_refused\.token"):
        mirror.remote_heads()


@pytest.fixture
def access(server):
    return Access(server.repo.http_remote, token=server.token, ca=server.ca_file.read_text())


def test_a_quick_fetch_sees_each_push_without_an_ls_remote(server, access, tmp_path, monkeypatch):
    mirror = Mirror(tmp_path / "m", access)
    monkeypatch.delattr(Transport, "heads")
    server.repo.commit({"a": "0"}, branch="sürüm/1.0")  # the name begins like the one that is asked for
    for content in "12":
        pushed = server.repo.commit({"a": content}, branch="sürüm/1")
        assert mirror.fetch("sürüm/1", quick=True) == pushed
        assert mirror.tree(pushed).read("a") == content.encode()


@pytest.mark.parametrize(
    ("change", "branch", "key"),
    [
        ({"token": "0" * 40}, "main", "key_refused.token"),
        ({"ca": None}, "main", "unreachable.certificate"),
        ({}, "mai", "unreachable.no_branch"),
    ],
)
def test_a_quick_fetch_fails_as_an_ordinary_one_does(access, tmp_path, change, branch, key):
    with pytest.raises(GitError) as raised:
        Mirror(tmp_path / "m", replace(access, **change)).fetch(branch, quick=True)
    assert raised.value.message.key == key


def test_a_quick_fetch_does_not_go_round_a_proxy(access, tmp_path, monkeypatch):
    monkeypatch.setenv("https_proxy", DEAD_PROXY)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert Transport(Repository(tmp_path), access, reuse=True).quick_head("main") is None


def test_an_unknown_authority_is_named_as_the_cause(record):
    record.edit(ca_certificate=None)
    assert record.findings() == ("failed", False, None, None, None)
    assert "is not trusted" in record.problem()


def test_a_wrong_token_and_a_read_only_one_are_told_apart(record, server, database):
    record.edit(token="0" * 40)
    assert record.findings() == ("failed", True, False, None, None)
    assert "did not accept the token" in record.problem()

    request = {"name": f"reader-{database}", "scopes": ["read:repository"]}
    login = server.username, server.password
    record.edit(token=server.api.call("POST", f"/users/{server.username}/tokens", request, auth=login)["sha1"])
    assert record.findings() == ("failed", True, True, False, 1)
    assert "The token can read the repo but not write" in record.problem()


def test_a_token_never_follows_the_remote_to_another_server(register):
    record = register("https://git.invalid/a/b", token="first")
    record.edit(remote="https://git.invalid/a/c")
    assert record.model().token == "first"
    record.edit(remote="https://git.invalid:8443/a/c", token="second")
    assert record.model().token == "second"
    record.edit(remote="https://other.invalid:8443/a/c")
    assert not record["has_token"]


@pytest.mark.parametrize(
    ("copied", "token", "user"),
    [
        ("git clone https://me@bitbucket.org/ops/shop.git", "ATCTT3x", "x-token-auth"),
        ("https://bitbucket.org/ops/shop.git", "ATATT3x", "x-bitbucket-api-token-auth"),
        ("https://me@bitbucket.org/ops/shop.git", "ATBB3x", "me"),
        ("https://me%40example.com@git.invalid/scm/ops/shop.git", "any", "me@example.com"),
        ("https://github.com/ops/shop.git", "any", "x-access-token"),
    ],
)
def test_a_copied_address_is_taken_and_the_token_gets_its_providers_user_name(register, copied, token, user):
    assert register(copied, token=token).model().address.token_user(token) == user
