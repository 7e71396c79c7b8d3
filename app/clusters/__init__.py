"""Registered clusters, and the bindings that give a repo custody of their writes."""
