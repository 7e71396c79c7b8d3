"""What the commands that run until they are stopped have in common."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from app.adapters.programs import ProgramMissing
from app.server.process import CannotStart

port_option = click.option("--port", type=click.IntRange(1, 65535), default=8080, show_default=True)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Make SIGTERM and Ctrl-C end the block cleanly.

    A second signal cuts short its wait for work in progress.
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            yield
    except (CannotStart, ProgramMissing) as refusal:
        raise click.ClickException(str(refusal)) from None
