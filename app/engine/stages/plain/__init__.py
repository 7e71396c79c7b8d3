"""Folders of plain manifests: what a file says is what the cluster gets."""
