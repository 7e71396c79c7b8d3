"""A real Gitea, with git over SSH and HTTP(S), the API and the package registry."""

import base64
import hashlib
import secrets
import socket
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from string import Template

from app.adapters import programs
from app.adapters.git.commits import quoted
from app.demo import keys
from app.demo.account import Account
from app.demo.gitea_repo import Files, GiteaRepo
from app.demo.network import Client, free_port
from app.demo.outage import Interruptible
from app.server.process import CannotStart, Process


class Gitea(Interruptible):
    """`username`, `password`, `token` and the HTTP client `api` are an administrator's. `env` goes to the server."""

    username = "platform"

    def __init__(self, folder: Path, https: bool = False, env: Mapping[str, str] | None = None) -> None:
        self._folder = folder.absolute()
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._protocol = "https" if https else "http"
        self.port, self.ssh_port = free_port(), free_port()
        self.url = f"{self._protocol}://127.0.0.1:{self.port}"
        self.ssh = f"ssh://git@127.0.0.1:{self.ssh_port}"
        self.password = secrets.token_hex(12)
        self.token = ""
        program = programs.find("gitea")
        self._account = Account(self._folder)
        self._home = self._account.home
        self.ca_file = self._home / "ca.crt"
        self.api = Client(f"{self.url}/api/v1", ca_file=self.ca_file if https else None)
        self._command = [str(self._account.reachable(program)), "--config", str(self._home / "app.ini")]
        log = self._folder / "gitea.log"
        options = self._account.popen_options()
        options["env"] |= env or {}
        self._process = Process("Gitea", [*self._command, "web"], log, **options)

    def _set_up(self) -> None:
        self._configure()
        self.start()
        self._create_admin()

    def _tear_down(self) -> None:
        self.stop()
        self._account.release()

    def start(self) -> None:
        self._account.own_home()
        self._process.start()
        self._process.wait_until(self._answers)

    def stop(self) -> None:
        self._process.stop(patience=0)
        self.api.close()

    @property
    def host_fingerprint(self) -> str:
        digest = hashlib.sha256(base64.b64decode(self.host_key.split()[1])).digest()
        return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")

    def replace_host_key(self) -> None:
        with self.stopped():
            self.host_key = keys.write_ssh_key(self._home / "host_key")

    def create_repo(self, files: Files | None = None, name: str = "", branch: str = "main") -> GiteaRepo:
        """A private repo, under a fresh name unless given one. Without files it has no branch yet."""
        name = name or f"repo-{secrets.token_hex(4)}"
        repo = GiteaRepo(self, name, branch, self._home / "repositories" / self.username / f"{name.lower()}.git")
        if files:  # made on its disk and adopted, which costs a fraction of a push
            self._git("init", "--quiet", "--bare", "--template=", f"--initial-branch={branch}", repo.git_dir)
            self._git("-C", repo.git_dir, "fast-import", "--quiet", stdin=_first_commit(files, branch))
            self.api.call("POST", f"/admin/unadopted/{repo.full_name}")
        else:
            self.api.call("POST", "/user/repos", {"name": name, "default_branch": branch, "private": True})
        return repo

    def _git(self, *arguments: str | Path, stdin: bytes = b"") -> None:
        subprocess.run(["git", *arguments], input=stdin, check=True, **self._account.popen_options())

    def _configure(self) -> None:
        keys.write_certificates(self._home)
        self.host_key = keys.write_ssh_key(self._home / "host_key")
        template = Template(Path(__file__).with_name("gitea.ini").read_text())
        addresses = {"protocol": self._protocol, "port": self.port, "ssh_port": self.ssh_port, "url": self.url}
        (self._home / "app.ini").write_text(template.substitute(addresses, user=self._account.name, home=self._home))

    def _answers(self) -> bool:
        socket.create_connection(("127.0.0.1", self.ssh_port), timeout=2).close()
        return self.api.get("/version").ok

    def _create_admin(self) -> None:
        flags = [f"--username={self.username}", f"--password={self.password}", f"--email={self.username}@example.com"]
        command = [*self._command, "admin", "user", "create", "--admin", "--must-change-password=false", *flags]
        created = subprocess.run(command, capture_output=True, text=True, **self._account.popen_options())
        if created.returncode:
            raise CannotStart(f"Gitea did not create its administrator: {created.stdout}{created.stderr}")
        request, login = {"name": "sandbox", "scopes": ["all"]}, (self.username, self.password)
        self.token = self.api.call("POST", f"/users/{self.username}/tokens", request, auth=login)["sha1"]
        self.api.headers["Authorization"] = f"Bearer {self.token}"


def _first_commit(files: Files, branch: str) -> bytes:
    """As `git fast-import` reads it."""

    def data(content: str | bytes) -> bytes:
        raw = content.encode() if isinstance(content, str) else content
        return b"data %d\n%b\n" % (len(raw), raw)

    header = f"commit refs/heads/{branch}\ncommitter platform <platform@example.com> {int(time.time())} +0000\n"
    entries = (b"M 644 inline %b\n%b" % (quoted(path), data(text)) for path, text in files.items() if text is not None)
    return b"".join([header.encode(), data("Add the manifests\n"), *entries])
