"""Queues a process's SQLite writers.

SQLite has one writer at a time and lets the others poll, so that under load some would never get their turn.

Here the threads of a process queue up instead, which leaves SQLite only the few processes to choose between.
"""

import sqlite3
import threading
from collections import deque
from typing import Any

from sqlalchemy import Engine, create_engine, event

PATIENCE = 30  # seconds in the queue, and as many again for another process's write


def engine(url: str, **options: Any) -> Engine:
    turns = Turns()
    made = create_engine(url, **options, connect_args={"timeout": PATIENCE, "factory": _Connection}, max_overflow=-1)

    @event.listens_for(made, "connect")
    def set_up(connection: _Connection, _record: object) -> None:
        connection.turns = turns
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")  # or cleared values would linger in the file

    @event.listens_for(made, "before_cursor_execute")
    def queue_up(_connection: object, cursor: Any, statement: str, *_rest: object) -> None:
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            cursor.connection.wait_for_turn()

    return made


class Turns:
    """A lock that is granted in order of arrival, which a `threading.Lock` does not promise."""

    def __init__(self) -> None:
        self._guard = threading.RLock()  # the garbage collector may close a connection at any point
        self._queue: deque[threading.Event] = deque()

    def join(self) -> threading.Event:
        """Join the queue, and return an event that is set when the turn has come."""
        turn = threading.Event()
        with self._guard:
            self._queue.append(turn)
            self._queue[0].set()
        return turn

    def leave(self, turn: threading.Event) -> None:
        with self._guard:
            self._queue.remove(turn)
            if self._queue:
                self._queue[0].set()


class _Connection(sqlite3.Connection):
    turns: Turns
    _turn: threading.Event | None = None

    def wait_for_turn(self) -> None:
        if self._turn is None:
            self._turn = self.turns.join()
            if not self._turn.wait(PATIENCE):
                self._pass_on()
                raise sqlite3.OperationalError("database is locked")

    def commit(self) -> None:
        try:
            super().commit()
        finally:
            self._pass_on()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._pass_on()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._pass_on()

    def _pass_on(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            self.turns.leave(turn)
