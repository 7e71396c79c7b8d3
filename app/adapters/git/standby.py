"""An `ls-remote` that is started ahead of need, and held back just before it asks.

Most of what it costs to ask for a head is the server's starting a session. In version 2 of git's protocol the server
reads no ref until it is asked, so a session can wait, and still answer as of the moment of the question.
"""

import shlex
import subprocess
import threading
import weakref

from app.adapters.git.command import Repository, kill

KEPT_SECONDS = 300
PATIENCE = 1.0  # seconds; then the question is put in the ordinary way, while a plan still waits for the answer

# Git's input becomes descriptor 3 of all that it starts, and what git sends to ssh waits until that is closed.
# In the background, so that git need not wait for the session to end.
_PASS_INPUT_ON = ("/bin/sh", "-c", 'exec "$@" 3<&0 2>/dev/null', "sh")
_GATE = 'exec 4<&0; cat /dev/fd/3 - <&4 | "$@" &'
# An older server tells its refs unasked, as they were when the session began. With any option, git refuses to hear it.
_ONLY_VERSION_2 = "--server-option=yeke"


class Standby:
    """A started `ls-remote` that waits to be asked. It answers once, to one thread."""

    def __init__(self, repository: Repository, remote: str, ssh: list[str]) -> None:
        env = {"GIT_SSH_COMMAND": shlex.join(["/bin/sh", "-c", _GATE, "sh", *ssh]), "GIT_SSH_VARIANT": "ssh"}
        question = ("ls-remote", "--heads", _ONLY_VERSION_2, "--", remote)
        self._process = repository.start(*question, env=env, through=_PASS_INPUT_ON)
        self._end = weakref.finalize(self, _end, self._process)
        self._expiry = threading.Timer(KEPT_SECONDS, self._end)
        self._expiry.daemon = True
        self._expiry.start()
        weakref.finalize(self, self._expiry.cancel)

    @property
    def is_waiting(self) -> bool:
        return self._end.alive and self._process.poll() is None

    def ask(self) -> str | None:
        """Return what `ls-remote` printed, or None on any failure, which an ordinary fetch will then report."""
        if self._end.detach() is None:
            return None
        try:
            out, _ = self._process.communicate(timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            _end(self._process)
            return None
        return out.decode(errors="replace") if self._process.returncode == 0 else None


def _end(process: "subprocess.Popen[bytes]") -> None:
    with process:
        kill(process)
