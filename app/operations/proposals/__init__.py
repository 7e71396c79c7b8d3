"""Proposal branches: what goes onto them, their pull requests, and whether they were merged."""
