"""A private redis-server. It saves nothing: the database is the truth, and Redis only wakes the workers."""

import socket
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

from app.adapters import programs
from app.server.lifetime import Server
from app.server.process import Process, temporary_folder

LONGEST_SOCKET_PATH = 100  # the kernel takes 103 bytes on macOS and 107 on Linux


class RedisServer(Server):
    """A private redis-server.

    Listens on a unix socket in `folder`, or in a temporary folder where that path would be too long.
    """

    def __init__(self, folder: Path) -> None:
        program = programs.find("redis-server")
        self._socket = folder.absolute() / "redis.sock"
        self._stack = ExitStack()
        if len(bytes(self._socket)) > LONGEST_SOCKET_PATH:
            short = self._stack.enter_context(temporary_folder(Path("/tmp")))  # TMPDIR may be as long
            self._socket.unlink(missing_ok=True)
            self._socket.symlink_to(short / "redis.sock")  # for `yeke doctor`
            self._socket = short / "redis.sock"
        self.url = f"unix://{quote(str(self._socket))}"
        flags = ["--port", "0", "--unixsocket", str(self._socket), "--unixsocketperm", "700", "--save", ""]
        command = [str(program), *flags, "--loglevel", "warning"]
        self.process = Process("redis-server", command, log=folder / "redis.log", cwd=self._socket.parent)

    def _set_up(self) -> None:
        self.process.start()
        self.process.wait_until(self._answers)

    def _tear_down(self) -> None:
        self.process.stop()
        self._stack.close()

    def _answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(2)
            connection.connect(str(self._socket))
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith(b"+PONG")
