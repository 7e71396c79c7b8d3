"""Destinations of notices: the pages and API that manage them, and the sending."""
