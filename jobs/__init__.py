"""RQ entry points. Each takes ids and calls a service."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from app import features
from app.db import session

P = ParamSpec("P")


def job(function: Callable[P, None]) -> Callable[P, None]:
    """Workers live long, so each job gets a database session of its own."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        features.load_models()
        try:
            function(*args, **kwargs)
        finally:
            session.remove()

    return run
