from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sqlalchemy.exc import IntegrityError, OperationalError

from app.platform import sqlite
from tests.support.demo import eventually


@pytest.fixture
def engine(tmp_path):
    made = sqlite.engine(f"sqlite:///{tmp_path}/test.db")
    with made.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE writes (writer INTEGER UNIQUE)")
    yield made
    made.dispose()


def write(engine, writer):
    with engine.begin() as connection:
        connection.exec_driver_sql("INSERT INTO writes VALUES (?)", (writer,))


def writers(engine):
    with engine.connect() as connection:
        return connection.exec_driver_sql("SELECT writer FROM writes ORDER BY rowid").scalars().all()


def test_writers_are_served_in_the_order_in_which_they_came_and_readers_do_not_wait(engine):
    with ThreadPoolExecutor(10) as pool, engine.begin() as first:
        first.exec_driver_sql("INSERT INTO writes VALUES (0)")
        waiting = first.connection.turns._queue
        for writer in range(1, 10):
            pool.submit(write, engine, writer)
            eventually(lambda writer=writer: len(waiting) > writer, pause=0.001)
        assert writers(engine) == []
    assert writers(engine) == list(range(10))


def test_a_write_that_fails_or_gives_up_waiting_holds_up_no_other(engine, monkeypatch):
    monkeypatch.setattr(sqlite, "PATIENCE", 0.05)
    with engine.begin() as first:
        first.exec_driver_sql("INSERT INTO writes VALUES (0)")
        with pytest.raises(OperationalError, match="locked"):
            write(engine, 1)
    with suppress(IntegrityError):
        write(engine, 0)
    write(engine, 2)
    assert writers(engine) == [0, 2]
