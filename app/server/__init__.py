"""Runs the parts of the portal as child processes."""
