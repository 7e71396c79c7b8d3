import os
import subprocess

import pytest

from app.adapters import programs
from app.demo import keys
from app.demo.gitea import Gitea
from app.demo.network import Client


def list_over_ssh(gitea, repo, folder, host_key):
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{gitea.ssh_port} {host_key}\n")
    options = "-F /dev/null -i key -o IdentityAgent=none -o BatchMode=yes -o UserKnownHostsFile=known_hosts"
    environment = os.environ | {"GIT_SSH_COMMAND": f"'{programs.find('ssh')}' {options}"}
    return subprocess.run(
        ["git", "ls-remote", repo.remote], cwd=folder, env=environment, capture_output=True, text=True
    )


def test_commits_keep_their_bytes_and_their_author(gitea):
    repo = gitea.create_repo({"a.yaml": "a: 1\r\n", "old.yaml": "---\n"})

    commit = repo.commit({"a.yaml": "a: 2\r\n", "old.yaml": None}, "Raise a", author="rival")

    assert (repo.head(), repo.paths(), repo.read("a.yaml")) == (commit, ["a.yaml"], "a: 2\r\n")
    assert (repo.commits()[0].author, repo.commits()[0].message) == ("rival <rival@example.com>", "Raise a\n")
    assert repo.changed_lines() == ["-a: 1\r", "+a: 2\r", "----"]


def test_a_protected_branch_refuses_pushes(gitea):
    repo = gitea.create_repo({"a.yaml": "a: 1\n"})
    repo.protect()

    with pytest.raises(OSError, match="protected branch"):
        repo.commit({"a.yaml": "a: 2\n"})


def test_a_deploy_key_reads_until_the_host_key_is_replaced(gitea, tmp_path):
    repo = gitea.create_repo({"a.yaml": "a: 1\n"})
    repo.add_deploy_key(keys.write_ssh_key(tmp_path / "key"))
    old_key = gitea.host_key
    assert repo.head() in list_over_ssh(gitea, repo, tmp_path, old_key).stdout

    gitea.replace_host_key()

    assert "Host key verification failed" in list_over_ssh(gitea, repo, tmp_path, old_key).stderr
    assert repo.head() in list_over_ssh(gitea, repo, tmp_path, gitea.host_key).stdout


def test_https_serves_repos_and_packages_under_a_private_ca(tmp_path):
    with Gitea(tmp_path / "with space", https=True) as gitea:
        repo = gitea.create_repo({"a.yaml": "a: 1\n"})
        packages = Client(f"{gitea.url}/api/packages/{gitea.username}", gitea.token, gitea.ca_file)
        packages.put("/generic/notes/1.0.0/notes.txt", data=b"kept")

        assert repo.read("a.yaml") == "a: 1\n"
        assert packages.get("/generic/notes/1.0.0/notes.txt").content == b"kept"
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
            Client(gitea.url).get("/")
