"""Writes an applied operation to the repo."""
