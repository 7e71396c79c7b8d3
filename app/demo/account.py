"""The account for a server that refuses to run as root."""

import os
import pwd
import shutil
import stat
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from app.server.process import CannotStart, temporary_folder


class Account:
    """The current user with `folder` as home; for root, `nobody` with a temporary home.

    `nobody` cannot pass through root's private folders, so data and program both move to where it can.
    """

    def __init__(self, folder: Path) -> None:
        self._borrowed = os.geteuid() == 0
        self._user = pwd.getpwnam("nobody") if self._borrowed else pwd.getpwuid(os.geteuid())
        self.name = self._user.pw_name
        self._stack = ExitStack()
        self.home = self._stack.enter_context(temporary_folder(_public_folder())) if self._borrowed else folder
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)

    def reachable(self, program: Path) -> Path:
        if not self._borrowed:
            return program
        return Path(shutil.copy(program, self.home))

    def own_home(self) -> None:
        """Hand over the files written into `home`."""
        if self._borrowed:
            for path in [self.home, *self.home.iterdir()]:
                os.chown(path, self._user.pw_uid, self._user.pw_gid, follow_symlinks=False)

    def popen_options(self) -> dict[str, Any]:
        environment = {"HOME": str(self.home), "USER": self.name, "PATH": os.environ.get("PATH", "") + ":/usr/bin:/bin"}
        identity = {"user": self._user.pw_uid, "group": self._user.pw_gid, "extra_groups": []}
        return {"cwd": self.home, "env": environment, **(identity if self._borrowed else {})}

    def release(self) -> None:
        self._stack.close()


def _public_folder() -> Path:
    for folder in (Path(tempfile.gettempdir()).resolve(), Path("/tmp"), Path("/var/tmp")):
        passable = folder.is_dir() and all(each.stat().st_mode & stat.S_IXOTH for each in [folder, *folder.parents])
        if passable and not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0):
            return folder
    raise CannotStart("There is no temporary folder from which `nobody` may run programs; set TMPDIR to one.")
