"""A repo in the sandbox's Gitea, as its owner and other committers use it."""

import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

if TYPE_CHECKING:
    from app.demo.gitea import Gitea

Files = Mapping[str, str | bytes | None]  # None removes the file


@dataclass(frozen=True)
class Commit:
    id: str
    author: str  # "Name <email>"
    committer: str
    message: str


class GiteaRepo:
    """Writes go through the server. Reads come from its disk, so they also work while it is stopped."""

    def __init__(self, gitea: "Gitea", name: str, branch: str, git_dir: Path) -> None:
        self._gitea = gitea
        self.git_dir = git_dir
        self.name = name
        self.branch = branch
        self.full_name = f"{gitea.username}/{name}"
        self.remote = f"{gitea.ssh}/{self.full_name}.git"
        self.web_url = f"{gitea.url}/{self.full_name}"
        self.http_remote = f"{self.web_url}.git"

    def call(self, method: str, path: str = "", body: Any = None) -> Any:
        """Gitea's API below this repo, such as `/pulls`."""
        return self._gitea.api.call(method, f"/repos/{self.full_name}{path}", body)

    def add_deploy_key(self, public_key: str, read_only: bool = False) -> int:
        key = {"title": f"key-{secrets.token_hex(4)}", "key": public_key, "read_only": read_only}
        return int(self.call("POST", "/keys", key)["id"])

    def remove_deploy_key(self, key_id: int) -> None:
        self.call("DELETE", f"/keys/{key_id}")

    def protect(self, branch: str = "") -> None:
        """Refuse every push to the branch, the owner's too."""
        self.call("POST", "/branch_protections", {"rule_name": branch or self.branch, "enable_push": False})

    def unprotect(self, branch: str = "") -> None:
        self.call("DELETE", f"/branch_protections/{quote(branch or self.branch, safe='')}")

    def commit(self, files: Files, message: str = "Edit by hand", branch: str = "", author: str = "platform") -> str:
        """Push one commit and return its id. A new branch starts from the default one."""
        branch = branch or self.branch
        start = next((each for each in (branch, self.branch) if each in self.branches()), None)
        with tempfile.TemporaryDirectory() as clone:
            self._run("clone", *(["--depth=1", "--branch", start] if start else []), self.http_remote, clone)
            _write(Path(clone), files)
            identity = ["-c", f"user.name={author}", "-c", f"user.email={author.replace(' ', '.')}@example.com"]
            self._run("-C", clone, "add", "--all", "--force")
            self._run("-C", clone, *identity, "commit", "--allow-empty", "--message", message)
            self._run("-C", clone, "push", "origin", f"HEAD:refs/heads/{branch}")
            return self._run("-C", clone, "rev-parse", "HEAD").decode().strip()

    def squash(self, branch: str) -> None:
        """Merge the branch through a pull request, as a reviewer would, and delete it."""
        number = self.call("POST", "/pulls", {"base": self.branch, "head": branch, "title": branch})["number"]
        self.merge_pull_request(number, delete_branch=True)

    def merge_pull_request(self, number: int, delete_branch: bool = False) -> None:
        path, deadline = f"/repos/{self.full_name}/pulls/{number}/merge", time.monotonic() + 60
        merge = {"Do": "squash", "delete_branch_after_merge": delete_branch}
        while (reply := self._gitea.api.post(path, json=merge)).status_code == 405 and time.monotonic() < deadline:
            time.sleep(0.2)  # Gitea is still checking for conflicts
        reply.raise_for_status()

    def merge(self, branch: str, squash: bool = False) -> bool:
        """Merge the branch with git and keep it. Return False, and change nothing, if it conflicts."""
        with tempfile.TemporaryDirectory() as clone:
            self._run("clone", "--branch", self.branch, self.http_remote, clone)
            git = ["-C", clone, "-c", "user.name=reviewer", "-c", "user.email=reviewer@example.com"]
            try:
                self._run(*git, "merge", "--no-commit", "--squash" if squash else "--no-ff", f"origin/{branch}")
            except OSError:
                return False
            self._run(*git, "commit", "--allow-empty", "--message", f"Merge {branch}")
            self._run(*git, "push", "origin", "HEAD")
            return True

    def delete_branch(self, branch: str) -> None:
        self._run(f"--git-dir={self.git_dir}", "push", self.http_remote, "--delete", branch)

    def push_bundle(self, bundle: Path) -> None:
        """Push all the branches of a git bundle."""
        with tempfile.TemporaryDirectory() as clone:
            self._run("clone", "--bare", str(bundle), clone)
            self._run("-C", clone, "push", "--all", self.http_remote)

    def git(self, *arguments: str) -> bytes:
        """The output of a git command that only reads, run on the server's copy."""
        return self._run(f"--git-dir={self.git_dir}", *arguments)

    def branches(self) -> list[str]:
        return self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").decode().split()

    def head(self, branch: str = "") -> str:
        return self.git("rev-parse", "--verify", branch or self.branch).decode().strip()

    def paths(self, ref: str = "") -> list[str]:
        return self.git("ls-tree", "-rz", "--name-only", ref or self.branch).decode().split("\0")[:-1]

    def read(self, path: str, ref: str = "") -> str:
        """The file's text, with its line ends as they are."""
        return self.git("cat-file", "blob", f"{ref or self.branch}:{path}").decode()

    def export(self, folder: Path, ref: str = "") -> None:
        """Write the files into a folder that exists."""
        subprocess.run(["tar", "-x"], input=self.git("archive", ref or self.branch), cwd=folder, check=True)

    def commits(self, ref: str = "") -> list[Commit]:
        """Newest first."""
        log = self.git("log", "-z", "--format=%H%n%an <%ae>%n%cn <%ce>%n%B", ref or self.branch, "--").decode()
        return [Commit(*entry.split("\n", 3)) for entry in log.split("\0")[:-1]]

    def changed_lines(self, ref: str = "") -> list[str]:
        """What one commit removed and added, each line led by `-` or `+`."""
        marks = ["--output-indicator-old=<", "--output-indicator-new=>"]  # unlike - and +, no header starts with these
        patch = self.git("show", "--format=", "--unified=0", *marks, ref or self.branch, "--").decode()
        return [{"<": "-", ">": "+"}[line[0]] + line[1:] for line in patch.split("\n") if line.startswith(("<", ">"))]

    def _run(self, *arguments: str) -> bytes:
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_SSL_CAINFO": str(self._gitea.ca_file),
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "http.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Bearer {self._gitea.token}",
        }
        done = subprocess.run(["git", *arguments], env=environment, capture_output=True)
        if done.returncode:
            raise OSError(f"git {' '.join(arguments)}: {done.stderr.decode(errors='replace')}")
        return done.stdout


def _write(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
