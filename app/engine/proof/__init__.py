"""Proves an edit by rendering it. Names no stage."""
