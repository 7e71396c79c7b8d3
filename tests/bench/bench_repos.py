"""The connection test, from the request to the polled result, against the git commands that it needs."""

import os
import shlex
import subprocess
import tempfile

from app.adapters import programs, ssh
from tests.support.demo import eventually


def bench_connection_test(figures, demo, tmp_path):
    admin, path, remote = demo.api("admin"), f"/repos/{demo.repo_id}", demo.repo.remote
    environment = os.environ | {"GIT_SSH_COMMAND": ssh_by_hand(demo, tmp_path)}

    def through_the_portal():
        admin.call("POST", f"{path}/test")
        eventually(lambda: admin.call("GET", path)["test"]["status"] == "passed", pause=0.02)

    def by_hand():
        with tempfile.TemporaryDirectory(dir=tmp_path) as clone:
            for command in (
                ["clone", "--bare", "--depth=1", remote, "."],
                ["ls-tree", "-r", "HEAD"],
                ["push", "--dry-run", remote, ":refs/heads/probe"],
            ):
                subprocess.run(["git", *command], cwd=clone, env=environment, capture_output=True, check=True)

    figures.ratio("connection_test_vs_git", through_the_portal, by_hand, at_most=2)


def ssh_by_hand(demo, folder):
    key = ssh.generate_key()
    demo.repo.add_deploy_key(key.public)
    (folder / "key").touch(0o600)
    (folder / "key").write_text(key.private)
    (folder / "pin").write_text(f"[127.0.0.1]:{demo.gitea.ssh_port} {demo.gitea.host_key}\n")
    options = ["-F", os.devnull, "-i", f"{folder}/key", "-oIdentitiesOnly=yes", f"-oUserKnownHostsFile={folder}/pin"]
    return shlex.join([str(programs.find("ssh")), *options])
