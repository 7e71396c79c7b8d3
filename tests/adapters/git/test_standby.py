import psutil
import pytest

from app.adapters import ssh
from app.adapters.git import Access, GitError, Mirror, standby
from app.adapters.git.command import Repository
from app.adapters.git.transport import Transport
from tests.support.demo import eventually


def sessions(repo):
    """Of the server's git, for that repo."""
    lines = (" ".join(each.info["cmdline"] or ()) for each in psutil.process_iter(["cmdline"]))
    return [line for line in lines if "upload-pack" in line and repo.name in line and "ssh" not in line]


@pytest.fixture(scope="module")
def repo(gitea):
    return gitea.create_repo({"a": "1"})


@pytest.fixture
def waiting(tmp_path, gitea, repo):
    key = ssh.generate_key()
    mirror = Mirror(tmp_path / "mirror.git", Access(repo.remote, key.private, gitea.host_key))
    mirror.key_id = repo.add_deploy_key(key.public)
    mirror.fetch("main")
    return mirror


def stand_by(mirror, repo):
    mirror.stand_by()
    eventually(lambda: sessions(repo))


def test_a_session_that_stood_by_tells_of_a_push_made_while_it_waited(waiting, repo, monkeypatch):
    monkeypatch.setattr(standby, "PATIENCE", 60)
    stand_by(waiting, repo)
    pushed = repo.commit({"a": "2"})
    monkeypatch.delattr(Transport, "heads")
    assert waiting.fetch("main", quick=True) == pushed
    assert waiting.tree(pushed).read("a") == b"2"


def test_an_ordinary_fetch_notices_a_removed_key_and_ends_the_session(waiting, repo):
    stand_by(waiting, repo)
    repo.remove_deploy_key(waiting.key_id)
    with pytest.raises(GitError, match="key_refused"):
        waiting.fetch("main")
    eventually(lambda: not sessions(repo), timeout=20)


def test_an_unused_session_ends_and_the_question_is_put_afresh(waiting, repo, monkeypatch):
    monkeypatch.setattr(standby, "KEPT_SECONDS", 0)
    waiting.stand_by()
    eventually(lambda: not waiting._remote._standby[0].is_waiting)
    assert waiting.fetch("main", quick=True) == repo.head()


@pytest.mark.parametrize(
    ("server", "is_used"),
    [("git-upload-pack", True), ("GIT_PROTOCOL= git-upload-pack", False), ("false", False)],
    ids=["version 2", "older, and so tells its refs unasked", "refuses"],
)
def test_only_an_answer_to_the_question_is_used(tmp_path, monkeypatch, server, is_used):
    monkeypatch.setattr(standby, "PATIENCE", 60)
    git = Repository(tmp_path)
    git.create()
    empty_commit = b"commit refs/heads/main\ncommitter A <> 0 +0000\ndata 0\n"
    git.run("fast-import", "--quiet", stdin=empty_commit)
    in_place_of_ssh = ["/bin/sh", "-c", f'{server} "$0"', str(tmp_path)]
    answer = standby.Standby(git, "ssh://git@127.0.0.1/shop.git", in_place_of_ssh).ask()
    assert (answer or "").endswith("\trefs/heads/main\n") == is_used
