"""The checks before a start. Each failure is told in one sentence."""

import fcntl
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import ValidationError

from app.adapters import programs
from app.platform.errors import Unusable
from app.platform.settings import Settings, settings
from app.server import variables
from app.server.process import CannotStart

DATA_DIR_CURE = "set YEKE_DATA_DIR to one that you may write to"


def checked_settings() -> Settings:
    if complaint := variables.complaint():
        raise CannotStart(complaint)
    try:
        return settings()
    except ValidationError as invalid:
        error = invalid.errors()[0]
        name, cause = f"YEKE_{error['loc'][0]}".upper(), error["msg"].removeprefix("Value error, ")
        raise CannotStart(f"The setting {name} is wrong ({cause}); correct it or unset it.") from None


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host is unknown"
        raise CannotStart(f"Yeke cannot listen on {host} port {port} ({cause}); choose another address.") from None


@contextmanager
def claim(lock_file: Path, cure: str, wait: bool = False) -> Iterator[None]:
    """Hold a lock file during the block, making its folder if needed."""
    folder = lock_file.parent
    with ExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = stack.enter_context(lock_file.open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotStart(f"Another Yeke is running in {folder}; stop it first.") from None
        except OSError as error:
            raise CannotStart(f"Yeke cannot write to the folder {folder} ({error.strerror}); {cure}.") from None
        yield


def check_programs() -> None:
    """Check the programs that a setting names. The others are looked for, and installed, when they are needed."""
    try:
        for name in variables.PROGRAMS:
            if os.environ.get(programs.setting(name)):
                programs.find(name)
    except programs.ProgramMissing as missing:
        raise CannotStart(str(missing)) from None


def check_kubeconfig() -> None:
    if file := checked_settings().kubeconfig:
        from app.adapters.cluster.credentials import contexts_in

        if not contexts_in(file):
            raise CannotStart(f"No context can be read from {file}; fix the file or correct YEKE_KUBECONFIG.")


def check_redis() -> None:
    from redis import Redis, RedisError

    url = checked_settings().redis_url
    if not url:
        raise CannotStart("YEKE_REDIS_URL is not set; set it to the Redis that the portal and its workers share.")
    try:
        with Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as connection:
            connection.ping()
    except (RedisError, ValueError) as error:
        raise CannotStart(about_redis(error)) from None


def about_redis(error: Exception) -> str:
    return f"Redis does not answer ({error}); start it, or correct YEKE_REDIS_URL."


def about_the_database(error: Exception) -> str:
    cause = str(getattr(error, "orig", error)).partition("\n")[0]
    return f"The database cannot be used ({cause}); fix it or correct YEKE_DATABASE_URL."


def prepare() -> None:
    """Run `startup.prepare`, one process at a time."""
    from sqlalchemy.exc import SQLAlchemyError

    from app import startup
    from app.platform import db

    with claim(checked_settings().data_dir / "prepare.lock", DATA_DIR_CURE, wait=True):
        try:
            startup.prepare()
        except SQLAlchemyError as error:
            raise CannotStart(about_the_database(error)) from None
        except Unusable as refusal:
            raise CannotStart(str(refusal)) from None
    db.engine().dispose()  # a web server may fork after this


def get_ready() -> None:
    """Run all checks and preparation that come before a web server or a worker."""
    check_programs()
    check_kubeconfig()
    check_redis()
    prepare()


if __name__ == "__main__":  # the supervisor's way to do this without keeping it all in memory
    try:
        get_ready()
    except CannotStart as refusal:
        print(refusal)
        sys.exit(1)
