import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.adapters import ssh
from app.adapters.git.probe import Probe
from app.adapters.programs import ProgramMissing
from app.demo.network import free_port
from app.platform import queue
from app.repos import connection, models


def test_a_writable_key_passes_and_nothing_is_written(record, remote, gitea):
    refs = remote.git("for-each-ref")
    assert (record["test"]["status"], record["test"]["file_count"]) == ("untested", None)
    assert record["host_fingerprint"] is None
    assert record.findings() == ("passed", True, True, True, 2)
    assert record["host_fingerprint"] == gitea.host_fingerprint
    assert remote.git("for-each-ref") == refs


def test_the_host_is_pinned_although_the_key_was_never_added(register, remote, gitea):
    record = register(remote.remote)
    assert record.findings() == ("failed", True, False, None, None)
    assert record["host_fingerprint"] == gitea.host_fingerprint
    assert "never added" in record.problem()


def test_a_read_only_key_is_a_finding_of_its_own(register, remote):
    record = register(remote.remote, scope="")
    remote.add_deploy_key(record["public_key"], read_only=True)
    assert record.findings() == ("failed", True, True, False, 4)
    assert "give it write access" in record.problem()


def test_a_revoked_key_fails_even_while_a_connection_is_open(record, remote):
    connection.mirror(record.model()).fetch("main")
    remote.remove_deploy_key(record.key_id)
    assert record.findings() == ("failed", True, False, None, None)
    assert "revoked" in record.problem()


@pytest.mark.parametrize(
    ("change", "status", "count", "sentence"),
    [
        ({"scope": "Apps"}, "passed", 0, "no files under “Apps”"),
        ({"scope": "apps/web.yaml"}, "failed", None, "is a file"),
        ({"branch": "env/prod"}, "failed", None, "no branch “env/prod”"),
    ],
)
def test_a_wrong_scope_or_branch_has_its_own_sentence(record, change, status, count, sentence):
    record.edit(**change)
    assert record.findings() == (status, True, True, True, count)
    assert sentence in record.problem()


def test_a_repo_that_is_empty_then_protected_then_archived(register, gitea):
    remote = gitea.create_repo(branch="env/prod")
    record = register(remote.remote, branch="env/prod")
    remote.add_deploy_key(record["public_key"])
    assert record.findings() == ("failed", True, True, True, None)
    assert "The repo is empty" in record.problem()

    remote.commit({"apps/web.yaml": "a: 1\n"})
    remote.protect()
    assert record.findings() == ("passed", True, True, True, 1)

    remote.call("PATCH", body={"archived": True})
    assert record.findings() == ("failed", True, True, False, 1)
    assert "archived" in record.problem()


def test_a_mistyped_path_is_not_blamed_on_the_host(record, gitea):
    record.edit(remote=f"{gitea.ssh}/platform/nope.git")
    assert record.findings() == ("failed", True, False, None, None)
    assert "no repo at this path" in record.problem()


def test_a_closed_port_leaves_the_other_findings_unknown(register):
    record = register(f"ssh://git@127.0.0.1:{free_port()}/a/b.git")
    assert record.findings() == ("failed", False, None, None, None)
    assert "No git server answered" in record.problem()
    assert record["host_fingerprint"] is None


def test_a_silent_server_is_given_up_on(register, monkeypatch):
    monkeypatch.setattr(ssh, "TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        record = register(f"ssh://git@127.0.0.1:{silent.getsockname()[1]}/a/b.git")
        assert record.findings() == ("failed", False, None, None, None)


def test_findings_about_a_record_edited_meanwhile_are_dropped(record, monkeypatch):
    def edit_from_another_process(_probe):
        with ThreadPoolExecutor() as elsewhere:
            elsewhere.submit(record.edit, scope="apps-old").result()

    monkeypatch.setattr(Probe, "check_write_access", edit_from_another_process)
    assert record.findings() == ("untested", None, None, None, None)


def test_a_lost_job_does_not_leave_it_running(register, monkeypatch):
    record = register()
    assert record.api.post(f"{record.path}/test").json["test"]["status"] == "running"
    queue.redis().flushdb()
    later = models.now() + 2 * models.TEST_PATIENCE
    monkeypatch.setattr(models, "now", lambda: later)
    assert record["test"]["status"] == "failed"
    assert "did not finish" in record.problem()


def test_a_crashing_job_does_not_leave_it_running(record, monkeypatch):
    monkeypatch.setenv("YEKE_PROGRAM_GIT", "no-such-program")
    with pytest.raises(ProgramMissing):
        record.test()
    assert record["test"]["status"] == "failed"
    assert "did not finish" in record.problem()
