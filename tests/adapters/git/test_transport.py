import json
import socket
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import psutil
import pytest

from app.adapters import ssh
from app.adapters.git import Access, GitError, Mirror, scratch, transport
from tests.support.demo import eventually


def connections(folder):
    found = psutil.process_iter(["cmdline"])
    return {each.pid for each in found if f"ssh: {folder}/" in " ".join(each.info["cmdline"] or ())}


def failure(mirror, access):
    with pytest.raises(GitError) as raised:
        Mirror(mirror.folder, access).fetch("main")
    return raised.value


def test_one_connection_serves_many_commands_and_no_key_stays_on_disk(tmp_path, new_access):
    before = connections(scratch.folder())
    mirror = Mirror(tmp_path / "mirror.git", new_access())
    mirror.fetch("main")
    mirror.fetch("main")
    assert len(connections(scratch.folder()) - before) == 1
    assert all(path.is_socket() for path in scratch.folder().iterdir())


def test_an_open_connection_is_not_lent_to_another_key_or_pin(mirror, access, gitea):
    mirror.fetch("main")
    stranger = ssh.generate_key()
    assert failure(mirror, replace(access, private_key=stranger.private)).message.key == "key_refused"
    changed = failure(mirror, replace(access, host_key=stranger.public))
    assert (changed.message.key, changed.passing) == ("host_key_changed", False)
    assert gitea.host_fingerprint[7:] not in repr(changed.message)


def test_a_key_added_again_with_write_access_works_at_once(tmp_path, remote, gitea, branch):
    key = ssh.generate_key()
    key_id = remote.add_deploy_key(key.public, read_only=True)
    mirror = Mirror(tmp_path / "mirror.git", Access(remote.remote, key.private, gitea.host_key))
    head = mirror.fetch("main")
    with pytest.raises(GitError, match="key_read_only"):
        mirror.push(head, branch)
    mirror.fetch("main")
    remote.remove_deploy_key(key_id)
    remote.add_deploy_key(key.public)
    mirror.push(head, branch)
    assert remote.head(branch) == head


def test_the_host_s_own_git_settings_play_no_part(mirror, remote, tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text('[url "ssh://127.0.0.1:1/"]\ninsteadOf = ssh://\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'url.ssh://127.0.0.1:1/.insteadof=ssh://'")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("GIT_SSH_COMMAND", "false")
    assert mirror.fetch("main") == remote.head()
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("scheme", ["ssh", "https"])
def test_a_silent_server_is_given_up_on(mirror, access, monkeypatch, scheme):
    monkeypatch.setitem(transport.PATIENCE, "ls-remote", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        error = failure(mirror, replace(access, remote=f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/a/b.git"))
    assert (error.message.key, error.passing) == ("unreachable.timeout", True)


def test_a_killed_process_leaves_no_connection_and_no_files(mirror, access):
    script = """
import json, pathlib, sys
from app.adapters.git import Access, Mirror, scratch
Mirror(pathlib.Path(sys.argv[1]), Access(**json.loads(input()))).remote_heads()
print(scratch.folder(), flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, mirror.folder], **pipes) as worker:
        print(json.dumps(asdict(access)), file=worker.stdin, flush=True)
        folder = Path(worker.stdout.readline().strip())
        assert connections(folder)
        worker.kill()
    eventually(lambda: not connections(folder) and not folder.exists(), timeout=10)
