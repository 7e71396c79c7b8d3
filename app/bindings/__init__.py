"""Bindings, which say in which repo a cluster's changes are committed, and how that repo is rendered."""
