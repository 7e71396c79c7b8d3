"""Registered clusters and their credentials."""
