"""The baselines: what a person or a script would do without Yeke, with no needless step."""

import os
import secrets
import shlex
import subprocess
from pathlib import Path

from app.adapters import programs, ssh


class Git:
    """Git with a deploy key of its own. With `reuse`, it keeps its SSH connection open."""

    def __init__(self, gitea, repo, folder, *, reuse=False):
        self.remote, self.folder = repo.remote, Path(folder) / secrets.token_hex(3)
        self.folder.mkdir()
        key = ssh.generate_key()
        repo.add_deploy_key(key.public)
        (self.folder / "key").touch(0o600)
        (self.folder / "key").write_text(key.private)
        (self.folder / "pin").write_text(f"[127.0.0.1]:{gitea.ssh_port} {gitea.host_key}\n")
        options = [f"IdentityFile={self.folder}/key", "IdentitiesOnly=yes", f"UserKnownHostsFile={self.folder}/pin"]
        options += ["ControlMaster=auto", f"ControlPath={self.folder}/s", "ControlPersist=15"] if reuse else []
        command = [str(programs.find("ssh")), "-F", os.devnull, *(f"-o{option}" for option in options)]
        person = {f"GIT_{role}_{part}": "bench" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
        self._environment = os.environ | person | {"GIT_SSH_COMMAND": shlex.join(command)}

    def __call__(self, *arguments, cwd=None):
        options = {"env": self._environment, "capture_output": True, "check": True, "text": True}
        return subprocess.run(["git", *arguments], cwd=cwd or self.folder, **options).stdout.strip()

    def use_https(self, gitea, repo):
        self.remote = repo.http_remote.replace("://", f"://{gitea.username}:{gitea.token}@")
        self._environment["GIT_SSL_CAINFO"] = str(gitea.ca_file)

    def clone(self, *options):
        target = self.folder / secrets.token_hex(3)
        self("clone", "--quiet", "--depth=1", *options, self.remote, str(target))
        return target


def render(layout, folder):
    arguments = {"kustomize": ["build", "."], "helm": ["template", "web", ".", "--values=values-live.yaml"]}.get(layout)
    if arguments:
        subprocess.run([programs.find(layout), *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def patch(cluster, namespace, replicas, name="web", *, dry_run=False):
    options = {
        "params": {"dryRun": "All"} if dry_run else {},
        "headers": {"Content-Type": "application/merge-patch+json"},
    }
    path = cluster.path("apps/v1", "Deployment", name, namespace)
    cluster.api.patch(path, json={"spec": {"replicas": replicas}}, **options).raise_for_status()


def dry_run(cluster, namespace, replicas):
    cluster.get("apps/v1", "Deployment", "web", namespace)
    patch(cluster, namespace, replicas, dry_run=True)
