from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from app.server.lifetime import Server


class Interruptible(Server):
    """Can be stopped for an outage. Its data stays, and `start` brings it back at the same address."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.stop()
        try:
            yield
        finally:
            self.start()
