"""Operations: planned, approved, applied to a cluster, and committed to its repo. Start with `lifecycle.py`."""
