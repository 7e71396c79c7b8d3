"""Checks of the database and of Redis. Neither is changed."""

from collections.abc import Iterator
from urllib.parse import quote

from redis import Redis, RedisError
from sqlalchemy.exc import SQLAlchemyError

from app import features, startup
from app.accounts import service as accounts
from app.doctor import CheckResult
from app.monitoring import workers
from app.platform import db, vault
from app.platform.errors import Unusable
from app.platform.settings import settings
from app.server import preflight


def database() -> Iterator[CheckResult]:
    try:
        with db.engine().connect() as connection:
            revision = startup.revision_of(connection)
    except SQLAlchemyError as error:
        yield CheckResult("problem", preflight.about_the_database(error))
        return
    known = startup.revisions()
    if revision is None:
        yield CheckResult(
            "problem", "The database is empty; run yeke serve once, or give doctor the portal's settings."
        )
    elif revision not in known:
        yield CheckResult("problem", "A newer Yeke has used this database; install that version, or restore a backup.")
    elif revision != known[-1]:
        yield CheckResult("problem", "The database is from an older Yeke; make a backup, then restart the portal.")
    else:
        yield CheckResult("ok", f"The database ({db.engine().name}) answers, and its tables are up to date.")
        yield from _contents()


def _contents() -> Iterator[CheckResult]:
    features.load_models()
    try:
        with db.engine().connect() as connection:
            vault.open_seal(connection)
    except Unusable as refusal:
        yield CheckResult("problem", str(refusal))
    if not accounts.admin_exists():
        yield CheckResult("warning", "There is no admin; run yeke create-admin USERNAME.")


def queue() -> Iterator[CheckResult]:
    private = (settings().data_dir / "redis.sock").resolve()
    url = settings().redis_url or f"unix://{quote(str(private))}"
    try:
        with Redis.from_url(url, socket_connect_timeout=5, socket_timeout=5) as redis:
            alive = workers.alive(redis)
    except (RedisError, ValueError) as error:
        not_running = "The portal's private Redis does not answer; start yeke serve."
        yield CheckResult("problem", preflight.about_redis(error) if settings().redis_url else not_running)
        return
    if alive:
        yield CheckResult("ok", f"Redis answers. Worker processes: {alive}.")
    else:
        yield CheckResult("problem", "No worker is running, so nothing is committed; start yeke serve or yeke worker.")
