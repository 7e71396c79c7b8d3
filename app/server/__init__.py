"""Runs the parts of the portal as child processes."""

GRACE_SECONDS = 60  # how long requests and jobs in progress get to finish after SIGTERM
