"""Runs the parts of the portal as child processes."""

import gc

GRACE_SECONDS = 60  # how long requests and jobs in progress get to finish after SIGTERM


def settle() -> None:
    """Once everything is loaded. The collector would go through it again and again, in the middle of someone's plan."""
    gc.freeze()
    gc.set_threshold(20_000)
