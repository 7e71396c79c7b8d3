"""Approves a plan and writes it to the cluster."""
