"""Runs the parts of the portal as child processes."""

import gc

GRACE_SECONDS = 60  # how long requests and jobs in progress get to finish after SIGTERM


def settle() -> None:
    """Exempt all loaded objects from garbage collection, which would otherwise scan them in the middle of a plan."""
    gc.freeze()
    gc.set_threshold(20_000)
