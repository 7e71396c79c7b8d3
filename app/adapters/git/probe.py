"""The git side of the connection test: fresh connections, a throw-away repository, and nothing written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.adapters.git import scratch
from app.adapters.git.command import Repository
from app.adapters.git.errors import GitError
from app.adapters.git.transport import Access, Transport

TIP = "refs/heads/tip"


class Probe:
    def __init__(self, repository: Repository, access: Access) -> None:
        self._git = repository
        self._remote = Transport(repository, access, reuse=False)  # an open connection would skip key and pin

    def files(self, branch: str) -> list[str]:
        try:
            self._remote.fetch(branch, TIP, "--depth=1")
        except GitError as error:
            if error.message.key == "unreachable.no_branch":
                raise self._remote.missing(branch) from None
            raise
        rows = self._git.run("ls-tree", "-r", "-z", TIP).split("\0")[:-1]
        return [row.partition("\t")[2] for row in rows if row.split()[1] == "blob"]

    def check_write_access(self) -> None:
        self._remote.check_write_access()


@contextmanager
def probing(access: Access) -> Iterator[Probe]:
    with tempfile.TemporaryDirectory(dir=scratch.folder()) as folder:
        repository = Repository(Path(folder))
        repository.create()
        yield Probe(repository, access)
