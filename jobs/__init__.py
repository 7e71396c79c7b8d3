"""RQ entry points. Each takes ids and calls a service."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import structlog

from app import features
from app.platform.db import session

P = ParamSpec("P")


def job(function: Callable[P, None]) -> Callable[P, None]:
    """Mark a function as a job. Workers live long, so each run gets a database session of its own."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        features.load_models()
        _name_in_the_log(function, inspect.signature(function).bind(*args, **kwargs).arguments)
        try:
            function(*args, **kwargs)
        finally:
            session.remove()

    return run


def _name_in_the_log(function: Callable[..., None], ids: dict[str, object]) -> None:
    """Name the job in this thread's log entries.

    The name stays until the thread's next job, since RQ logs a failure after the job has ended.
    """
    structlog.contextvars.clear_contextvars()
    about = {name.removesuffix("_id"): value for name, value in ids.items()}
    structlog.contextvars.bind_contextvars(job=f"{function.__module__}.{function.__name__}", **about)
