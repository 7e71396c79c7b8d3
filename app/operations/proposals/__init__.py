"""Proposal branches: what goes onto them, and whether they were merged."""
