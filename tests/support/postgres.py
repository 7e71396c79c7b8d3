"""A real PostgreSQL, as several hosts would share one."""

import os
import secrets
import shutil
import signal
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import psycopg

from app.adapters import programs
from app.demo.account import Account
from app.demo.network import free_port
from app.demo.outage import Interruptible
from app.server.process import CannotStart, Process

_OPTIONS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "max_connections": "300",
    "shared_buffers": "32MB",
    "dynamic_shared_memory_type": "mmap",  # in its own folder, so that a killed server leaves nothing elsewhere
}


class Postgres(Interruptible):
    def __init__(self, folder: Path) -> None:
        folder = folder.absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        program = programs.find("postgres").resolve()
        self._account = Account(folder)
        self._programs = self._reachable(program.parent)
        self._password, port = secrets.token_hex(12), free_port()
        self._server = f"postgresql://yeke:{self._password}@127.0.0.1:{port}"
        options = (f"--{name}={value}" for name, value in _OPTIONS.items())
        command = [str(self._programs / "postgres"), "-D", "data", f"--port={port}", *options]
        self._process = Process("PostgreSQL", command, folder / "postgres.log", **self._account.popen_options())

    def _set_up(self) -> None:
        (self._account.home / "password").write_text(self._password)
        self._account.own_home()
        flags = ["--username=yeke", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        command = [str(self._programs / "initdb"), *flags, "--no-sync", "data"]
        made = subprocess.run(command, capture_output=True, text=True, **self._account.popen_options())
        if made.returncode:
            raise CannotStart(f"PostgreSQL did not create its data folder: {made.stderr}")
        self.start()

    def _tear_down(self) -> None:
        self.stop()
        self._account.release()

    def start(self) -> None:
        self._process.start()
        self._process.wait_until(self._answers)

    def stop(self) -> None:
        """Its "immediate" shutdown: connections break, and the next start recovers as after a crash."""
        if self._process.running and self._process.pid:
            os.kill(self._process.pid, signal.SIGQUIT)
            self._process.wait(30)
        self._process.stop(patience=0)

    def create_database(self, like: str = "template0") -> str:
        """Returns its address. `like` may be the address of one that nobody is connected to."""
        name = f"yeke_{secrets.token_hex(4)}"
        self._run(f"CREATE DATABASE {name} TEMPLATE {like.rpartition('/')[2]}")
        self._run("CHECKPOINT")  # or a crash would take the copied sequences back to where the template had them
        return f"{self._server}/{name}"

    def drop_database(self, address: str) -> None:
        self._run(f"DROP DATABASE {address.rpartition('/')[2]} WITH (FORCE)")

    def _run(self, statement: str) -> None:
        with psycopg.connect(f"{self._server}/postgres", autocommit=True) as connection:
            connection.execute(statement.encode())

    def _answers(self) -> bool:
        with suppress(psycopg.OperationalError):
            self._run("SELECT 1")
            return True
        return False

    def _reachable(self, programs: Path) -> Path:
        """It finds its libraries and data beside itself, so for another account the whole installation moves."""
        is_public = all(folder.stat().st_mode & stat.S_IXOTH for folder in programs.parents)
        if is_public or os.geteuid() != 0:
            return programs
        old, new = programs.parent, self._account.home / "pg"
        shutil.copytree(old, new, symlinks=True)
        if len(bytes(new)) <= len(bytes(old)):  # conda writes the installation's path into the programs
            for program in (new / programs.name / name for name in ("initdb", "postgres")):
                program.write_bytes(program.read_bytes().replace(bytes(old), bytes(new).rjust(len(bytes(old)), b"/")))
        return new / programs.name
