"""Periodic work: lost jobs, writes whose result is unknown, and old plans."""
