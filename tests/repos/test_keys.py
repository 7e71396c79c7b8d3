import pytest
from sqlalchemy import select

from app.adapters import ssh
from app.adapters.git import GitError
from app.demo.network import free_port
from app.platform.audit import Event
from app.platform.db import session
from app.platform.settings import settings
from app.repos import connection
from tests.support.portal import text


def actions():
    return session.scalars(select(Event.action).where(Event.action.like("repo.%")).order_by(Event.id)).all()


def everything_shown(portal, record):
    admin = portal.pages("admin")
    paths = ["/admin/repos", *(record.page + below for below in ("", "/edit", "/delete", "/test"))]
    replies = [*map(admin.get, paths), record.api.get(record.path), record.api.get("/repos")]
    assert {reply.status_code for reply in replies} == {200}
    return " ".join(reply.text for reply in replies) + str(session.scalars(select(Event.details)).all())


def test_the_first_connection_pins_once_whoever_makes_it(record, gitea):
    first, second = record.model(), record.model()
    assert connection.mirror(first) is connection.mirror(second)
    assert record["host_fingerprint"] == gitea.host_fingerprint
    assert actions() == ["repo.created", "repo.host_pinned"]


def test_a_changed_host_key_stops_all_traffic_until_its_fingerprint_is_typed(portal, record, gitea, remote):
    record.test()
    old = gitea.host_fingerprint
    gitea.replace_host_key()
    offered = gitea.host_fingerprint.removeprefix("SHA256:")
    with pytest.raises(GitError, match="host_key_changed"):
        connection.mirror(record.model()).fetch("main")
    with pytest.raises(GitError, match="host_key_changed"):
        connection.mirror(record.model())
    assert record["test"]["status"] == "failed"
    assert record.findings() == ("failed", False, None, None, None)

    for wrong in (old, "SHA256:" + "A" * 43, "yes"):
        refused = record.api.post(f"{record.path}/host-key", json={"fingerprint": wrong})
        assert refused.status_code == 422
        assert offered not in refused.text
    assert offered not in everything_shown(portal, record)
    assert (record["host_fingerprint"], record["host_key_changed"]) == (old, True)

    assert record.api.post(f"{record.path}/host-key", json={"fingerprint": f" {offered} "}).status_code == 200
    assert (record["host_fingerprint"], record["test"]["status"]) == (gitea.host_fingerprint, "untested")
    assert connection.mirror(record.model()).fetch("main") == remote.head()
    assert actions().count("repo.host_key_changed") == 1
    assert actions()[-3:] == ["repo.fingerprint_refused", "repo.fingerprint_refused", "repo.host_pinned"]


def test_no_edit_or_new_record_gets_round_a_changed_host_key(portal, register, record, gitea, remote):
    record.test()
    old = gitea.host_fingerprint
    gitea.replace_host_key()

    def assert_stopped(record):
        assert (record.findings()[:2], record["host_key_changed"]) == (("failed", False), True)
        assert record["host_fingerprint"] in (old, None)

    # First before Yeke has noticed the change, and then while it is stopped.
    for detour in ("ssh://git@127.0.0.1:1/a/b.git", "ssh://git@127.0.0.1:1/a/b.git", "https://127.0.0.1:1/a/b.git"):
        record.edit(remote=detour)
        record.edit(remote=remote.remote)
        assert_stopped(record)
    record.edit(remote=remote.remote.replace("127.0.0.1", "localhost"))
    assert_stopped(record)
    assert gitea.host_fingerprint.removeprefix("SHA256:") not in everything_shown(portal, record)
    record.api.delete(record.path)
    again = register(remote.remote)
    assert_stopped(again)

    again.api.post(f"{again.path}/host-key", json={"fingerprint": gitea.host_fingerprint})
    second = register(remote.remote, name="second")
    assert (second.findings()[1], second["host_fingerprint"]) == (True, gitea.host_fingerprint)


def test_traffic_resumes_when_a_test_meets_the_pinned_key_again(record):
    record.test()
    connection.note_host_key(record.id, record.model().host_key, changed=True)
    assert record["host_key_changed"]
    assert record.test()["status"] == "passed"
    assert not record["host_key_changed"]


def test_no_fingerprint_is_stored_while_the_server_is_away(register, gitea):
    record = register(f"ssh://git@127.0.0.1:{free_port()}/a/b.git")
    refused = record.api.post(
        f"{record.path}/host-key", json={"fingerprint": f"256 {gitea.host_fingerprint} (ED25519)"}
    )
    assert (refused.status_code, record["host_fingerprint"]) == (424, None)


def test_the_old_key_serves_until_the_new_one_passes(portal, record, remote):
    old = record["public_key"]
    new = record.api.post(f"{record.path}/rotation", json={"key_type": "rsa"}).json["next_public_key"]
    assert new.startswith("ssh-rsa ")
    assert record.api.post(f"{record.path}/rotation").status_code == 409
    read_only = remote.add_deploy_key(new, read_only=True)
    assert (record.test()["writable"], record["public_key"]) == (False, old)
    assert connection.mirror(record.model()).fetch("main") == remote.head()

    remote.remove_deploy_key(read_only)
    remote.add_deploy_key(new)
    assert (record.test()["status"], record["public_key"], record["next_public_key"]) == ("passed", new, None)
    assert f"replaced {ssh.fingerprint(old)}" in text(portal.pages("admin").get(record.page))
    remote.remove_deploy_key(record.key_id)
    assert connection.mirror(record.model()).fetch("main") == remote.head()
    assert actions()[-1] == "repo.key_rotated"


def test_a_discarded_key_never_takes_over(portal, record, remote):
    old, admin = record["public_key"], portal.pages("admin")
    admin.post(f"{record.page}/rotation")
    remote.add_deploy_key(record["next_public_key"])
    admin.post(f"{record.page}/test")
    admin.post(f"{record.page}/rotation/cancel")
    portal.work()
    assert (record["public_key"], record["next_public_key"], record["test"]["status"]) == (old, None, "untested")
    assert record.api.delete(f"{record.path}/rotation").status_code == 409


def test_azure_devops_gets_an_rsa_key(register):
    assert register(provider="azure_devops")["public_key"].startswith("ssh-rsa ")


def test_the_signing_key_is_used_only_while_signing_is_on(register):
    record = register()
    record.edit(sign_commits=True)
    key = connection.signing_key(record.model())
    assert key not in (None, record.model().private_key)
    record.edit(sign_commits=False)
    assert connection.signing_key(record.model()) is None
    record.edit(sign_commits=True)
    assert connection.signing_key(record.model()) == key


@pytest.mark.only_on("sqlite")  # it reads the database's file
def test_no_private_key_or_token_is_shown_or_stored_in_the_clear(portal, register):
    record = register(sign_commits=True)
    record.api.post(f"{record.path}/rotation")
    shown = everything_shown(portal, record)
    record.edit(remote="https://git.invalid/a/b", token="s3cret-token")
    shown += everything_shown(portal, record)
    stored = b"".join(path.read_bytes() for path in settings().data_dir.glob("yeke.db*")).decode("latin-1")
    repo = record.model()
    keys = (repo.private_key, repo.next_private_key, repo.signing_private_key)
    for secret in (repo.token, *(key.splitlines()[4] for key in keys)):
        assert secret not in shown + stored
    assert repo.public_key in shown
    assert repo.public_key in stored


def listed(portal):
    return text(portal.pages("admin").get("/admin/repos"))


def test_the_list_does_not_take_a_refused_new_key_for_the_one_that_serves(portal, record):
    record.api.post(f"{record.path}/rotation", json={})
    assert record.test()["key_accepted"] is False
    assert ("Refused" in listed(portal), "Old key in use" in listed(portal)) == (False, True)


def test_a_key_that_is_revoked_after_its_test_shows_as_refused_until_a_push_succeeds(portal, register, gitea):
    remote = gitea.create_repo({"apps/a": "1"})
    record = register(remote.remote)
    key = remote.add_deploy_key(record["public_key"])
    assert record.test()["status"] == "passed"
    mirror, yeke = connection.mirror(record.model()), connection.committer(record.model())
    commit = mirror.commit(mirror.fetch("main"), {"apps/a": b"2"}, "Edit", yeke, yeke)
    remote.remove_deploy_key(key)
    with pytest.raises(GitError):
        mirror.push(commit, "main")
    assert ("Refused" in listed(portal), record["test"]["status"]) == (True, "failed")

    remote.add_deploy_key(record["public_key"])
    mirror.push(commit, "main")
    assert "Accepted, can write" in listed(portal)


def test_typing_the_pinned_fingerprint_ends_the_warning(portal, record, gitea):
    record.test()
    assert "has not verified" in text(portal.pages("admin").get(record.page))
    record.api.post(f"{record.path}/host-key", json={"fingerprint": gitea.host_fingerprint})
    assert "has not verified" not in text(portal.pages("admin").get(record.page))
    assert record["host_key_verified"]
    record.edit(remote="git@git.invalid:platform/shop.git")
    assert not record["host_key_verified"]
