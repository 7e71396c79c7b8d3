"""`yeke serve` on a data folder of its own, with one user per role."""

import json
import os
import subprocess
from pathlib import Path

from app.demo.network import Client
from app.server import GRACE_SECONDS
from app.server.lifetime import Server
from app.server.process import Process, python_module


class Portal(Server):
    """`users` holds each role's username, password and token."""

    def __init__(self, folder: Path, port: int, database_url: str = "") -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.url = f"http://127.0.0.1:{port}"
        self.log = folder / "portal.log"
        self.users: dict[str, dict[str, str]] = {}
        # A real portal's database and Redis may be set in this shell, and must not be touched.
        own = {"YEKE_DATA_DIR": str(folder), "YEKE_DATABASE_URL": database_url}
        unset = dict.fromkeys(("YEKE_REDIS_URL", "YEKE_PUBLIC_URL", "YEKE_WEBHOOK_URL"), "")
        self._environment = os.environ | own | unset
        command = python_module("app.cli", "serve", f"--port={port}")
        self.process = Process("The portal", command, self.log, env=self._environment)

    def _set_up(self) -> None:
        self.process.start()
        self.process.wait_until(lambda: f"ready at {self.url}" in self.log.read_text(errors="replace"))
        self.users = json.loads(subprocess.check_output(python_module("app.demo.users"), env=self._environment))

    def _tear_down(self) -> None:
        self.process.stop(patience=GRACE_SECONDS + 5)

    def api(self, role: str) -> Client:
        """Paths are relative to /api/v1."""
        return Client(f"{self.url}/api/v1", self.users[role]["token"])
