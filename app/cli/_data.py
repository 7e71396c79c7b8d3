"""What the commands that work on the database have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def plain_refusals() -> Iterator[None]:
    """Turn the expected failures inside the block into one-sentence errors of the command."""
    from sqlalchemy.exc import SQLAlchemyError

    from app.platform.errors import Problem, Unusable
    from app.server import preflight
    from app.server.process import CannotStart

    try:
        preflight.checked_settings()
        yield
    except (CannotStart, Unusable) as refusal:
        raise click.ClickException(str(refusal)) from None
    except Problem as problem:
        raise click.ClickException(problem.detail) from None
    except SQLAlchemyError as error:
        raise click.ClickException(preflight.about_the_database(error)) from None
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        raise click.ClickException(f"{error.strerror or error}{place}; fix that, and run this again.") from None
