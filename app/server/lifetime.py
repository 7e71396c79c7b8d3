from abc import ABC, abstractmethod
from typing import Self


class Server(ABC):
    """A server that runs inside `with`. One that fails halfway through starting is torn down too."""

    @abstractmethod
    def _set_up(self) -> None: ...

    @abstractmethod
    def _tear_down(self) -> None: ...

    def __enter__(self) -> Self:
        try:
            self._set_up()
        except BaseException:
            self._tear_down()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._tear_down()
