"""Locks that hold across hosts, and that end by themselves when their holder dies."""
